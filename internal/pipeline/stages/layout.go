package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// maxCombinations is the most variants that a pipeline's handle can have.
const maxCombinations = 100_000

// Combination is one variant of a pipeline.
type Combination struct {
	Choice []int     // for each of the pipeline's axes, the index of its value
	Stages []Variant // parallel to the pipeline's
	Layout *Layout   // equal ones are one pointer
}

// Layout is what the stages of a pipeline together ask of the host.
type Layout struct {
	Bindings     []Binding   // by set, then binding
	PushRanges   []PushRange // by offset; no two share a byte or a stage
	Attributes   []Attribute
	VertexStride uint32
}

// Binding is a VkDescriptorSetLayoutBinding, with its set.
type Binding struct {
	Set, Binding uint32
	Type         spirv.DescriptorType
	Count        uint32 // 0 for an array without a size
	Stages       spirv.Stage
	Name         string
}

// PushRange is a VkPushConstantRange.
type PushRange struct {
	Stages       spirv.Stage
	Offset, Size uint32
}

// Attribute is a vertex attribute. Offset is where it lies if one buffer has them all, in order and as close as
// alignment allows.
type Attribute struct {
	Location, Format, Offset uint32
	Name                     string
}

// Combinations lists the variants of the pipeline, ordered by Choice.
func (p *Pipeline) Combinations() ([]Combination, error) {
	total := 0
	complete := p.pairing.join(p.pairing.groups, func(chosen []*group) bool {
		total += ways(chosen)
		return total <= maxCombinations
	})
	if !complete || total > maxCombinations {
		const tooMany = "its stages combine in more than %d ways, which is too many for one handle"
		return nil, p.errorf(tooMany, maxCombinations).
			WithHint("permute the stages over the same macros, or leave its modules out of the generated code")
	}
	list := make([]Combination, 0, total)
	layouts := layoutCache{
		pipeline:  p,
		numbers:   map[*spirv.Reflection]int{},
		byStages:  map[string]*Layout{},
		byContent: map[string]*Layout{},
	}
	p.pairing.join(p.pairing.groups, func(chosen []*group) bool {
		for n := range ways(chosen) {
			picked := make([]Variant, len(chosen))
			for stage, g := range chosen {
				picked[stage] = g.variants[n%len(g.variants)]
				n /= len(g.variants)
			}
			list = append(list, p.combination(picked, layouts.of(picked)))
		}
		return true
	})
	slices.SortFunc(list, func(a, b Combination) int { return slices.Compare(a.Choice, b.Choice) })
	return list, nil
}

// ways counts the combinations of the variants of some groups, up to one more than the limit.
func ways(groups []*group) int {
	count := 1
	for _, g := range groups {
		count = min(count*len(g.variants), maxCombinations+1)
	}
	return count
}

func (p *Pipeline) combination(picked []Variant, layout *Layout) Combination {
	c := Combination{make([]int, len(p.Axes)), picked, layout}
	for i, axis := range p.Axes {
		c.Choice[i] = picked[axis.stage].Entry.Choice[axis.index]
	}
	return c
}

// layoutCache merges each set of reflections once.
type layoutCache struct {
	pipeline            *Pipeline
	numbers             map[*spirv.Reflection]int
	byStages, byContent map[string]*Layout
}

func (c *layoutCache) of(picked []Variant) *Layout {
	var key []byte
	for _, v := range picked {
		r := v.ForHost()
		if c.numbers[r] == 0 {
			c.numbers[r] = len(c.numbers) + 1
		}
		key = append(strconv.AppendInt(key, int64(c.numbers[r]), 10), ' ')
	}
	if known := c.byStages[string(key)]; known != nil {
		return known
	}
	layout := c.pipeline.merge(picked)
	content := fmt.Sprintf("%#v", *layout)
	c.byContent[content] = cmp.Or(c.byContent[content], layout)
	c.byStages[string(key)] = c.byContent[content]
	return c.byContent[content]
}

