package driver

import (
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// graphics makes a pipeline that has one sample, tests depth, blends nothing, and keeps every output at full width.
func (m *making) graphics() (pipeline uintptr) {
	v := m.API
	// state is any structure of fixed functions that has only numbers: its flags, and then its other fields.
	state := func(kind uint32, fields ...uint32) uintptr {
		s := struct {
			vulkan.Header
			_      uint32
			fields [24]uint32
		}{Header: vulkan.Header{Kind: kind}}
		copy(s.fields[:], fields)
		return vulkan.Pin(v, &s)
	}
	const (
		patchPoints       = 4 // enough for triangles and quads
		one               = 0x3F800000
		less              = 1
		viewport, scissor = 0, 1
	)
	info := struct {
		vulkan.Header
		flags, stageCount                                      uint32
		stages, vertices, assembly, tessellation, viewport     uintptr
		rasterization, samples, depth, blending, dynamicStates uintptr
		layout, renderPass                                     uintptr
		_                                                      [3]uintptr
	}{
		Header:        vulkan.Header{Kind: graphicsPipelineCreateInfo},
		flags:         captureStatistics,
		stageCount:    uint32(len(m.Stages)),
		stages:        vulkan.PinAll(v, m.stageInfos()),
		vertices:      m.vertexInput(),
		assembly:      state(inputAssemblyState, m.topology()),
		tessellation:  state(tessellationState, patchPoints),
		viewport:      state(viewportState, 1, 0, 0, 1),
		rasterization: state(rasterizationState, 0, 0, 0, 0, 0, 0, 0, 0, 0, one), // the last is the width of lines
		samples:       state(multisampleState, 1),
		depth:         state(depthStencilState, 1, 1, less),
		blending:      m.blending(),
		dynamicStates: vulkan.Pin(v, &struct {
			vulkan.Header
			flags, count uint32
			states       uintptr
		}{vulkan.Header{Kind: dynamicState}, 0, 2, vulkan.PinAll(v, []uint32{viewport, scissor})}),
		layout:     m.pipelineLayout(),
		renderPass: m.renderPass(),
	}
	m.Check("vkCreateGraphicsPipelines", m.Handle, 0, 1, vulkan.Pin(v, &info), 0, vulkan.Pin(v, &pipeline))
	return pipeline
}

// topology returns a VkPrimitiveTopology.
func (m *making) topology() uint32 {
	const points, lines, triangles, linesAdjacent, trianglesAdjacent, patches = 0, 1, 3, 6, 8, 10
	if slices.ContainsFunc(m.Stages, func(s Stage) bool { return s.Stage == spirv.TessellationControl }) {
		return patches
	}
	switch m.InputPrimitive {
	case "points":
		return points
	case "lines":
		return lines
	case "lines_adjacency":
		return linesAdjacent
	case "triangles_adjacency":
		return trianglesAdjacent
	}
	return triangles
}

// vertexInput reads all attributes from one buffer.
func (m *making) vertexInput() uintptr {
	var attributes [][4]uint32
	for _, a := range m.Layout.Attributes {
		attributes = append(attributes, [4]uint32{a.Location, 0, a.Format, a.Offset})
	}
	return vulkan.Pin(m.API, &struct {
		vulkan.Header
		flags, bufferCount uint32
		buffers            uintptr
		attributes         list
	}{
		vulkan.Header{Kind: vertexInputState}, 0, uint32(min(len(attributes), 1)),
		vulkan.Pin(m.API, &[3]uint32{0, m.Layout.VertexStride}), listOf(m.API, attributes),
	})
}

func (m *making) blending() uintptr {
	const allChannels = 0xF
	attachments := slices.Repeat([][8]uint32{{7: allChannels}}, len(m.ColorOutputs))
	return vulkan.Pin(m.API, &struct {
		vulkan.Header
		_           [3]uint32
		count       uint32
		attachments uintptr
		_           [4]float32
	}{Header: vulkan.Header{Kind: colorBlendState}, count: uint32(len(attachments)),
		attachments: vulkan.PinAll(m.API, attachments)})
}

func (m *making) renderPass() uintptr {
	const (
		rgba32Uint, rgba32Sint, rgba32Float, depth32 = 107, 108, 109, 126 // VkFormats
		generalLayout                                = 1
	)
	v := m.API
	var attachments [][9]uint32
	attach := func(format uint32) [2]uint32 {
		attachments = append(attachments, [9]uint32{1: format, 2: 1, 7: generalLayout, 8: generalLayout})
		return [2]uint32{uint32(len(attachments) - 1), generalLayout}
	}
	var colors, inputs [][2]uint32
	for _, scalar := range m.ColorOutputs {
		format := uint32(rgba32Float)
		if strings.HasPrefix(string(scalar), "u") {
			format = rgba32Uint
		} else if strings.HasPrefix(string(scalar), "i") {
			format = rgba32Sint
		}
		colors = append(colors, attach(format))
	}
	for range m.InputAttachments {
		inputs = append(inputs, attach(rgba32Float))
	}
	depth := attach(depth32)
	subpass := struct {
		_              [2]uint32
		inputs, colors list
		_, depth       uintptr
		_              list
	}{inputs: listOf(v, inputs), colors: listOf(v, colors), depth: vulkan.Pin(v, &depth)}
	return m.Create("RenderPass", vulkan.Pin(v, &struct {
		vulkan.Header
		_, count     uint32
		attachments  uintptr
		subpasses, _ list
	}{
		Header:      vulkan.Header{Kind: renderPassCreateInfo},
		count:       uint32(len(attachments)),
		attachments: vulkan.PinAll(v, attachments),
		subpasses:   list{1, vulkan.Pin(v, &subpass)},
	}))
}
