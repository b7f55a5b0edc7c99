package driver

import (
	"errors"
	"fmt"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
)

const statisticsExtension = "VK_KHR_pipeline_executable_properties"

// extension is one of a device's that we turn on where it is there.
type extension struct {
	name     string
	features uint32 // the type of the structure that has them, or 0
	spirv    string // the extension of SPIR-V that cannot do without it, or ""
}

var extensions = []extension{
	{statisticsExtension, 1000269000, ""},
	{"VK_KHR_deferred_host_operations", 0, ""},
	{"VK_KHR_acceleration_structure", 1000150013, ""},
	{"VK_KHR_ray_query", 1000348013, "SPV_KHR_ray_query"},
	{"VK_KHR_ray_tracing_pipeline", 1000347000, ""},
	{"VK_KHR_ray_tracing_maintenance1", 1000386000, ""},
	{"VK_KHR_ray_tracing_position_fetch", 1000481000, "SPV_KHR_ray_tracing_position_fetch"},
	{"VK_EXT_mesh_shader", 1000328000, "SPV_EXT_mesh_shader"},
	{"VK_EXT_mutable_descriptor_type", 1000351000, ""},
	{"VK_EXT_shader_atomic_float", 1000260000, "SPV_EXT_shader_atomic_float_add"},
	{"VK_EXT_shader_atomic_float2", 1000273000, "SPV_EXT_shader_atomic_float_min_max"},
	{"VK_EXT_shader_image_atomic_int64", 1000234000, "SPV_EXT_shader_image_int64"},
	{"VK_EXT_fragment_shader_interlock", 1000251000, "SPV_EXT_fragment_shader_interlock"},
	{"VK_EXT_shader_stencil_export", 0, "SPV_EXT_shader_stencil_export"},
	{"VK_KHR_fragment_shader_barycentric", 1000203000, "SPV_KHR_fragment_shader_barycentric"},
	{"VK_KHR_fragment_shading_rate", 1000226003, "SPV_KHR_fragment_shading_rate"},
	{"VK_KHR_shader_clock", 1000181000, "SPV_KHR_shader_clock"},
	{"VK_KHR_cooperative_matrix", 1000506000, "SPV_KHR_cooperative_matrix"},
	{"VK_KHR_compute_shader_derivatives", 1000201000, "SPV_KHR_compute_shader_derivatives"},
	{"VK_KHR_workgroup_memory_explicit_layout", 1000336000, "SPV_KHR_workgroup_memory_explicit_layout"},
}

// device is an open device, in a worker.
type device struct {
	*vulkan.API
	Device
	physical uintptr
	version  uint32
	has      map[string]bool // its extensions
}

func openDevice(wanted string) (*device, error) {
	v, err := vulkan.Open(vulkan.Version(4), vulkan.SystemLoader, vulkan.SDKLoader())
	if err != nil {
		return nil, err
	}
	var others []string
	for _, physical := range vulkan.Enumerate(v, uintptr(0), "vkEnumeratePhysicalDevices", v.Instance) {
		d := describeDevice(v, physical)
		switch {
		case !strings.Contains(strings.ToLower(d.Name), strings.ToLower(wanted)):
			others = append(others, d.Name+" has another name")
		case d.version < vulkan.Version(2):
			others = append(others, d.Name+" lacks Vulkan 1.2")
		case !d.has[statisticsExtension]:
			others = append(others, d.Name+" lacks "+statisticsExtension)
		default:
			d.create()
			return d, v.Finish()
		}
	}
	if others == nil {
		return nil, errors.New("Vulkan has no device") //nolint:staticcheck // it is a name
	}
	return nil, errors.New(strings.Join(others, "; "))
}

func describeDevice(v *vulkan.API, physical uintptr) *device {
	driver := struct {
		vulkan.Header
		_          uint32
		name, info [256]byte
		_          uint32
	}{Header: vulkan.Header{Kind: driverProperties}}
	properties := struct {
		vulkan.Header
		api, driver, vendor, device, _ uint32
		name                           [256]byte
		cacheID                        [16]byte
		_                              [128]uint64
	}{Header: vulkan.Header{Kind: deviceProperties2, Next: vulkan.Pin(v, &driver)}}
	v.Call("vkGetPhysicalDeviceProperties2", physical, vulkan.Pin(v, &properties))
	d := &device{API: v, physical: physical, version: properties.api, has: map[string]bool{}}
	d.Name = text(v, &properties.name)
	d.Driver = text(v, &driver.name) + " " + text(v, &driver.info)
	d.Build = fmt.Sprintf("%x-%x-%x-%x", properties.vendor, properties.device, properties.driver, properties.cacheID)

	type extensionProperties struct {
		name [256]byte
		_    uint32
	}
	for _, e := range vulkan.Enumerate(v, extensionProperties{}, "vkEnumerateDeviceExtensionProperties", physical, 0) {
		d.has[text(v, &e.name)] = true
	}
	return d
}

// create turns on every feature, but for the checks of bounds, which add to the code and which few games ship with.
func (d *device) create() {
	type features struct {
		vulkan.Header
		flags [64]uint32
	}
	v := d.API
	byKind := map[uint32]*features{}
	var chain uintptr
	add := func(kind uint32) {
		byKind[kind] = &features{Header: vulkan.Header{Kind: kind, Next: chain}}
		chain = vulkan.Pin(v, byKind[kind])
	}
	var names []uintptr
	for _, e := range extensions {
		if d.has[e.name] {
			names = append(names, v.Arena.String(e.name))
		}
		if d.has[e.name] && e.features != 0 {
			add(e.features)
		}
	}
	for i, kind := range []uint32{vulkan11Features, vulkan12Features, vulkan13Features, vulkan14Features} {
		if d.version >= vulkan.Version(uint32(i+1)) {
			add(kind)
		}
	}
	add(deviceFeatures2)
	v.Call("vkGetPhysicalDeviceFeatures2", d.physical, chain)
	for _, kind := range []uint32{deviceFeatures2, vulkan13Features} {
		if robust := byKind[kind]; robust != nil {
			robust.flags[0] = 0 // robustBufferAccess, and robustImageAccess
		}
	}

	v.CreateDevice(d.physical, chain, names)
}
