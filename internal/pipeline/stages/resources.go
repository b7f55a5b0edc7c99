package stages

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/spirv"
)

func findBinding(r *spirv.Reflection, set, binding uint32) (at int, found bool) {
	return slices.BinarySearchFunc(r.Bindings, 0, func(b spirv.Binding, _ int) int {
		return cmp.Or(cmp.Compare(b.Set, set), cmp.Compare(b.Binding, binding))
	})
}

func spellBinding(b *spirv.Binding) string {
	return fmt.Sprintf("set %d, binding %d", b.Set, b.Binding)
}

// compareBindings checks that one descriptor can serve both stages on each binding that they share.
func compareBindings(a, b side) (found []finding) {
	for i := range a.reflection.Bindings {
		x := &a.reflection.Bindings[i]
		j, shared := findBinding(b.reflection, x.Set, x.Binding)
		if !shared {
			continue
		}
		y := &b.reflection.Bindings[j]
		xs, ys := touchedViews(a.reflection, i), touchedViews(b.reflection, j)
		f, differ := compareTypes(a, b, x, y)
		switch {
		case !differ:
			found = append(found, compareViews(a, b, spellBinding(x), xs, ys)...)
		case canShare(slices.Concat(xs, ys)):
			found = append(found, f.asWarning())
		default:
			found = append(found, f)
		}
	}
	return found
}

// compareTypes finds descriptor types that cannot share a binding.
func compareTypes(a, b side, x, y *spirv.Binding) (_ finding, differ bool) {
	views := slices.Concat(x.Views(), y.Views())
	if canShare(views) || !canShare(x.Views()) || !canShare(y.Views()) { // CheckBindings looks within one stage
		return finding{}, false
	}
	hint := ownBinding
	if a.language != compile.GLSL && b.language != compile.GLSL && !oneRegisterClass(views) {
		hint += "; for registers of different classes, set " + separatingShift(a.reflection,
			b.reflection) + " in the manifest" +
			combinedShift(a.reflection, b.reflection)
	}
	return errorf("%s is %s in %s, but %s in %s",
		spellBinding(x), spellViews(x.Views()), a.Name, spellViews(y.Views()), b.Name).withHint(hint), true
}

// compareViews checks what two stages expect of one descriptor. Vulkan allows any difference, so only those
// count that cannot be meant. A stage that has several variables on the binding means them to differ, and so
// may stages that index an array, since each may take other elements. There, only equal names are compared.
func compareViews(a, b side, place string, xs, ys []spirv.View) (found []finding) {
	for i := range xs {
		for j := range ys {
			x, y := &xs[i], &ys[j]
			isArray := x.Count != 1 || y.Count != 1
			switch {
			case (isArray || len(xs)+len(ys) > 2) && !sameDeclaration(x, y):
			case x.Members != nil && y.Members != nil:
				found = append(found, compareBuffers(a, b, place, x, y)...)
			case x.Image != nil && y.Image != nil && !isArray:
				found = append(found, compareImages(a, b, place, x, y)...)
			}
		}
	}
	return found
}

// sameDeclaration reports whether two variables have the same name, and types of the same names.
func sameDeclaration(x, y *spirv.View) bool {
	return x.Name == y.Name && sameType(x, y)
}

func sameType(x, y *spirv.View) bool {
	return x.TypeName == y.TypeName && elementName(x) == elementName(y)
}

// elementName gives the name of the struct that is all that a buffer holds, or "".
func elementName(v *spirv.View) string {
	if len(v.Members) == 1 && v.Members[0].IsStruct() {
		return v.Members[0].Type
	}
	return ""
}

// sameMatrixTerms reports whether two stages mean the same by a matrix's order. HLSL's rows are GLSL's columns.
func sameMatrixTerms(a, b side) bool {
	return (a.language == compile.GLSL) == (b.language == compile.GLSL)
}

// withoutWrapper looks into a buffer that holds nothing but a struct, whose variable each stage may name as it likes.
func withoutWrapper(v *spirv.View) *spirv.View {
	inner := *v
	for len(inner.Members) == 1 {
		m := inner.Members[0].Unwrapped()
		if m.Members == nil || m.Array != nil || m.Offset != 0 {
			break
		}
		inner.Members = m.Members
	}
	return &inner
}

