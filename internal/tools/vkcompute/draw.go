package vkcompute

import (
	"math"
	"math/bits"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
)

// PictureSize is the width and the height of what [Device.Draw] draws.
const PictureSize = 16

const (
	fourUints     = 107 // a VkFormat
	generalLayout = 1
	colorAspect   = 1
)

// Draw draws three vertices, without attributes, into a cleared picture with four uints in each pixel. The vertex
// shader's entry point is main. The fragment shader has the inputs of a kernel, and no buffer of its own.
func (d *Device) Draw(vertex []uint32, fragment Kernel) ([]uint32, error) {
	j := job{Device: d}
	j.createLayout(fragment)
	j.createGraphicsPipeline(vertex, fragment)
	buffer, mapped := j.createBuffer(4 * PictureSize * PictureSize)
	set := j.createSet(fragment, buffer)
	image, view := j.createPicture()

	commands := j.begin()
	j.barrier(commands, image, 0)
	const clearOnLoad = 1
	attachment := vulkan.Pin(d.API, &struct {
		vulkan.Header
		view        uintptr
		layout, _   uint32
		_           uintptr
		_, load, _  uint32
		clearColour [4]uint32
	}{Header: vulkan.Header{Kind: 1000044001}, view: view, layout: generalLayout, load: clearOnLoad})
	j.Call("vkCmdBeginRendering", commands, vulkan.Pin(d.API, &struct {
		vulkan.Header
		_           uint32
		area        [4]uint32
		layers, _   uint32
		count       uint32
		attachments uintptr
		_           [2]uintptr
	}{
		Header:      vulkan.Header{Kind: 1000044000},
		area:        [4]uint32{0, 0, PictureSize, PictureSize},
		layers:      1,
		count:       1,
		attachments: attachment,
	}))
	j.Call("vkCmdBindPipeline", commands, 0, j.pipeline)
	j.Call("vkCmdBindDescriptorSets", commands, 0, j.layout, 0, 1, vulkan.Pin(d.API, &set), 0, 0)
	j.Call("vkCmdDraw", commands, 3, 1, 0, 0)
	j.Call("vkCmdEndRendering", commands)
	j.barrier(commands, image, generalLayout)
	region := [14]uint32{4: colorAspect, 7: 1, 11: PictureSize, 12: PictureSize, 13: 1}
	j.Call("vkCmdCopyImageToBuffer", commands, image, generalLayout, buffer, 1, vulkan.Pin(d.API, &region))
	j.submit(commands)
	result := slices.Clone(mapped)
	return result, j.Finish()
}

// barrier waits for all that came before, and leaves the image in the general layout.
func (j *job) barrier(commands, image uintptr, oldLayout uint32) {
	const allCommands, readAndWrite, anyFamily = 0x10000, 0x18000, math.MaxUint32
	j.Call("vkCmdPipelineBarrier", commands, allCommands, allCommands, 0, 0, 0, 0, 0, 1, vulkan.Pin(j.API, &struct {
		vulkan.Header
		change [6]uint32
		image  uintptr
		part   [5]uint32
	}{
		vulkan.Header{Kind: 45},
		[6]uint32{readAndWrite, readAndWrite, oldLayout, generalLayout, anyFamily, anyFamily},
		image,
		[5]uint32{colorAspect, 0, 1, 0, 1},
	}))
}

func (j *job) createPicture() (image, view uintptr) {
	d := j.Device
	const flat, drawnAndCopied = 1, 0x11
	image = j.Create("Image", vulkan.Pin(d.API, &struct {
		vulkan.Header
		shape [13]uint32
		_     [2]uintptr
	}{
		Header: vulkan.Header{Kind: 14},
		shape:  [13]uint32{0, flat, fourUints, PictureSize, PictureSize, 1, 1, 1, 1, 0, drawnAndCopied},
	}))
	var requirements [3]uint64
	j.Call("vkGetImageMemoryRequirements", j.Handle, image, vulkan.Pin(d.API, &requirements))
	var memory uintptr
	j.Check("vkAllocateMemory", j.Handle, vulkan.Pin(d.API, &struct {
		vulkan.Header
		size       uint64
		memoryType uint32
	}{vulkan.Header{Kind: 5}, requirements[0], uint32(bits.TrailingZeros64(requirements[2]))}), 0, vulkan.Pin(d.API, &memory))
	j.Own("vkFreeMemory", memory)
	j.Check("vkBindImageMemory", j.Handle, image, memory, 0)
	view = j.Create("ImageView", vulkan.Pin(d.API, &struct {
		vulkan.Header
		_     uint32
		image uintptr
		shape [11]uint32
	}{Header: vulkan.Header{Kind: 15}, image: image, shape: [11]uint32{flat, fourUints, 6: colorAspect, 8: 1, 10: 1}}))
	return image, view
}

// state returns a structure of a pipeline's state, in which the words after the header are given.
func (j *job) state(kind uint32, words ...uint32) uintptr {
	s := struct {
		vulkan.Header
		words [12]uint32
	}{Header: vulkan.Header{Kind: kind}}
	copy(s.words[:], words)
	return vulkan.Pin(j.API, &s)
}

func (j *job) createGraphicsPipeline(vertex []uint32, fragment Kernel) {
	d := j.Device
	stages := []stage{
		{vulkan.Header{Kind: 18}, 0, vertexStage, j.createModule(vertex), d.Arena.String("main"), 0},
		{vulkan.Header{Kind: 18}, 0, fragmentStage, j.createModule(fragment.Code), d.Arena.String(fragment.Entry), 0},
	}
	type list struct {
		vulkan.Header
		_, count uint32
		items    uintptr
		count2   uint32
		items2   uintptr
	}
	formats := vulkan.Pin(
		d.API,
		&list{Header: vulkan.Header{Kind: 1000044002}, count: 1, items: vulkan.Pin(d.API, &[1]uint32{fourUints})},
	)
	viewport := vulkan.Pin(d.API, &list{
		Header: vulkan.Header{Kind: 22},
		count:  1,
		items:  vulkan.Pin(d.API, &[6]float32{0, 0, PictureSize, PictureSize, 0, 1}),
		count2: 1,
		items2: vulkan.Pin(d.API, &[4]uint32{0, 0, PictureSize, PictureSize}),
	})
	const triangles, allChannels = 3, 0xF
	blending := vulkan.Pin(d.API, &struct {
		vulkan.Header
		_           [3]uint32
		count       uint32
		attachments uintptr
		_           [4]float32
	}{Header: vulkan.Header{Kind: 26}, count: 1, attachments: vulkan.Pin(d.API, &[8]uint32{7: allChannels})})
	rasterization := [11]uint32{10: math.Float32bits(1)}
	j.Check("vkCreateGraphicsPipelines", j.Handle, 0, 1, vulkan.Pin(d.API, &struct {
		vulkan.Header
		_, count uint32
		stages   uintptr
		states   [9]uintptr
		layout   uintptr
		_        [4]uintptr
	}{
		Header: vulkan.Header{Kind: 28, Next: formats},
		count:  2,
		stages: vulkan.PinAll(d.API, stages),
		states: [9]uintptr{
			j.state(19),
			j.state(20, 0, triangles),
			0,
			viewport,
			j.state(23, rasterization[:]...),
			j.state(24, 0, 1),
			0,
			blending,
		},
		layout: j.layout,
	}), 0, vulkan.Pin(d.API, &j.pipeline))
	j.Own("vkDestroyPipeline", j.pipeline)
}