// merge gives the layout that serves one variant of each stage.
func (p *Pipeline) merge(picked []Variant) *Layout {
	layout := &Layout{}
	uses := bindingUses{}
	for i, v := range picked {
		r := v.ForHost()
		if r == nil {
			continue
		}
		stage := p.Stages[i].Stage
		for at := range r.Bindings {
			uses.add(stage, r, at)
		}
		if offset, size := r.PushConstants.Range(); size > 0 {
			layout.addPushRange(PushRange{stage, offset, size})
		}
		layout.addAttributes(r.VertexInputs)
	}
	layout.Bindings = uses.merged()
	for _, set := range p.Sets {
		layout.Bindings = slices.DeleteFunc(layout.Bindings, func(b Binding) bool { return b.Set == set.Number })
		layout.Bindings = append(layout.Bindings, set.Bindings...)
	}
	slices.SortFunc(layout.Bindings, compareNumbers)
	return layout
}

func compareNumbers(a, b Binding) int {
	return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Binding, b.Binding))
}

// Serves reports whether the layout has a binding of a stage. It lacks one that the stage declares
// and does not use, if another stage uses the number for something else.
func (l *Layout) Serves(stage spirv.Stage, b *spirv.Binding) bool {
	at, found := slices.BinarySearchFunc(l.Bindings, Binding{Set: b.Set, Binding: b.Binding}, compareNumbers)
	return found && l.Bindings[at].Stages&stage != 0
}

// bindingUses has the variables of several stages, by set and binding.
type bindingUses map[[2]uint32][]variableUse

type variableUse struct {
	spirv.View
	stage   spirv.Stage
	touched bool
}

func (u bindingUses) add(stage spirv.Stage, r *spirv.Reflection, at int) {
	b := &r.Bindings[at]
	place := [2]uint32{b.Set, b.Binding}
	for i, view := range b.Views() {
		u[place] = append(u[place], variableUse{view, stage, r.Touched[at][i]})
	}
}

func (u bindingUses) merged() (list []Binding) {
	for place, uses := range u {
		view, stages := descriptorFor(uses)
		list = append(list,
			Binding{place[0], place[1], view.Type, view.Count, stages, cmp.Or(view.Name, view.TypeName)})
	}
	slices.SortFunc(list, compareNumbers)
	return list
}

// descriptorFor gives the descriptor for the variables on one binding, and the stages that it is for. Where no
// descriptor serves them all, their declarations do not tell, and those count that the code touches.
func descriptorFor(uses []variableUse) (descriptor spirv.View, stages spirv.Stage) {
	viewsOf := func(uses []variableUse) (views []spirv.View) {
		for _, use := range uses {
			views = append(views, use.View)
		}
		return views
	}
	if !canShare(viewsOf(uses)) {
		touched := slices.DeleteFunc(slices.Clone(uses), func(use variableUse) bool { return !use.touched })
		uses = uses[:1]
		if len(touched) > 0 {
			uses = touched
		}
	}
	descriptor = uses[0].View
	descriptor.Type, descriptor.Count = spirv.SharedDescriptor(viewsOf(uses))
	for _, use := range uses {
		stages |= use.stage
	}
	return descriptor, stages
}

func (l *Layout) addAttributes(inputs []spirv.VertexInput) {
	widest := uint32(4) // some devices need each attribute at a multiple of 4
	for _, v := range inputs {
		offset := round.Up(l.VertexStride, max(v.Shape.Bytes, 4))
		l.Attributes = append(l.Attributes, Attribute{v.Location, v.Format, offset, v.Name})
		l.VertexStride = offset + v.Shape.Bytes*v.Shape.Rows
		widest = max(widest, v.Shape.Bytes)
	}
	l.VertexStride = round.Up(l.VertexStride, widest)
}

// addPushRange joins ranges that share a byte, since vkCmdPushConstants must name
// all stages of such a byte, or that share a stage, which Vulkan forbids.
func (l *Layout) addPushRange(r PushRange) {
	for i, other := range l.PushRanges {
		if r.Stages&other.Stages != 0 || r.Offset < other.Offset+other.Size && other.Offset < r.Offset+r.Size {
			start, end := min(r.Offset, other.Offset), max(r.Offset+r.Size, other.Offset+other.Size)
			l.PushRanges = slices.Delete(l.PushRanges, i, i+1)
			l.addPushRange(PushRange{r.Stages | other.Stages, start, end - start})
			return
		}
	}
	l.PushRanges = append(l.PushRanges, r)
	slices.SortFunc(l.PushRanges, func(a, b PushRange) int { return cmp.Compare(a.Offset, b.Offset) })
}
