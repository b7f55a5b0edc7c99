package spirv

import (
	"cmp"
	"fmt"
	"slices"
)

// Reflection is what a program must know to make a pipeline from an entry point.
// It lists what the entry point statically uses. docs/embedding.md gives the JSON form.
type Reflection struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
	Needs
	Layout
}

// Layout is the part of a [Reflection] that the program's own code must match.
type Layout struct {
	Bindings      []Binding      `json:"bindings,omitempty"`
	PushConstants *PushConstants `json:"push_constants,omitempty"`
	SpecConstants []SpecConstant `json:"spec_constants,omitempty"`
	VertexInputs  []VertexInput  `json:"vertex_inputs,omitempty"`
	WorkgroupSize [3]uint32      `json:"workgroup_size,omitzero"` // with specialization constants at their defaults
}

// Binding is a descriptor, or an array of them.
type Binding struct {
	Set     uint32         `json:"set"`
	Binding uint32         `json:"binding"`
	Type    DescriptorType `json:"type"`
	Count   uint32         `json:"count"` // 0 for an array without a size
	Name    string         `json:"name,omitempty"`
	Block
}

// Block is the memory layout of a buffer.
type Block struct {
	TypeName string   `json:"type_name,omitempty"`
	Size     uint32   `json:"size,omitempty"` // an array without a size counts as empty
	Members  []Member `json:"members,omitempty"`
}

// PushConstants is a push-constant block. It takes the bytes from Offset up to Size.
type PushConstants struct {
	Name   string `json:"name,omitempty"`
	Offset uint32 `json:"offset"`
	Block
}

// SpecConstant is a specialization constant.
type SpecConstant struct {
	ID      uint32 `json:"id"`
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Size    uint32 `json:"size"`
	Default uint64 `json:"default_bits"`
}

// VertexInput is a vertex attribute. A matrix or an array gives one for each location.
type VertexInput struct {
	Location uint32 `json:"location"`
	Name     string `json:"name,omitempty"`
	Type     string `json:"type"`
	Format   uint32 `json:"format"` // the VkFormat that matches Type exactly
}

// DescriptorType has the values of VkDescriptorType.
type DescriptorType uint32

// The descriptor types.
const (
	Sampler DescriptorType = iota
	CombinedImageSampler
	SampledImage
	StorageImage
	UniformTexelBuffer
	StorageTexelBuffer
	UniformBuffer
	StorageBuffer
	InputAttachment       DescriptorType = 10
	AccelerationStructure DescriptorType = 1000150000
	Tensor                DescriptorType = 1000460000
)

var descriptorNames = map[DescriptorType]string{
	Sampler: "sampler", CombinedImageSampler: "combined_image_sampler", SampledImage: "sampled_image",
	StorageImage: "storage_image", UniformTexelBuffer: "uniform_texel_buffer", StorageTexelBuffer: "storage_texel_buffer",
	UniformBuffer: "uniform_buffer", StorageBuffer: "storage_buffer", InputAttachment: "input_attachment",
	AccelerationStructure: "acceleration_structure", Tensor: "tensor",
}

func (t DescriptorType) String() string { return descriptorNames[t] }

// MarshalText gives the Vulkan name in lower case.
func (t DescriptorType) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Reflector reflects the entry points of one module. It is not safe for concurrent use.
type Reflector struct {
	m           *Module
	annotations map[target][]Inst // names, decorations and execution modes
	sizeBuiltIn ID
	values      map[ID]uint64
	budget      int // members and attributes that may still be listed
	err         error
}

// target is an id, or a member of a struct.
type target struct {
	id     ID
	member uint32
}

const noMember = ^uint32(0)

func whole(id ID) target { return target{id, noMember} }

