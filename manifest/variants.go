package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
)

// macro is the value of a macro in each variant of a recipe.
type macro struct {
	name   string
	axis   int     // the one that it varies with, or fixed
	values []Value // by the choice on that axis, or just one
}

const fixed = -1

// rowsKey stands, in an exclusion, for the name of the row.
const rowsKey = "variants"

func (d *Document) axesOf(s *settings, entry Key) (axes []Axis) {
	inRows := map[string]bool{}
	if len(s.rows) > 0 {
		var rows Axis
		for _, name := range slices.Sorted(maps.Keys(s.rows)) {
			var defines []compile.Define
			for _, macro := range slices.Sorted(maps.Keys(s.rows[name])) {
				inRows[macro] = true
				if s.permute[macro] != nil {
					d.conflict(s.where("variants", entry), s.where("permute", entry), "take it out of one of them", "%s is set by the variant %q, and also permuted", macro, name)
				}
				if value := s.rows[name][macro]; value.isDefined() {
					defines = append(defines, compile.Define{Name: macro, Value: value.Text})
				}
			}
			rows.Values, rows.Rows = append(rows.Values, Value{Text: name}), append(rows.Rows, defines)
		}
		axes = append(axes, rows)
	}
	for _, macro := range slices.Sorted(maps.Keys(s.permute)) {
		axes = append(axes, Axis{Macro: macro, Values: s.permute[macro]})
	}
	for _, define := range d.overrides.Defines {
		if s.permute[define.Name] != nil {
			d.fail(s.where("permute", entry), "leave the -D out", "-D cannot set %s, which is permuted here", define.Name)
		} else if inRows[define.Name] {
			d.fail(s.where("variants", entry), "leave the -D out", "-D cannot set %s, which variants sets here", define.Name)
		}
	}
	return axes
}

func (d *Document) macrosOf(s *settings, axes []Axis) []macro {
	byName := map[string]macro{}
	for name, value := range s.defines {
		byName[name] = macro{name, fixed, []Value{value}}
	}
	for _, define := range d.overrides.Defines {
		byName[define.Name] = macro{define.Name, fixed, []Value{{Text: define.Value}}}
	}
	for i, axis := range axes {
		if !axis.IsRows() {
			byName[axis.Macro] = macro{axis.Macro, i, axis.Values}
			continue
		}
		for row, label := range axis.Values {
			for name, value := range s.rows[label.Text] {
				m, known := byName[name]
				if !known {
					m = macro{name, fixed, []Value{undefined}}
				}
				if m.axis == fixed { // rows that do not set it keep what defines says
					m = macro{name, i, slices.Repeat(m.values, len(axis.Values))}
				}
				m.values[row], byName[name] = value, m
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b macro) int { return strings.Compare(a.name, b.name) })
}

// exclusion matches the variants in which each of its macros has one of its values.
type exclusion struct {
	key     Key
	values  map[string][]Value
	matched bool // by a variant of some recipe
}

// region is the variants of a recipe that an exclusion matches: for each axis, which of its choices are in it.
type region [][]bool

func (r region) has(choice []int) bool {
	for axis, chosen := range choice {
		if !r[axis][chosen] {
			return false
		}
	}
	return true
}

func regionsOf(exclusions []*exclusion, macros []macro, axes []Axis) (regions []region) {
	for _, x := range exclusions {
		if r, ok := x.region(macros, axes); ok {
			regions, x.matched = append(regions, r), true
		}
	}
	return regions
}

func (x *exclusion) region(macros []macro, axes []Axis) (r region, nonEmpty bool) {
	for _, axis := range axes {
		r = append(r, slices.Repeat([]bool{true}, len(axis.Values)))
	}
	for name, listed := range x.values {
		at, found := slices.BinarySearchFunc(macros, name, func(m macro, name string) int { return strings.Compare(m.name, name) })
		var m macro
		switch {
		case found:
			m = macros[at]
		case name == rowsKey && len(axes) > 0 && axes[0].IsRows():
			m = macro{values: axes[0].Values}
		default:
			return nil, false
		}
		in := []bool{true}
		if m.axis != fixed {
			in = r[m.axis]
		}
		for i, value := range m.values {
			in[i] = in[i] && slices.ContainsFunc(listed, func(v Value) bool { return v.Text == value.Text })
		}
		if !slices.Contains(in, true) {
			return nil, false
		}
	}
	return r, true
}

// variant is one combination of a recipe's choices.
type variant struct {
	suffix string // what it adds to its family's name
	choice []int
	forms  []variantForm // those that do not exclude it
}

type variantForm struct {
	*form
	defines []compile.Define
}

// variants lists the combinations that some format has, by suffix.
func (r *recipe) variants() []variant {
	suffixes := make([][]string, len(r.axes))
	for i, axis := range r.axes {
		for _, value := range axis.Values {
			suffixes[i] = append(suffixes[i], axis.suffix(value))
		}
	}
	list := make([]variant, 0, r.count)
	var choices slab[int]
	var forms slab[variantForm]
	var defines slab[compile.Define]
	var suffix []byte
	for choice, more := make([]int, len(r.axes)), true; more; more = advance(choice, r.axes) {
		for i := range r.forms {
			if f := &r.forms[i]; !f.excludes(choice) {
				f.addDefines(&defines, choice)
				forms.add(variantForm{f, defines.cut()})
			}
		}
		v := variant{forms: forms.cut()}
		if len(v.forms) == 0 {
			continue
		}
		suffix = suffix[:0]
		for i, chosen := range choice {
			suffix = append(suffix, suffixes[i][chosen]...)
			choices.add(chosen)
		}
		v.suffix, v.choice = string(suffix), choices.cut()
		list = append(list, v)
	}
	slices.SortFunc(list, func(a, b variant) int { return strings.Compare(a.suffix, b.suffix) })
	return list
}

func (a Axis) suffix(value Value) string {
	switch {
	case !a.IsRows():
		return "_" + a.Macro + "_" + value.Label()
	case value.Text == "":
		return ""
	}
	return "_" + value.Text
}

// advance counts like an odometer, and reports false after the last combination.
func advance(choice []int, axes []Axis) bool {
	for i := len(choice) - 1; i >= 0; i-- {
		if choice[i]++; choice[i] < len(axes[i].Values) {
			return true
		}
		choice[i] = 0
	}
	return false
}

func (f *form) excludes(choice []int) bool {
	return slices.ContainsFunc(f.excluded, func(r region) bool { return r.has(choice) })
}

func (f *form) addDefines(to *slab[compile.Define], choice []int) {
	for _, m := range f.macros {
		value := m.values[0]
		if m.axis != fixed {
			value = m.values[choice[m.axis]]
		}
		if value.isDefined() {
			to.add(compile.Define{Name: m.name, Value: value.Text})
		}
	}
}

// slab makes many short slices out of few allocations.
type slab[T any] struct {
	open  []T // the slice being made, with the free space behind it
	block int
}

func (s *slab[T]) add(item T) {
	if len(s.open) == cap(s.open) {
		s.block = min(2*s.block+8, 4096)
		s.open = slices.Grow(s.open, s.block)
	}
	s.open = append(s.open, item)
}

// cut returns what was added since the last cut.
func (s *slab[T]) cut() []T {
	done := slices.Clip(s.open)
	s.open = s.open[len(s.open):]
	return done
}
