// Package vulkan calls a Vulkan loader without cgo. Callers declare structures where they use them, with the layout
// that they have in a 64-bit program. A field named _ stands for some that stay zero.
package vulkan

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
)

// Header starts every structure that can be extended.
type Header struct {
	Kind uint32 // a VkStructureType
	Next uintptr
}

const (
	applicationInfo       = 0
	instanceCreateInfo    = 1
	deviceQueueCreateInfo = 2
	deviceCreateInfo      = 3
)

// Version returns the number of Vulkan 1.minor.
func Version(minor uint32) uint32 { return 1<<22 | minor<<12 }

// SystemLoader is the name of the loader that drivers install.
var SystemLoader = map[string]string{
	"windows": "vulkan-1.dll", "darwin": "libvulkan.1.dylib", "linux": "libvulkan.so.1",
}[runtime.GOOS]

// SDKLoader returns the path of the loader under VULKAN_SDK, or without that variable the system's.
func SDKLoader() string {
	if sdk := os.Getenv("VULKAN_SDK"); sdk != "" {
		return filepath.Join(sdk, "lib", SystemLoader)
	}
	return SystemLoader
}

// API is an instance, with at most one device. It is not safe for concurrent use.
type API struct {
	Instance, Handle uintptr // Handle is the device's
	Arena            native.Arena
	// Err is the first failure. Later calls do nothing, until [API.Finish].
	Err error

	lookUp   native.Func // vkGetInstanceProcAddr
	cleanups []func()
}

// Open makes an instance of a version, with the first of two loaders that is there.
func Open(version uint32, loader, otherwise string) (*API, error) {
	library, err := native.Open(loader)
	if err != nil {
		library, err = native.Open(otherwise)
	}
	if err != nil {
		return nil, fmt.Errorf("Vulkan is not installed: %w", err) //nolint:staticcheck // it is a name
	}
	v := &API{}
	v.Err = library.Bind(map[string]*native.Func{"vkGetInstanceProcAddr": &v.lookUp})
	application := struct {
		Header
		_   [3]uintptr
		_   uint32
		api uint32
	}{Header: Header{Kind: applicationInfo}, api: version}
	v.Check("vkCreateInstance", Pin(v, &struct {
		Header
		_           uint32
		application uintptr
		_           [4]uintptr
	}{Header: Header{Kind: instanceCreateInfo}, application: Pin(v, &application)}), 0, Pin(v, &v.Instance))
	return v, v.Finish()
}

// CreateDevice opens a physical device with one queue, a chain of features, and the names of some extensions.
func (v *API) CreateDevice(physical, features uintptr, extensions []uintptr) {
	queue := struct {
		Header
		_, _, count uint32
		priorities  uintptr
	}{Header: Header{Kind: deviceQueueCreateInfo}, count: 1, priorities: Pin(v, new(float32(1)))}
	v.Check("vkCreateDevice", physical, Pin(v, &struct {
		Header
		_, queueCount  uint32
		queues         uintptr
		_              [2]uintptr
		extensionCount uint32
		extensions, _  uintptr
	}{
		Header: Header{deviceCreateInfo, features}, queueCount: 1, queues: Pin(v, &queue),
		extensionCount: uint32(len(extensions)), extensions: PinAll(v, extensions),
	}), 0, Pin(v, &v.Handle))
}

// Pin returns the address of a value, which holds until [API.Finish].
func Pin[T any](v *API, value *T) uintptr { return native.Pin(&v.Arena, value) }

// PinAll is [Pin] for a list.
func PinAll[T any](v *API, values []T) uintptr { return native.PinSlice(&v.Arena, values) }

// Call calls a function by its name.
func (v *API) Call(name string, args ...uintptr) uintptr {
	if v.Err != nil {
		return 0
	}
	function := native.Func(v.lookUp.Call(v.Instance, v.Arena.String(name)))
	if function == 0 {
		v.Err = fmt.Errorf("the driver has no %s", name)
		return 0
	}
	return function.Call(args...)
}

// Check calls a function that returns a VkResult.
func (v *API) Check(name string, args ...uintptr) {
	if result := v.Call(name, args...); native.Failed(result) {
		v.Err = fmt.Errorf("%s failed with VkResult %d", name, int32(result))
	}
}

// Enumerate calls a function that ends with a count and a list: first for the count, then to fill in copies of blank.
func Enumerate[T any](v *API, blank T, name string, args ...uintptr) []T {
	var count uint32
	v.Check(name, append(args, Pin(v, &count), 0)...)
	list := slices.Repeat([]T{blank}, int(count))
	v.Check(name, append(args, Pin(v, &count), PinAll(v, list))...)
	if v.Err != nil {
		return nil
	}
	return list[:count]
}

// Create makes an object of the device, such as a "ShaderModule", that lasts until [API.Finish].
func (v *API) Create(kind string, info uintptr) (object uintptr) {
	v.Check("vkCreate"+kind, v.Handle, info, 0, Pin(v, &object))
	v.Own("vkDestroy"+kind, object)
	return object
}

// Own has [API.Finish] call a function to destroy an object.
func (v *API) Own(destroy string, object uintptr) {
	v.cleanups = append(v.cleanups, func() { v.Call(destroy, v.Handle, object, 0) })
}

// Finish frees the objects and the addresses so far. It returns Err, and clears it.
func (v *API) Finish() error {
	err := v.Err
	v.Err = nil
	for _, cleanup := range slices.Backward(v.cleanups) {
		cleanup()
	}
	v.cleanups = nil
	v.Arena.Free()
	return err
}
