package driver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/shaderbuild/shaderbuild/internal/base/vulkan"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/stages"
	"github.com/shaderbuild/shaderbuild/spirv"
)

const (
	captureStatistics = 0x40 // a VkPipelineCreateFlag
	mutableDescriptor = 1000351000
	// unsizedCount is the size that an array without one gets.
	unsizedCount = 1024
)

// making is a pipeline on its way through a device.
type making struct {
	*device
	*Pipeline
}

func (d *device) measure(p *Pipeline) (answer Answer) {
	if missing := d.lacks(p); missing != "" {
		return Answer{Failure: "the device lacks " + missing}
	}
	m := &making{device: d, Pipeline: p}
	var pipeline uintptr
	start := time.Now()
	switch first := p.Stages[0].Stage; {
	case first == spirv.Compute:
		pipeline = m.compute()
	case first.IsRayTracing():
		pipeline = m.rayTracing()
	default:
		pipeline = m.graphics()
	}
	answer.Milliseconds = float64(time.Since(start).Microseconds()) / 1000
	m.Own("vkDestroyPipeline", pipeline)
	answer.Executables = m.executables(pipeline)
	if err := d.Finish(); err != nil { // it may be for want of memory
		answer = Answer{Failure: err.Error(), Transient: true}
	} else if len(answer.Executables) == 0 {
		answer.Failure = "the driver reports nothing for this kind of pipeline"
	}
	return answer
}

// lacks names an extension without which the driver could do anything with the pipeline, or returns "".
func (d *device) lacks(p *Pipeline) string {
	var needed []string
	if p.Stages[0].Stage.IsRayTracing() {
		needed = append(needed, "VK_KHR_ray_tracing_pipeline")
	}
	if slices.ContainsFunc(p.Layout.Bindings, func(b stages.Binding) bool { return b.Type == mutableDescriptor }) {
		needed = append(needed, "VK_EXT_mutable_descriptor_type")
	}
	for _, e := range extensions {
		if slices.Contains(p.Extensions, e.spirv) {
			needed = append(needed, e.name)
		}
	}
	return cmp.Or(slices.DeleteFunc(needed, func(name string) bool { return d.has[name] })...)
}

type stageInfo struct {
	vulkan.Header
	_               uint32
	stage           spirv.Stage
	module, name, _ uintptr
}

func (m *making) stageInfos() (list []stageInfo) {
	for _, s := range m.Stages {
		module := m.Create("ShaderModule", vulkan.Pin(m.API, &struct {
			vulkan.Header
			_          uint32
			size, code uintptr
		}{Header: vulkan.Header{Kind: shaderModuleCreateInfo}, size: uintptr(len(s.Code)), code: vulkan.PinAll(m.API, s.Code)}))
		list = append(list, stageInfo{
			Header: vulkan.Header{Kind: shaderStageCreateInfo},
			stage:  s.Stage,
			module: module,
			name:   m.Arena.String(s.Entry),
		})
	}
	return list
}

// list is a count and a pointer, where the count starts at a multiple of 8 bytes.
type list struct {
	count uint32
	items uintptr
}

func listOf[T any](v *vulkan.API, items []T) list {
	return list{uint32(len(items)), vulkan.PinAll(v, items)}
}

func (m *making) pipelineLayout() uintptr {
	var bySet [][]stages.Binding
	for _, b := range m.Layout.Bindings {
		const mostSets = 32 // that any driver has
		if b.Set >= mostSets {
			m.Err = cmp.Or(m.Err, fmt.Errorf("no driver has the set %d", b.Set))
			return 0
		}
		bySet = append(bySet, make([][]stages.Binding, max(0, int(b.Set)+1-len(bySet)))...)
		bySet[b.Set] = append(bySet[b.Set], b)
	}
	var sets []uintptr
	for _, bindings := range bySet {
		sets = append(sets, m.setLayout(bindings))
	}
	var ranges [][3]uint32
	for _, r := range m.Layout.PushRanges {
		ranges = append(ranges, [3]uint32{uint32(r.Stages), r.Offset, r.Size})
	}
	return m.Create("PipelineLayout", vulkan.Pin(m.API, &struct {
		vulkan.Header
		_, setCount uint32
		sets        uintptr
		ranges      list
	}{
		Header:   vulkan.Header{Kind: pipelineLayoutCreateInfo},
		setCount: uint32(len(sets)),
		sets:     vulkan.PinAll(m.API, sets),
		ranges:   listOf(m.API, ranges),
	}))
}