func compareBuffers(a, b side, place string, x, y *spirv.View) []finding {
	x, y = withoutWrapper(x), withoutWrapper(y)
	xs, ys := leaves(nil, x.Members, 0, ""), leaves(nil, y.Members, 0, "")
	sameName := x.Name != "" && x.Name == y.Name
	if sameName && (isRaw(x) || isRaw(y)) {
		return nil
	}
	// Buffers that have no member's name in common are two buffers, unless they take separate bytes.
	paths := map[string]bool{}
	for _, l := range xs {
		paths[l.path] = true
	}
	if !slices.ContainsFunc(ys, func(l leaf) bool { return paths[l.path] && (l.Name != "" || sameName) }) {
		f := errorf("%s is %s in %s, but the unrelated %s in %s",
			place, spellBuffer(x), a.Name, spellBuffer(y), b.Name).
			withHint(ownBinding + ", or if they are one buffer, " + declareOnce)
		differing, _ := overlapping(xs, ys, func(p, q *leaf) bool { return !sameBytes(p, q) })
		shared, _ := overlapping(xs, ys, func(_, _ *leaf) bool { return true })
		isRenamed := sameName || x.TypeName == y.TypeName || x.Type == spirv.StorageBuffer
		switch {
		case differing != nil, shared != nil && !isRenamed:
			return []finding{f}
		case shared != nil && !sameName && (x.TypeName != y.TypeName || x.Name != ""):
			return []finding{f.asWarning()}
		}
		return nil
	}
	if p, q, moved := movedMember(x.Members, y.Members, "", 0, sameMatrixTerms(a, b)); moved {
		return []finding{errorf("the buffer at %s has %v in %s, but %v in %s", place, &p, a.Name, &q, b.Name).
			withHint(memberFix(&p, &q, "declare the buffer once, in a header that both stages include"))}
	}
	// Some members are alike. Others may be spare bytes for one stage, unless the buffers have other names too.
	if p, q := overlapping(xs, ys, differInAll); p != nil && !sameName && x.TypeName != y.TypeName {
		return []finding{errorf("the buffer at %s has %v in %s, but %v in %s", place, p, a.Name, q, b.Name).
			withHint(ownBinding + ", or if they are one buffer, " + declareOnce).asWarning()}
	}
	return slices.Concat(comparePointees(a, b, xs, ys), compareOrders(a, b, "the buffer at "+place, xs, ys))
}

func differInAll(x, y *leaf) bool { return x.path != y.path && !sameBytes(x, y) }

// comparePointees checks what two stages find behind one pointer, and behind the pointers there.
func comparePointees(a, b side, xs, ys []leaf) (found []finding) {
	seen := distinct.Set[string]{}
	var visit func(xs, ys []leaf)
	visit = func(xs, ys []leaf) {
		for x, y := range overlaps(xs, ys) {
			if x.PointsTo == "" || x.PointsTo != y.PointsTo || x.path != y.path || !seen.Add(x.PointsTo) {
				continue
			}
			ours, theirs := pointeeMembers(a, x.PointsTo), pointeeMembers(b, x.PointsTo)
			if p, q, moved := movedMember(ours, theirs, "", 0, sameMatrixTerms(a, b)); moved {
				f := errorf("what %s points to has %v in %s, but %v in %s", x.path, &p, a.Name, &q, b.Name)
				found = append(found, f.withHint(memberFix(&p, &q, declareOnce)))
			}
			visit(leaves(nil, ours, 0, ""), leaves(nil, theirs, 0, ""))
		}
	}
	visit(xs, ys)
	return found
}

// pointeeMembers gives nil unless the stage has just one struct of that name.
func pointeeMembers(s side, name string) []spirv.Member {
	isOther := func(p spirv.Pointee) bool { return p.TypeName != name }
	list := slices.DeleteFunc(slices.Clone(s.reflection.Pointees), isOther)
	if len(list) == 0 || !reflect.DeepEqual(list[0].Block, list[len(list)-1].Block) {
		return nil
	}
	return list[0].Members
}

