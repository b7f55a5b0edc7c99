package vkcompute

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
)

// Kernel is a compute entry point. It reaches the buffer as a storage buffer in
// set 0, or through its device address in the first 8 bytes of the push constants.
type Kernel struct {
	Code       []uint32
	Entry      string
	Binding    uint32
	Specialize map[uint32]uint32 // by SpecId
}

const (
	computeStage  = 0x20
	computePoint  = 1
	storageBuffer = 7
)

// job owns the objects of one run.
type job struct {
	*Device
	cleanups                    []func()
	setLayout, layout, pipeline uintptr
}

// create makes a Vulkan object that lasts until the end of the job.
func (j *job) create(kind string, info uintptr) uintptr {
	var object uintptr
	j.check("vkCreate"+kind, j.device, info, 0, pin(j.Device, &object))
	j.own("vkDestroy"+kind, object)
	return object
}

func (j *job) own(destroy string, object uintptr) {
	j.cleanups = append(j.cleanups, func() { j.call(destroy, j.device, object, 0) })
}

func (j *job) finish() error {
	err := j.err
	j.err = nil
	for _, cleanup := range slices.Backward(j.cleanups) {
		cleanup()
	}
	j.arena.Free()
	return err
}

// Compile creates the kernel's pipeline and destroys it again.
func (d *Device) Compile(k Kernel) error {
	j := job{Device: d}
	j.createPipeline(k)
	return j.finish()
}

func (j *job) createPipeline(k Kernel) {
	d := j.Device
	module := j.create("ShaderModule", pin(d, &struct {
		header
		flags      uint32
		size, code uintptr
	}{header{kind: 16}, 0, uintptr(4 * len(k.Code)), native.PinSlice(&d.arena, k.Code)}))
	j.setLayout = j.create("DescriptorSetLayout", pin(d, &struct {
		header
		flags, count uint32
		bindings     uintptr
	}{header{kind: 32}, 0, 1, pin(d, &[6]uint32{k.Binding, storageBuffer, 1, computeStage})}))
	j.layout = j.create("PipelineLayout", pin(d, &struct {
		header
		flags, setCount uint32
		sets            uintptr
		rangeCount      uint32
		ranges          uintptr
	}{header{kind: 30}, 0, 1, pin(d, &j.setLayout), 1, pin(d, &[3]uint32{computeStage, 0, 8})}))

	var entries [][4]uint32 // id, offset, and a 64-bit size
	var values []uint32
	for id, value := range k.Specialize {
		entries, values = append(entries, [4]uint32{id, uint32(4 * len(values)), 4}), append(values, value)
	}
	specialization := [4]uintptr{uintptr(len(entries)), native.PinSlice(&d.arena, entries), uintptr(4 * len(values)), native.PinSlice(&d.arena, values)}
	type stage struct {
		header
		flags, stage                 uint32
		module, name, specialization uintptr
	}
	j.check("vkCreateComputePipelines", j.device, 0, 1, pin(d, &struct {
		header
		_      uint32
		stage  stage
		layout uintptr
		_      [2]uintptr
	}{
		header: header{kind: 29},
		stage:  stage{header{kind: 18}, 0, computeStage, module, d.arena.String(k.Entry), pin(d, &specialization)},
		layout: j.layout,
	}), 0, pin(d, &j.pipeline))
	j.own("vkDestroyPipeline", j.pipeline)
}

// createBuffer returns a buffer of n words, and those words as the CPU sees them.
func (j *job) createBuffer(n int) (uintptr, []uint32) {
	d := j.Device
	const storageAndAddress = 0x20 | 0x20000
	buffer := j.create("Buffer", pin(d, &struct {
		header
		_     uint32
		size  uint64
		usage uint32
		_     [5]uint32
	}{header: header{kind: 12}, size: uint64(4 * n), usage: storageAndAddress}))
	var requirements [3]uint64
	j.call("vkGetBufferMemoryRequirements", j.device, buffer, pin(d, &requirements))
	withAddress := struct {
		header
		flags, mask uint32
	}{header{kind: 1000060000}, 2, 0}
	var memory, mapped uintptr
	j.check("vkAllocateMemory", j.device, pin(d, &struct {
		header
		size       uint64
		memoryType uint32
	}{header{5, pin(d, &withAddress)}, requirements[0], d.hostMemory}), 0, pin(d, &memory))
	j.own("vkFreeMemory", memory)
	j.check("vkBindBufferMemory", j.device, buffer, memory, 0)
	j.check("vkMapMemory", j.device, memory, 0, ^uintptr(0), 0, pin(d, &mapped))
	return buffer, native.View[uint32](mapped, n)
}

func (j *job) createSet(binding uint32, buffer uintptr) (set uintptr) {
	d := j.Device
	pool := j.create("DescriptorPool", pin(d, &struct {
		header
		flags, sets, count uint32
		sizes              uintptr
	}{header{kind: 33}, 0, 1, 1, pin(d, &[2]uint32{storageBuffer, 1})}))
	j.check("vkAllocateDescriptorSets", j.device, pin(d, &struct {
		header
		pool    uintptr
		count   uint32
		layouts uintptr
	}{header{kind: 34}, pool, 1, pin(d, &j.setLayout)}), pin(d, &set))
	j.call("vkUpdateDescriptorSets", j.device, 1, pin(d, &struct {
		header
		set                           uintptr
		binding, element, count, kind uint32
		images, buffers, views        uintptr
	}{header{kind: 35}, set, binding, 0, 1, storageBuffer, 0, pin(d, &[3]uintptr{buffer, 0, ^uintptr(0)}), 0}), 0, 0)
	return set
}

// Run runs one workgroup over a buffer that starts as words, and returns the buffer.
func (d *Device) Run(k Kernel, words []uint32) ([]uint32, error) {
	j := job{Device: d}
	j.createPipeline(k)
	buffer, mapped := j.createBuffer(len(words))
	copy(mapped, words)
	set := j.createSet(k.Binding, buffer)
	type withWords struct {
		header
		words [3]uintptr
	}
	address := j.call("vkGetBufferDeviceAddress", j.device, pin(d, &withWords{header{kind: 1000244001}, [3]uintptr{buffer}}))

	pool := j.create("CommandPool", pin(d, &withWords{header: header{kind: 39}}))
	var commands uintptr
	j.check("vkAllocateCommandBuffers", j.device, pin(d, &struct {
		header
		pool         uintptr
		level, count uint32
	}{header{kind: 40}, pool, 0, 1}), pin(d, &commands))
	j.check("vkBeginCommandBuffer", commands, pin(d, &withWords{header: header{kind: 42}}))
	j.call("vkCmdBindPipeline", commands, computePoint, j.pipeline)
	j.call("vkCmdBindDescriptorSets", commands, computePoint, j.layout, 0, 1, pin(d, &set), 0, 0)
	j.call("vkCmdPushConstants", commands, j.layout, computeStage, 0, 8, pin(d, &address))
	j.call("vkCmdDispatch", commands, 1, 1, 1)
	j.check("vkEndCommandBuffer", commands)
	j.check("vkQueueSubmit", j.queue, 1, pin(d, &struct {
		header
		_        [3]uintptr
		count    uint32
		commands uintptr
		_        [2]uintptr
	}{header: header{kind: 4}, count: 1, commands: pin(d, &commands)}), 0)
	j.check("vkQueueWaitIdle", j.queue)
	result := slices.Clone(mapped)
	return result, j.finish()
}