func (m *making) setLayout(bindings []stages.Binding) uintptr {
	v := m.API
	var described [][6]uint32
	var chain uintptr
	mutableTypes := make([]list, len(bindings))
	for i, b := range bindings {
		described = append(
			described,
			[6]uint32{b.Binding, uint32(b.Type), cmp.Or(b.Count, unsizedCount), uint32(b.Stages)},
		)
		if b.Type == mutableDescriptor {
			mutableTypes[i] = listOf(v, []uint32{2, 3, 4, 5, 6, 7}) // those that every driver must allow
			chain = vulkan.Pin(v, &struct {
				vulkan.Header
				types list
			}{vulkan.Header{Kind: mutableDescriptorCreateInfo}, listOf(v, mutableTypes)})
		}
	}
	return m.Create("DescriptorSetLayout", vulkan.Pin(v, &struct {
		vulkan.Header
		flags, count uint32
		bindings     uintptr
	}{vulkan.Header{Kind: setLayoutCreateInfo, Next: chain}, 0, uint32(len(described)), vulkan.PinAll(v, described)}))
}

func (m *making) compute() (pipeline uintptr) {
	info := struct {
		vulkan.Header
		flags  uint32
		stage  stageInfo
		layout uintptr
		_      [2]uintptr
	}{
		Header: vulkan.Header{Kind: computePipelineCreateInfo}, flags: captureStatistics,
		stage: m.stageInfos()[0], layout: m.pipelineLayout(),
	}
	m.Check("vkCreateComputePipelines", m.Handle, 0, 1, vulkan.Pin(m.API, &info), 0, vulkan.Pin(m.API, &pipeline))
	return pipeline
}

// rayTracing gives each shader a group of its own, since the manifest does not say how they are grouped.
func (m *making) rayTracing() (pipeline uintptr) {
	type group struct {
		vulkan.Header
		groupType uint32
		shaders   [4]uint32 // general, closest hit, any hit, intersection
		_         uintptr
	}
	var groups []group
	for i, s := range m.Stages {
		g := group{Header: vulkan.Header{Kind: rayShaderGroupCreateInfo}}
		slot := slices.Index([]spirv.Stage{spirv.ClosestHit, spirv.AnyHit, spirv.Intersection}, s.Stage) + 1
		g.groupType = [...]uint32{0, 1, 1, 2}[slot] // general, of triangles, or procedural
		g.shaders = [4]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32, math.MaxUint32}
		g.shaders[slot] = uint32(i)
		groups = append(groups, g)
	}
	info := struct {
		vulkan.Header
		flags, stageCount uint32
		stages            uintptr
		groups            list
		recursion         uint32
		_                 [3]uintptr
		layout            uintptr
		_                 [2]uintptr
	}{
		Header:     vulkan.Header{Kind: rayPipelineCreateInfo},
		flags:      captureStatistics,
		stageCount: uint32(len(m.Stages)),
		stages:     vulkan.PinAll(m.API, m.stageInfos()),
		groups:     listOf(m.API, groups),
		recursion:  1,
		layout:     m.pipelineLayout(),
	}
	m.Check("vkCreateRayTracingPipelinesKHR",
		m.Handle, 0, 0, 1, vulkan.Pin(m.API, &info), 0, vulkan.Pin(m.API, &pipeline))
	return pipeline
}

func (m *making) executables(pipeline uintptr) (executables []Executable) {
	type properties struct {
		vulkan.Header
		stages spirv.Stage
		name   [256]byte
		_      [256]byte // the description
		_      uint32
	}
	type statistic struct {
		vulkan.Header
		name   [256]byte
		_      [256]byte // the description
		format uint32
		bits   uint64
	}
	type info struct {
		vulkan.Header
		pipeline uintptr
		index    uint32
	}
	v := m.API
	all := vulkan.Enumerate(
		v,
		properties{Header: vulkan.Header{Kind: executableProperties}},
		"vkGetPipelineExecutablePropertiesKHR",
		m.Handle,
		vulkan.Pin(v, &info{vulkan.Header{Kind: pipelineInfo}, pipeline, 0}),
	)
	for i, p := range all {
		e := Executable{Name: text(v, &p.name), Stages: p.stages, Statistics: map[string]float64{}}
		executable := vulkan.Pin(v, &info{vulkan.Header{Kind: executableInfo}, pipeline, uint32(i)})
		blank := statistic{Header: vulkan.Header{Kind: executableStatistic}}
		for _, s := range vulkan.Enumerate(v, blank, "vkGetPipelineExecutableStatisticsKHR", m.Handle, executable) {
			byFormat := []float64{
				float64(uint32(s.bits)),
				float64(int64(s.bits)),
				float64(s.bits),
				math.Float64frombits(s.bits),
			}
			if value := byFormat[min(s.format, 3)]; !math.IsNaN(value) && !math.IsInf(value, 0) {
				e.Statistics[text(v, &s.name)] = value
			}
		}
		executables = append(executables, e)
	}
	return executables
}