// compareOrders finds a matrix that is row-major in only one of a GLSL and an HLSL source.
// It is a warning, because one of them may multiply from the other side.
func compareOrders(a, b side, what string, xs, ys []leaf) []finding {
	x, _ := overlapping(xs, ys, func(x, y *leaf) bool {
		return x.Shape.Columns > 1 && x.path == y.path && x.RowMajor == y.RowMajor
	})
	if x == nil || sameMatrixTerms(a, b) {
		return nil
	}
	if x.RowMajor != (a.language == compile.GLSL) {
		a, b = b, a
	}
	return []finding{
		errorf("in %s, the matrix %s is row-major in %s, but column-major in %s", what, x.path, a.Name, b.Name).
			withHint(sameOrder).asWarning(),
	}
}

const sameOrder = "give both the same order: look for row_major, #pragma pack_matrix and the setting matrix"

func memberFix(x, y *leaf, otherwise string) string {
	if x.Shape.Columns > 1 && x.Shape == y.Shape && x.RowMajor != y.RowMajor {
		return sameOrder
	}
	return otherwise
}

// isRaw reports whether a buffer is an array of words, as a ByteAddressBuffer is.
func isRaw(v *spirv.View) bool {
	return len(v.Members) == 1 && v.Members[0].Type == "u32" && slices.Equal(v.Members[0].Array, []uint32{0})
}

func spellBuffer(v *spirv.View) string {
	first := leaf{v.Members[0].Unwrapped(), v.Members[0].Name}
	return fmt.Sprintf("%s, with %v,", cmp.Or(v.Name, v.TypeName, "a buffer"), &first)
}

func compareImages(a, b side, place string, x, y *spirv.View) []finding {
	p, q := x.Image, y.Image
	f := errorf("%s is %s (%s) in %s, but %s (%s) in %s",
		place, x.Name, spellImage(p), a.Name, y.Name, spellImage(q), b.Name).
		withHint(ownBinding)
	switch {
	case p.Dim != q.Dim || p.Arrayed != q.Arrayed || p.Multisampled != q.Multisampled ||
		p.SampledType[0] != q.SampledType[0]:
		return []finding{f}
	case p.SampledType != q.SampledType: // only the width of the numbers differs
		return []finding{f.asWarning()}
	case p.Format != q.Format && p.Format != 0 && q.Format != 0:
		return []finding{
			errorf("%s has the VkFormat %d in %s, but %d in %s", place, p.Format, a.Name, q.Format, b.Name).
				withHint("declare the image with one format"),
		}
	}
	return nil
}

func spellImage(image *spirv.Image) string {
	text := image.Dim
	if image.Multisampled {
		text += " multisampled"
	}
	if image.Arrayed {
		text += " array"
	}
	return text + " of " + string(image.SampledType)
}

// comparePushConstants checks that the stages mean the same by each byte that they share.
func comparePushConstants(a, b side) []finding {
	if a.reflection.PushConstants == nil || b.reflection.PushConstants == nil {
		return nil
	}
	xs := leaves(nil, a.reflection.PushConstants.Members, 0, "")
	ys := leaves(nil, b.reflection.PushConstants.Members, 0, "")
	// One member out of place moves all that follow, so the first says it all.
	x, y := overlapping(xs, ys, func(x, y *leaf) bool {
		moved := x.Name != y.Name && (declares(ys, x.path) || declares(xs, y.path))
		return moved || sameMatrixTerms(a, b) && x.RowMajor != y.RowMajor || !sameBytes(x, y)
	})
	const sameMembers = "all stages share the same bytes: declare the same members in both, " +
		"or move one stage's members with layout(offset = N) or [[vk::offset(N)]]"
	if x == nil {
		found := slices.Concat(comparePointees(a, b, xs, ys), compareOrders(a, b, "the push constants", xs, ys))
		x, y = overlapping(xs, ys, func(x, y *leaf) bool { return x.Name != "" && y.Name != "" })
		hasNamesake := slices.ContainsFunc(xs, func(x leaf) bool {
			return slices.ContainsFunc(ys, func(y leaf) bool { return x.Name == y.Name })
		})
		if x != nil && !hasNamesake {
			f := errorf("the push constants have %v in %s, but the unrelated %v in %s", x, a.Name, y, b.Name)
			found = append(found, f.withHint(sameMembers).asWarning())
		}
		return found
	}
	return []finding{errorf("the push constants have %v in %s, but %v in %s", x, a.Name, y, b.Name).
		withHint(memberFix(x, y, sameMembers))}
}