// NewReflector indexes a module, which must not use decoration groups
// (see [Module.ExpandDecorationGroups]).
func NewReflector(m *Module) *Reflector {
	r := &Reflector{m: m, annotations: map[target][]Inst{}, values: map[ID]uint64{}}
	for _, in := range m.In(Span{m.starts[SectionModes], m.starts[SectionGlobals]}) {
		switch in.Op() {
		case OpName, OpDecorate, OpExecutionMode, OpExecutionModeId:
			r.annotations[whole(in[1])] = append(r.annotations[whole(in[1])], in)
			if m.IsWorkgroupSize(in) {
				r.sizeBuiltIn = in[1]
			}
		case OpMemberName, OpMemberDecorate:
			r.annotations[target{in[1], in[2]}] = append(r.annotations[target{in[1], in[2]}], in)
		}
	}
	return r
}

// IsWorkgroupSize reports whether in decorates a constant as the WorkgroupSize
// built-in, which then overrides the LocalSize of every entry point of the module.
func (m *Module) IsWorkgroupSize(in Inst) bool {
	return in.Op() == OpDecorate && Decoration(in[2]) == DecorationBuiltIn &&
		BuiltIn(in[3]) == BuiltInWorkgroupSize && m.Def(in[1]).Op().IsConstant()
}

// Reflect describes an entry point. Its Needs are those of the whole module.
func (r *Reflector) Reflect(entry EntryPoint) (Reflection, error) {
	r.budget, r.err = maxMembers, nil
	out := Reflection{Name: entry.Name, Stage: entry.Model.Stage(), Needs: r.m.Needs()}
	roots := append([]ID{entry.Function}, entry.Interface...)
	if out.Stage.HasWorkgroups() {
		roots = append(roots, r.workgroupSize(entry.Function, &out.WorkgroupSize)...)
	}
	for _, id := range r.used(roots) {
		in := r.m.Def(id)
		if in.Op() == OpVariable {
			r.variable(in, &out)
		} else if specID, ok := r.decoration(whole(id), DecorationSpecId); ok {
			out.SpecConstants = append(out.SpecConstants, SpecConstant{specID, r.name(whole(id)), r.typeName(in.Type()), r.scalarSize(in.Type()), r.value(id)})
		}
	}
	// Ids depend on what else was linked, so they must not decide the order.
	slices.SortFunc(out.Bindings, func(a, b Binding) int {
		return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Binding, b.Binding), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Size, b.Size))
	})
	slices.SortFunc(out.SpecConstants, func(a, b SpecConstant) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(out.VertexInputs, func(a, b VertexInput) int {
		return cmp.Or(cmp.Compare(a.Location, b.Location), cmp.Compare(a.Name, b.Name))
	})
	return out, r.err
}

func (r *Reflector) fail(id ID, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{r.m.Offset(id), fmt.Sprintf(format, args...)}
	}
}

// used returns the functions and declarations that roots reach, debug info aside.
func (r *Reflector) used(roots []ID) []ID {
	m := r.m
	globals := m.Span(SectionGlobals)
	seen := map[ID]bool{}
	var list []ID
	add := func(id ID) {
		if offset := m.Offset(id); offset >= globals.Start && (offset < globals.End || m.At(offset).Op() == OpFunction) && !seen[id] {
			seen[id] = true
			list = append(list, id)
		}
	}
	for _, id := range roots {
		add(id)
	}
	for next := 0; next < len(list); next++ {
		start := m.Offset(list[next])
		for offset, in := range m.In(Span{start, len(m.words)}) {
			if !in.Op().IsExtInst() || !m.IsDebugSet(in[3]) {
				for i, word := range in {
					if m.isID[offset+i] {
						add(word)
					}
				}
			}
			if start < globals.End || in.Op() == OpFunctionEnd {
				break
			}
		}
	}
	return list
}

