// Package stages checks that the bindings of an entry point can work, and that the
// stages of a pipeline fit each other. It also merges their layouts for the host.
package stages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// leastBindless is the shortest array with a size that counts as a view of a descriptor heap.
const leastBindless = 8

// CheckBindings finds variables of one entry point that share a binding, though no descriptor could serve them all.
// That is an error, or a warning if instructions touch only variables that agree.
func CheckBindings(job *compile.Job, r *spirv.Reflection) diag.List {
	var found diag.List
	for i := range r.Bindings {
		b := &r.Bindings[i]
		if b.Type != spirv.Mutable || canShare(b.Aliases) {
			continue
		}
		var touched []spirv.View
		var names []string
		for j, view := range b.Aliases {
			names = append(names, spellView(view))
			if r.Touched[i][j] {
				touched = append(touched, view)
			}
		}
		d := diag.Errorf(diag.Place{File: job.Source}, "%s share set %d, binding %d, and one descriptor cannot serve them all", and(names), b.Set, b.Binding)
		d.Hint = collisionFix(job, r, b)
		if canShare(touched) {
			d.Severity = diag.Warning
		}
		found = append(found, d)
	}
	return found
}

// canShare reports whether views are aliases that Vulkan allows, or the bindless arrays of a mutable descriptor.
func canShare(views []spirv.View) bool {
	if len(views) == 0 {
		return true
	}
	if t, _ := spirv.Serving(views); t != spirv.Mutable {
		return true
	}
	size := uint32(0)
	for _, v := range views {
		size = cmp.Or(size, v.Count)
		if v.Count != 0 && (v.Count != size || size < leastBindless) {
			return false
		}
	}
	return true
}

// registerClass gives the letter of the HLSL register that a variable takes.
func registerClass(v spirv.View) byte {
	switch v.Type {
	case spirv.Sampler:
		return 's'
	case spirv.UniformBuffer:
		return 'b'
	case spirv.StorageImage, spirv.StorageTexelBuffer:
		return 'u'
	case spirv.StorageBuffer:
		if !v.ReadOnly {
			return 'u'
		}
	}
	return 't'
}

func collisionFix(job *compile.Job, r *spirv.Reflection, b *spirv.Binding) string {
	first := registerClass(b.Aliases[0])
	oneClass := !slices.ContainsFunc(b.Aliases, func(v spirv.View) bool { return registerClass(v) != first })
	if job.Language == compile.GLSL || oneClass {
		return "give each a binding of its own"
	}
	// No register is higher than its binding, so ranges wider than the highest binding cannot overlap.
	step := uint64(128)
	for _, other := range r.Bindings {
		for step <= uint64(other.Binding) {
			step *= 2
		}
	}
	shift := fmt.Sprintf("shift = { t = 0, s = %d, b = %d, u = %d }", step, 2*step, 3*step)
	if slices.ContainsFunc(job.Shifts, func(s compile.Shift) bool { return s.By != 0 }) {
		return "the shifts leave too little room between the register classes; set " + shift + " in the manifest, or change a [[vk::binding]]"
	}
	return "Vulkan has one range of bindings for t, s, b and u registers; add " + shift + " to the manifest, or give each its own [[vk::binding]]"
}

// spellView gives the name and the kind of a variable.
func spellView(v spirv.View) string {
	kind := strings.ReplaceAll(v.Type.String(), "_", " ")
	if v.Count != 1 {
		kind += spirv.ArraySuffix([]uint32{v.Count})
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(v.Name, v.TypeName, "a variable"), kind)
}

// and joins two or more items as a sentence does.
func and(items []string) string {
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
