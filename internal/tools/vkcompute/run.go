package vkcompute

import (
	"encoding/binary"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Kernel is a compute entry point. It reaches the buffer as a storage buffer in
// set 0, or through its device address in the first 8 bytes of the push constants.
type Kernel struct {
	Code       []uint32
	Entry      string
	Binding    uint32
	Specialize map[uint32]uint32 // by SpecId
	Inputs     []Input
}

// Input is more data for a kernel.
type Input struct {
	Kind    InputKind
	Binding uint32 // in set 0, for a Uniform or Storage input
	Data    []byte
}

// InputKind tells how a kernel reaches an [Input].
type InputKind uint32

// The kinds. A kernel may have one of the last two, which takes the place of the buffer's address.
const (
	Uniform   InputKind = 6 // the first two are VkDescriptorTypes
	Storage   InputKind = 7
	Pushed    InputKind = 8 // as the push constants, of at most 128 bytes
	Addressed InputKind = 9 // through its address in the push constants
)

// descriptors lists the bindings of set 0, the kernel's own buffer first.
func (k *Kernel) descriptors() []Input {
	inputs := slices.DeleteFunc(slices.Clone(k.Inputs), func(in Input) bool { return in.Kind > Storage })
	return append([]Input{{Kind: Storage, Binding: k.Binding}}, inputs...)
}

const (
	vertexStage   = 0x1
	fragmentStage = 0x10
	computeStage  = 0x20
	computePoint  = 1
	pushBytes     = 128
)

// job owns the objects of one run.
type job struct {
	*Device
	setLayout, layout, pipeline uintptr
}

func (j *job) createModule(code []uint32) uintptr {
	d := j.Device
	return j.Create("ShaderModule", vulkan.Pin(d.API, &struct {
		vulkan.Header
		flags      uint32
		size, code uintptr
	}{vulkan.Header{Kind: 16}, 0, uintptr(4 * len(code)), vulkan.PinAll(d.API, code)}))
}

func (j *job) createLayout(k Kernel) {
	d := j.Device
	var bindings [][6]uint32
	for _, in := range k.descriptors() {
		bindings = append(bindings, [6]uint32{in.Binding, uint32(in.Kind), 1, computeStage | fragmentStage})
	}
	j.setLayout = j.Create("DescriptorSetLayout", vulkan.Pin(d.API, &struct {
		vulkan.Header
		flags, count uint32
		bindings     uintptr
	}{vulkan.Header{Kind: 32}, 0, uint32(len(bindings)), vulkan.PinAll(d.API, bindings)}))
	j.layout = j.Create("PipelineLayout", vulkan.Pin(d.API, &struct {
		vulkan.Header
		flags, setCount uint32
		sets            uintptr
		rangeCount      uint32
		ranges          uintptr
	}{vulkan.Header{Kind: 30}, 0, 1, vulkan.Pin(d.API, &j.setLayout), 1, vulkan.Pin(d.API, &[3]uint32{computeStage, 0, pushBytes})}))
}

// stage is a VkPipelineShaderStageCreateInfo.
type stage struct {
	vulkan.Header
	flags, stage                 uint32
	module, name, specialization uintptr
}

func (j *job) createPipeline(k Kernel) {
	d := j.Device
	module := j.createModule(k.Code)
	j.createLayout(k)
	var entries [][4]uint32 // id, offset, and a 64-bit size
	var values []uint32
	for id, value := range k.Specialize {
		entries, values = append(entries, [4]uint32{id, uint32(4 * len(values)), 4}), append(values, value)
	}
	specialization := [4]uintptr{
		uintptr(len(entries)),
		vulkan.PinAll(d.API, entries),
		uintptr(4 * len(values)),
		vulkan.PinAll(d.API, values),
	}
	j.Check("vkCreateComputePipelines", j.Handle, 0, 1, vulkan.Pin(d.API, &struct {
		vulkan.Header
		_      uint32
		stage  stage
		layout uintptr
		_      [2]uintptr
	}{
		Header: vulkan.Header{Kind: 29},
		stage: stage{
			vulkan.Header{Kind: 18},
			0,
			computeStage,
			module,
			d.Arena.String(k.Entry),
			vulkan.Pin(d.API, &specialization),
		},
		layout: j.layout,
	}), 0, vulkan.Pin(d.API, &j.pipeline))
	j.Own("vkDestroyPipeline", j.pipeline)
}

// createBuffer returns a buffer of n words, and those words as the CPU sees them.
func (j *job) createBuffer(n int) (uintptr, []uint32) {
	d := j.Device
	const usage = 0x2 | 0x10 | 0x20 | 0x20000 // as the target of a copy, as uniforms, as storage and by address
	buffer := j.Create("Buffer", vulkan.Pin(d.API, &struct {
		vulkan.Header
		_     uint32
		size  uint64
		usage uint32
		_     [5]uint32
	}{Header: vulkan.Header{Kind: 12}, size: uint64(4 * n), usage: usage}))
	var requirements [3]uint64
	j.Call("vkGetBufferMemoryRequirements", j.Handle, buffer, vulkan.Pin(d.API, &requirements))
	withAddress := struct {
		vulkan.Header
		flags, mask uint32
	}{vulkan.Header{Kind: 1000060000}, 2, 0}
	var memory, mapped uintptr
	j.Check("vkAllocateMemory", j.Handle, vulkan.Pin(d.API, &struct {
		vulkan.Header
		size       uint64
		memoryType uint32
	}{vulkan.Header{Kind: 5, Next: vulkan.Pin(d.API, &withAddress)}, requirements[0], d.hostMemory}), 0, vulkan.Pin(d.API, &memory))
	j.Own("vkFreeMemory", memory)
	j.Check("vkBindBufferMemory", j.Handle, buffer, memory, 0)
	j.Check("vkMapMemory", j.Handle, memory, 0, ^uintptr(0), 0, vulkan.Pin(d.API, &mapped))
	return buffer, native.View[uint32](mapped, n)
}

// upload returns a buffer that holds data, and zeros up to a multiple of 16 bytes.
func (j *job) upload(data []byte) uintptr {
	buffer, mapped := j.createBuffer((len(data) + 15) / 16 * 4)
	clear(mapped)
	copy(spirv.Bytes(mapped), data)
	return buffer
}

func (j *job) createSet(k Kernel, buffer uintptr) (set uintptr) {
	d := j.Device
	descriptors := k.descriptors()
	count := uint32(len(descriptors))
	pool := j.Create("DescriptorPool", vulkan.Pin(d.API, &struct {
		vulkan.Header
		flags, sets, count uint32
		sizes              uintptr
	}{vulkan.Header{Kind: 33}, 0, 1, 2, vulkan.Pin(d.API, &[4]uint32{uint32(Uniform), count, uint32(Storage), count})}))
	j.Check("vkAllocateDescriptorSets", j.Handle, vulkan.Pin(d.API, &struct {
		vulkan.Header
		pool    uintptr
		count   uint32
		layouts uintptr
	}{vulkan.Header{Kind: 34}, pool, 1, vulkan.Pin(d.API, &j.setLayout)}), vulkan.Pin(d.API, &set))
	for i, in := range descriptors {
		if i > 0 {
			buffer = j.upload(in.Data)
		}
		whole := vulkan.Pin(d.API, &[3]uintptr{buffer, 0, ^uintptr(0)})
		j.Call("vkUpdateDescriptorSets", j.Handle, 1, vulkan.Pin(d.API, &struct {
			vulkan.Header
			set                           uintptr
			binding, element, count, kind uint32
			images, buffers, views        uintptr
		}{vulkan.Header{Kind: 35}, set, in.Binding, 0, 1, uint32(in.Kind), 0, whole, 0}), 0, 0)
	}
	return set
}

type withWords struct {
	vulkan.Header
	words [3]uintptr
}

func (j *job) pushConstants(k Kernel, buffer uintptr) *[pushBytes]byte {
	var pushed [pushBytes]byte
	for _, in := range k.Inputs {
		switch in.Kind {
		case Pushed:
			copy(pushed[:], in.Data)
			return &pushed
		case Addressed:
			buffer = j.upload(in.Data)
		}
	}
	address := j.Call("vkGetBufferDeviceAddress", j.Handle,
		vulkan.Pin(j.API, &withWords{vulkan.Header{Kind: 1000244001}, [3]uintptr{buffer}}))
	binary.NativeEndian.PutUint64(pushed[:], uint64(address))
	return &pushed
}

// Run runs one workgroup over a buffer that starts as words, and returns the buffer.
func (d *Device) Run(k Kernel, words []uint32) ([]uint32, error) {
	j := job{Device: d}
	j.createPipeline(k)
	buffer, mapped := j.createBuffer(len(words))
	copy(mapped, words)
	set := j.createSet(k, buffer)
	pushed := j.pushConstants(k, buffer)

	commands := j.begin()
	j.Call("vkCmdBindPipeline", commands, computePoint, j.pipeline)
	j.Call("vkCmdBindDescriptorSets", commands, computePoint, j.layout, 0, 1, vulkan.Pin(d.API, &set), 0, 0)
	j.Call("vkCmdPushConstants", commands, j.layout, computeStage, 0, pushBytes, vulkan.Pin(d.API, pushed))
	j.Call("vkCmdDispatch", commands, 1, 1, 1)
	j.submit(commands)
	result := slices.Clone(mapped)
	return result, j.Finish()
}

// begin returns a command buffer that is ready to record.
func (j *job) begin() uintptr {
	d := j.Device
	pool := j.Create("CommandPool", vulkan.Pin(d.API, &withWords{Header: vulkan.Header{Kind: 39}}))
	var commands uintptr
	j.Check("vkAllocateCommandBuffers", j.Handle, vulkan.Pin(d.API, &struct {
		vulkan.Header
		pool         uintptr
		level, count uint32
	}{vulkan.Header{Kind: 40}, pool, 0, 1}), vulkan.Pin(d.API, &commands))
	j.Check("vkBeginCommandBuffer", commands, vulkan.Pin(d.API, &withWords{Header: vulkan.Header{Kind: 42}}))
	return commands
}

// submit runs a command buffer to its end.
func (j *job) submit(commands uintptr) {
	d := j.Device
	j.Check("vkEndCommandBuffer", commands)
	j.Check("vkQueueSubmit", j.queue, 1, vulkan.Pin(d.API, &struct {
		vulkan.Header
		_        [3]uintptr
		count    uint32
		commands uintptr
		_        [2]uintptr
	}{Header: vulkan.Header{Kind: 4}, count: 1, commands: vulkan.Pin(d.API, &commands)}), 0)
	j.Check("vkQueueWaitIdle", j.queue)
}
