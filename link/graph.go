package link

import (
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// graph cuts a module into nodes: the pieces that are kept, dropped or shared
// whole. A node is a declaration or a function, with the names and decorations
// of every id that it defines. Nodes that use each other in a circle, such as a
// list node and the pointer to it, form one group.
//
// The lists of all nodes lie end to end in shared slices. Each node holds where
// its own begin, and a last, empty node closes them.
type graph struct {
	nodes       []node
	owner       []int32    // by id, the node that defines it
	ids         []spirv.ID // the ids that nodes define
	annotations []uint32   // offsets of names and decorations
	edges       []int32    // the nodes that nodes use
	members     []int32    // nodes by group, each group after those that it uses
	groups      []int32    // where each group begins in members
	sources     []int32    // the nodes of kindSource
	looseDebug  []int32    // debug instructions that nothing refers to
	byLocation  bool       // some instruction finds ray data by its Location
}

type node struct {
	start, end                          uint32
	firstID, firstAnnotation, firstEdge uint32
	group                               int32
	kind                                kind
	forward                             bool // a pointer type that was declared forward
	used                                bool // by another node
}

type kind uint8

const (
	kindImport     kind = iota
	kindString          // OpString
	kindSource          // OpSource and its like, which define no id
	kindProcessed       // OpModuleProcessed
	kindUniqueType      // a type that a module may declare only once
	kindConstant
	kindDeclaration // any other type, or a specialization constant
	kindVariable
	kindDebug     // an extended instruction among the declarations
	kindLateDebug // an extended instruction among the functions
	kindFunction
	kindCount
)

// namesCount reports whether two nodes that differ in their names stay apart.
func (k kind) namesCount() bool { return k > kindConstant }

func (g *graph) idsOf(n int32) []spirv.ID { return g.ids[g.nodes[n].firstID:g.nodes[n+1].firstID] }
func (g *graph) edgesOf(n int32) []int32 {
	return g.edges[g.nodes[n].firstEdge:g.nodes[n+1].firstEdge]
}
func (g *graph) annotationsOf(n int32) []uint32 {
	return g.annotations[g.nodes[n].firstAnnotation:g.nodes[n+1].firstAnnotation]
}
func (g *graph) membersOf(group int32) []int32 { return g.members[g.groups[group]:g.groups[group+1]] }
func (g *graph) span(n int32) spirv.Span {
	return spirv.Span{Start: int(g.nodes[n].start), End: int(g.nodes[n].end)}
}

// isLocal reports whether id is defined inside a function.
func (g *graph) isLocal(id spirv.ID) bool {
	n := &g.nodes[g.owner[id]]
	return n.kind == kindFunction && g.ids[n.firstID] != id
}

func kindOf(op spirv.Op) kind {
	switch op {
	case spirv.OpExtInstImport:
		return kindImport
	case spirv.OpString:
		return kindString
	case spirv.OpSource, spirv.OpSourceExtension:
		return kindSource
	case spirv.OpModuleProcessed:
		return kindProcessed
	case spirv.OpVariable, spirv.OpUntypedVariableKHR:
		return kindVariable
	case spirv.OpExtInst, spirv.OpExtInstWithForwardRefsKHR:
		return kindDebug
	case spirv.OpFunction:
		return kindFunction
	case spirv.OpConstant, spirv.OpConstantTrue, spirv.OpConstantFalse, spirv.OpConstantComposite, spirv.OpConstantNull:
		return kindConstant
	case spirv.OpTypeStruct, spirv.OpTypeArray, spirv.OpTypeRuntimeArray, spirv.OpTypePointer,
		spirv.OpTypeUntypedPointerKHR, spirv.OpTypeNodePayloadArrayAMDX:
		return kindDeclaration
	}
	if op.IsType() {
		return kindUniqueType
	}
	return kindDeclaration
}

// continues reports whether in is the rest of an instruction that was too long for one.
func continues(m *spirv.Module, in spirv.Inst) bool {
	const debugSourceContinued = 102
	switch in.Op() {
	case spirv.OpSourceContinued, spirv.OpTypeStructContinuedINTEL, spirv.OpConstantCompositeContinuedINTEL, spirv.OpSpecConstantCompositeContinuedINTEL:
		return true
	case spirv.OpExtInst:
		return in[4] == debugSourceContinued && strings.HasPrefix(m.SetName(in[3]), "NonSemantic.Shader.DebugInfo")
	}
	return false
}

func (u *Unit) findNodes() error {
	m := u.module
	functions := m.Span(spirv.SectionFunctions).Start
	u.owner = make([]int32, m.Bound())
	u.ids = make([]spirv.ID, 0, m.Bound())
	u.nodes = make([]node, 0, (functions-m.Span(spirv.SectionGlobals).Start)/4+16)
	var forward []spirv.ID
	inFunction, line := false, 0
	for _, section := range []spirv.Section{spirv.SectionImports, spirv.SectionSources, spirv.SectionProcessed, spirv.SectionGlobals, spirv.SectionFunctions} {
		for offset, in := range m.Section(section) {
			op, last, start := in.Op(), len(u.nodes)-1, offset
			switch {
			case inFunction:
				inFunction = op != spirv.OpFunctionEnd
				u.byLocation = u.byLocation || rayDataOperand(op) != 0
			case op == spirv.OpLine:
				line = offset
				continue
			case op == spirv.OpTypeForwardPointer: // written again where the output needs one
				forward = append(forward, in[1])
				continue
			case op == spirv.OpNoLine, isOriginRecord(in):
				continue
			case continues(m, in):
				if last < 0 || u.nodes[last].end != uint32(offset) {
					return m.Errorf(offset, "there is nothing before it to continue")
				}
			default:
				k := kindOf(op)
				// Types and constants are shared between files, so they keep no line.
				if line != 0 && line+len(m.At(line)) == offset && (k == kindVariable || k == kindFunction) {
					start = line
				}
				if k == kindDebug && offset >= functions {
					k = kindLateDebug
				}
				last++
				if k == kindSource || k == kindProcessed {
					u.sources = append(u.sources, int32(last))
				}
				inFunction = k == kindFunction
				u.nodes = append(u.nodes, node{start: uint32(start), firstID: uint32(len(u.ids)), kind: k})
			}
			u.nodes[last].end = uint32(offset + len(in))
			if id := in.Result(); id != 0 {
				u.owner[id] = int32(last)
				u.ids = append(u.ids, id)
			}
		}
	}
	u.nodes = append(u.nodes, node{firstID: uint32(len(u.ids))})
	for _, id := range forward {
		u.nodes[u.owner[id]].forward = true
	}
	return nil
}

// attachAnnotations sorts names and decorations by node, keeping their order.
func (u *Unit) attachAnnotations() error {
	m := u.module
	offsets := make([]uint32, 0, 64)
	for _, section := range []spirv.Section{spirv.SectionNames, spirv.SectionAnnotations} {
		for offset, in := range m.Section(section) {
			if m.IsWorkgroupSize(in) {
				// It is about entry points rather than about the constant.
				if u.size.decoration != 0 && m.At(u.size.decoration)[1] != in[1] {
					return m.Errorf(offset, "a second WorkgroupSize built-in leaves the size of each entry point undefined; link the original modules")
				}
				u.size.decoration = offset
				continue
			}
			offsets = append(offsets, uint32(offset))
			u.nodes[u.owner[in[1]]].firstAnnotation++
		}
	}
	total := uint32(0)
	for n := range u.nodes {
		total += u.nodes[n].firstAnnotation
		u.nodes[n].firstAnnotation = total
	}
	u.annotations = make([]uint32, total)
	for _, offset := range slices.Backward(offsets) {
		n := &u.nodes[u.owner[m.Words()[offset+1]]]
		n.firstAnnotation--
		u.annotations[n.firstAnnotation] = offset
	}
	return nil
}

func (u *Unit) findEdges() error {
	m := u.module
	words, isID := m.Words(), m.IsID()
	count := int32(len(u.nodes) - 1)
	u.edges = make([]int32, 0, 3*count)
	lastUser := make([]int32, count) // one more than its index, to list each edge once
	link := func(n, to int32) {
		if lastUser[to] != n+1 {
			lastUser[to] = n + 1
			u.nodes[to].used = true
			u.edges = append(u.edges, to)
		}
	}
	scan := func(n int32, start, end int) error {
		for at := start; at < end; at++ {
			if !isID[at] || u.owner[words[at]] == n {
				continue
			}
			if u.isLocal(words[at]) {
				return &spirv.Error{Offset: at, Message: "an id is used outside the function that defines it"}
			}
			link(n, u.owner[words[at]])
		}
		return nil
	}
	var rayData map[uint32][]spirv.ID
	if u.byLocation {
		rayData = rayDataByLocation(m)
	}
	for n := range count {
		span := u.span(n)
		u.nodes[n].firstEdge = uint32(len(u.edges))
		if err := scan(n, span.Start, span.End); err != nil {
			return err
		}
		for _, offset := range u.annotationsOf(n) {
			if err := scan(n, int(offset)+3, int(offset+words[offset]>>16)); err != nil {
				return err
			}
		}
		if u.byLocation {
			for offset, in := range m.In(span) {
				if operand := rayDataOperand(in.Op()); operand != 0 {
					location := m.Def(in[operand])
					if location.Op() != spirv.OpConstant {
						return m.Errorf(offset, "the location of its ray data is not a plain constant")
					}
					for _, id := range rayData[location[3]] {
						link(n, u.owner[id])
					}
				}
			}
		}
	}
	u.nodes[count].firstEdge = uint32(len(u.edges))
	for n, node := range u.nodes {
		if (node.kind == kindDebug || node.kind == kindLateDebug) && !node.used {
			u.looseDebug = append(u.looseDebug, int32(n))
		}
	}
	return nil
}

// findGroups is Tarjan's algorithm for strongly connected components.
func (u *Unit) findGroups() {
	count := int32(len(u.nodes) - 1)
	const finished = 1 << 30
	u.members = make([]int32, 0, count)
	u.groups = make([]int32, 1, count+1)
	low := make([]int32, count)
	var open []int32
	var visit func(n int32)
	visit = func(n int32) {
		open = append(open, n)
		depth := int32(len(open))
		low[n] = depth
		for _, to := range u.edgesOf(n) {
			if low[to] == 0 {
				visit(to)
			}
			low[n] = min(low[n], low[to])
		}
		if low[n] < depth {
			return
		}
		group := open[depth-1:]
		slices.Sort(group) // the module's own order is one that is valid
		for _, member := range group {
			low[member] = finished
			u.nodes[member].group = int32(len(u.groups) - 1)
		}
		u.members = append(u.members, group...)
		u.groups = append(u.groups, int32(len(u.members)))
		open = open[:depth-1]
	}
	for n := range count {
		if low[n] == 0 {
			visit(n)
		}
	}
}
