// Package vkcompute runs one compute kernel, or draws one triangle, on a real Vulkan
// driver. The tests, the benchmarks and the Go example use it in place of a full
// Vulkan binding.
package vkcompute

import (
	"errors"

	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
)

// Device is the first Vulkan device, with every feature that it has.
// It is not safe for concurrent use.
type Device struct {
	*vulkan.API
	queue      uintptr
	hostMemory uint32 // the index of a memory type that the CPU can map
}

// Open loads the Vulkan loader, from VULKAN_SDK if it is there, and opens a Vulkan 1.3 device.
func Open() (*Device, error) {
	api, err := vulkan.Open(vulkan.Version(3), vulkan.SDKLoader(), vulkan.SystemLoader)
	if err != nil {
		return nil, err
	}
	d := &Device{API: api}
	all := vulkan.Enumerate(api, uintptr(0), "vkEnumeratePhysicalDevices", api.Instance)
	if len(all) == 0 {
		return nil, errors.Join(errors.New("no Vulkan device"), d.Finish())
	}
	physical := all[0]

	var memory struct {
		count uint32
		types [32]struct{ flags, heap uint32 }
		_     [34]uint64
	}
	d.Call("vkGetPhysicalDeviceMemoryProperties", physical, vulkan.Pin(d.API, &memory))
	const visibleAndCoherent = 6
	for memory.types[d.hostMemory].flags&visibleAndCoherent != visibleAndCoherent {
		d.hostMemory++
	}

	features := uintptr(0)
	for _, kind := range []uint32{53, 51, 49, 1000059000} { // of Vulkan 1.3, 1.2, 1.1 and 1.0
		features = vulkan.Pin(d.API, &struct {
			vulkan.Header
			_ [64]uint32
		}{Header: vulkan.Header{Kind: kind, Next: features}})
	}
	d.Call("vkGetPhysicalDeviceFeatures2", physical, features)
	d.CreateDevice(physical, features, nil)
	d.Call("vkGetDeviceQueue", d.Handle, 0, 0, vulkan.Pin(d.API, &d.queue))
	return d, d.Finish()
}

// Close frees the device.
func (d *Device) Close() {
	d.Call("vkDestroyDevice", d.Handle, 0)
	d.Call("vkDestroyInstance", d.Instance, 0)
	d.Arena.Free()
}
