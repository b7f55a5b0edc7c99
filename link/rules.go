package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

const (
	apart        = "put them in separate modules"
	maxVariables = 65_535
)

// checkModuleRules refuses inputs that are valid alone but not in one module.
func (l *linker) checkModuleRules() error {
	first := &l.picks[0]
	var meshNV, meshEXT, tiled, untiled *pick
	for i := range l.picks {
		p := &l.picks[i]
		needs, model := l.unit(p).Needs(p.index), l.entry(p).Model
		if needs.Addressing != spirv.AddressingModelLogical && needs.Addressing != spirv.AddressingModelPhysicalStorageBuffer64 {
			return refuse([]int{p.input}, "compile it for Vulkan", "%s has %v addressing", l.inputs[p.input].Name, needs.Addressing)
		}
		if a, b := l.unit(first).module.MemoryModel(), l.unit(p).module.MemoryModel(); a != b {
			return refuse([]int{first.input, p.input}, "compile both for one memory model, or "+apart,
				"%s has the %v memory model and %s has the %v memory model", l.inputs[first.input].Name, a, l.inputs[p.input].Name, b)
		}
		switch model {
		case spirv.ExecutionModelMeshNV, spirv.ExecutionModelTaskNV:
			meshNV = p
		case spirv.ExecutionModelMeshEXT, spirv.ExecutionModelTaskEXT:
			meshEXT = p
		}
		if slices.Contains(needs.Capabilities, spirv.CapabilityTileShadingQCOM) {
			tiled = p
		} else if model != spirv.ExecutionModelFragment && model != spirv.ExecutionModelGLCompute {
			untiled = p
		}
	}
	if meshNV != nil && meshEXT != nil {
		return refuse([]int{meshNV.input, meshEXT.input}, apart,
			"one module cannot hold both %s and %s", l.describe(meshNV), l.describe(meshEXT))
	}
	if tiled != nil && untiled != nil {
		return refuse([]int{tiled.input, untiled.input}, apart,
			"the TileShadingQCOM capability of %s allows only fragment and compute shaders in the module, and not %s",
			l.inputs[tiled.input].Name, l.describe(untiled))
	}
	return nil
}

func (l *linker) chooseVersion() error {
	oldest, newest := 0, 0
	version := func(i int) spirv.Version { return l.inputs[i].Unit.module.Version() }
	for i := range l.inputs {
		if version(i) < version(oldest) {
			oldest = i
		}
		if version(i) > version(newest) {
			newest = i
		}
	}
	l.version = version(newest)
	switch {
	case l.Target != 0 && l.version > l.Target.Version():
		return refuse([]int{newest}, "raise the target to "+l.version.Target().String()+", or compile it for this one",
			"%s is SPIR-V %v, and %v takes at most %v", l.inputs[newest].Name, l.version, l.Target, l.Target.Version())
	case l.Target == 0 && l.version == spirv.Version16 && version(oldest) < spirv.Version16:
		return refuse([]int{oldest, newest}, "ask for the target vulkan1.3 to raise it all the same, or "+apart,
			"%s is SPIR-V %v and %s is SPIR-V 1.6, where the subgroup size may vary, so raising the first can change what it does",
			l.inputs[oldest].Name, version(oldest), l.inputs[newest].Name)
	case l.Target == 0:
		l.Target = l.version.Target()
	}
	return nil
}

func (l *linker) checkLimits() error {
	const fix = "spread the shaders over several modules"
	if l.bound > spirv.MaxBound {
		return refuse(nil, fix, "the module would have %d ids, above the limit of %d", l.bound, spirv.MaxBound)
	}
	if l.variables > maxVariables {
		return refuse(nil, fix, "the module would have %d global variables, above the limit of %d", l.variables, maxVariables)
	}
	return nil
}