// workgroupSize fills in size, and returns the constants that set it.
func (r *Reflector) workgroupSize(function ID, size *[3]uint32) (constants []ID) {
	for _, in := range r.annotations[whole(function)] {
		if in.Op() == OpExecutionMode && ExecutionMode(in[2]) == ExecutionModeLocalSize {
			copy(size[:], in[3:])
		} else if in.Op() == OpExecutionModeId && ExecutionMode(in[2]) == ExecutionModeLocalSizeId {
			constants = in[3:]
		}
	}
	if builtIn := r.m.Def(r.sizeBuiltIn); len(builtIn) == 6 {
		constants = builtIn[3:]
	}
	for i, id := range constants {
		size[i] = uint32(r.value(id))
	}
	return constants
}

func (r *Reflector) variable(in Inst, out *Reflection) {
	id, class, pointee := in[2], StorageClass(in[3]), r.m.Def(in[1]).Word(3)
	name := r.name(whole(id))
	switch class {
	case StorageClassPushConstant:
		out.PushConstants = &PushConstants{Name: name, Block: r.block(pointee)}
		if members := out.PushConstants.Members; len(members) > 0 {
			out.PushConstants.Offset = slices.MinFunc(members, func(a, b Member) int { return cmp.Compare(a.Offset, b.Offset) }).Offset
		}
	case StorageClassInput:
		if location, ok := r.decoration(whole(id), DecorationLocation); ok && out.Stage == Vertex {
			r.vertexInputs(name, pointee, &location, &out.VertexInputs, 0)
		}
	case StorageClassUniform, StorageClassUniformConstant, StorageClassStorageBuffer:
		binding, ok := r.decoration(whole(id), DecorationBinding)
		if !ok {
			return // a descriptor heap
		}
		b := Binding{Binding: binding, Count: 1, Name: name}
		b.Set, _ = r.decoration(whole(id), DecorationDescriptorSet)
		element, lengths := r.arrayElement(pointee)
		for _, length := range lengths {
			b.Count *= length
		}
		b.Type = r.descriptorType(class, element)
		if b.Type == UniformBuffer || b.Type == StorageBuffer {
			b.Block = r.block(element)
		}
		out.Bindings = append(out.Bindings, b)
	}
}

func (r *Reflector) descriptorType(class StorageClass, id ID) DescriptorType {
	t := r.m.Def(id)
	switch t.Op() {
	case OpTypeStruct:
		if _, old := r.decoration(whole(id), DecorationBufferBlock); old || class == StorageClassStorageBuffer {
			return StorageBuffer
		}
		return UniformBuffer
	case OpTypeSampler:
		return Sampler
	case OpTypeSampledImage:
		if Dim(r.m.Def(t[2]).Word(3)) == DimBuffer {
			return UniformTexelBuffer
		}
		return CombinedImageSampler
	case OpTypeImage:
		switch dim, storage := Dim(t[3]), t[7] == 2; {
		case dim == DimSubpassData:
			return InputAttachment
		case dim == DimBuffer && storage:
			return StorageTexelBuffer
		case dim == DimBuffer:
			return UniformTexelBuffer
		case storage:
			return StorageImage
		}
		return SampledImage
	case OpTypeAccelerationStructureKHR:
		return AccelerationStructure
	case OpTypeTensorARM:
		return Tensor
	}
	r.fail(id, "no descriptor type matches %v", t.Op())
	return 0
}

func (r *Reflector) name(t target) string {
	for _, in := range r.annotations[t] {
		if op := in.Op(); op == OpName || op == OpMemberName {
			name, _ := in.Text(2 + int(op-OpName))
			return name
		}
	}
	return ""
}

// decoration returns the first parameter of a decoration, if t has it.
func (r *Reflector) decoration(t target, d Decoration) (uint32, bool) {
	for _, in := range r.annotations[t] {
		if in.Op() == OpDecorate && Decoration(in[2]) == d {
			return in.Word(3), true
		}
		if in.Op() == OpMemberDecorate && Decoration(in[3]) == d {
			return in.Word(4), true
		}
	}
	return 0, false
}
