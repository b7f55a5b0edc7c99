package stages

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/naming"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Set is a descriptor set layout that serves every variant of several pipelines.
type Set struct {
	*manifest.Set
	Bindings []Binding         // by number
	Declared []spirv.Binding   // for each of Bindings, the variables of all its users
	Numbers  map[string]uint32 // the binding of each variable, by its name
}

// ShareSets makes the declared sets whose pipelines are all at hand, checks their users, and adds them to those.
func ShareSets(declared []manifest.Set, pipelines []*Pipeline) (problems diag.List) {
	for i := range declared {
		users := slices.DeleteFunc(slices.Clone(pipelines), func(p *Pipeline) bool {
			return !slices.Contains(declared[i].Pipelines, p.Name)
		})
		if len(users) < len(declared[i].Pipelines) {
			continue
		}
		b := setBuilder{
			Set:       &Set{Set: &declared[i], Numbers: map[string]uint32{}},
			rows:      map[uint32][]setRow{},
			longest:   map[uint32]setRow{},
			variables: map[string][]namedVariable{},
		}
		b.build(users)
		problems = append(problems, b.found...)
		for _, p := range users {
			p.Sets = append(p.Sets, b.Set)
		}
	}
	return problems
}

// setRow is one way in which a binding is declared, and the first variant that has it.
type setRow struct {
	*spirv.Binding
	by      Variant
	touched bool // by some variant
}

func (r setRow) side() side { return side{r.by.Entry.Family, classOf(r.by)} }

type setBuilder struct {
	*Set
	rows map[uint32][]setRow // by binding
	// longest has, by binding, the longest array in the code that ships. glslang gives one that has no size
	// the length that its highest index needs, if all its indices are constants.
	longest   map[uint32]setRow
	variables map[string][]namedVariable // by name, once for each entry point and binding
	found     diag.List
}

func (b *setBuilder) build(users []*Pipeline) {
	var stages spirv.Stage
	uses := bindingUses{}
	type alike struct {
		shipped, declared *spirv.Reflection
		family            *manifest.Family
	}
	seen := distinct.Set[alike]{}
	for _, p := range users {
		stages |= p.stageFlags()
		for _, v := range slices.Concat(p.variants...) {
			if v.Reflection != nil && seen.Add(alike{v.Reflection, v.Declared, v.Entry.Family}) {
				b.add(v, uses)
				b.noteLengths(v)
			}
		}
	}
	b.Bindings = uses.merged()
	for i := range b.Bindings {
		binding := &b.Bindings[i]
		binding.Stages = stages // so that it stays the same when another stage comes to declare the variable
		if binding.Type == spirv.InputAttachment {
			binding.Stages = spirv.Fragment
		}
		b.checkRows(b.rows[binding.Binding])
		b.Declared = append(b.Declared, allVariables(binding, b.rows[binding.Binding]))
	}
	b.nameBindings()
	if len(seen) > 0 { // shaders that have only DXIL have no sets
		b.applyCounts()
	}
}

func allVariables(merged *Binding, rows []setRow) spirv.Binding {
	all := *rows[0].Binding
	all.Type = merged.Type
	all.Count = merged.Count
	all.Aliases = nil
	for _, row := range rows {
		all.Aliases = append(all.Aliases, row.Views()...)
	}
	return all
}

func (b *setBuilder) noteLengths(v Variant) {
	for i := range v.Reflection.Bindings {
		binding := &v.Reflection.Bindings[i]
		known := b.longest[binding.Binding].Binding
		if binding.Set == b.Number && (known == nil || binding.Count > known.Count) {
			b.longest[binding.Binding] = setRow{Binding: binding, by: v}
		}
	}
}

func (b *setBuilder) add(v Variant, uses bindingUses) {
	r := v.ForHost()
	for i := range r.Bindings {
		binding := &r.Bindings[i]
		if binding.Set != b.Number {
			continue
		}
		row := setRow{binding, v, r.IsTouched(i)}
		b.noteVariables(row)
		rows := b.rows[binding.Binding]
		at := slices.IndexFunc(rows, func(row setRow) bool {
			return row.by.Entry.Job.Language == v.Entry.Job.Language && reflect.DeepEqual(row.Binding, binding)
		})
		if at < 0 {
			b.rows[binding.Binding] = append(rows, row)
			uses.add(0, r, i)
		} else if row.touched && !rows[at].touched {
			rows[at] = row
		}
	}
}

func (b *setBuilder) noteVariables(row setRow) {
	for _, view := range row.Views() {
		name := variableName(view)
		isKnown := slices.ContainsFunc(b.variables[name], func(v namedVariable) bool {
			return v.by.Entry.Family == row.by.Entry.Family && v.Binding.Binding == row.Binding.Binding
		})
		if name != "" && !isKnown {
			b.variables[name] = append(b.variables[name], namedVariable{row, view})
		}
	}
}

func (b *setBuilder) report(f finding, rows ...setRow) {
	d := diag.Errorf(b.Key.Place(), "set %s: %s", b.Name, f.message)
	d.Severity = f.severity
	d.Hint = f.hint
	var variants []Variant
	for _, row := range rows {
		variants = append(variants, row.by)
	}
	d.In = spellVariants(variants...)
	b.found = append(b.found, d)
}

// checkRows compares the declarations of one binding, whether or not the code uses them. Pipelines may share
// a layout and bind other things to it, so variables that differ in name need only have one descriptor type.
// So need those that no code reads.
func (b *setBuilder) checkRows(rows []setRow) {
	var mild func()
	for j, y := range rows {
		for _, x := range rows[:j] {
			f, differ := compareTypes(x.side(), y.side(), x.Binding, y.Binding)
			if !differ {
				found := compareViews(x.side(), y.side(), spellBinding(x.Binding), x.Views(), y.Views())
				if len(found) == 0 {
					continue
				}
				f = found[0]
			}
			isOne := variableName(x.View) == variableName(y.View) || x.TypeName != "" && sameType(&x.View, &y.View)
			if f.severity == diag.Error && (differ || isOne && x.Image == nil && x.touched && y.touched) {
				b.report(f, x, y)
				return
			}
			if mild == nil {
				mild = func() { b.report(f.asWarning(), x, y) }
			}
		}
	}
	if mild != nil {
		mild()
	}
}

func variableName(v spirv.View) string { return cmp.Or(v.Name, v.TypeName) }

// namedVariable is a variable of the set, and a variant that declares it.
type namedVariable struct {
	setRow
	view spirv.View
}

// nameBindings gives each variable's binding its name. A name that is on
// two bindings goes to neither, and each gets the name of its entry point in front.
func (b *setBuilder) nameBindings() {
	hasWarned := false
	for _, name := range slices.Sorted(maps.Keys(b.variables)) {
		all := b.variables[name]
		if !slices.ContainsFunc(all, all[0].isElsewhere) {
			b.Numbers[name] = all[0].Binding.Binding
			continue
		}
		for _, v := range all {
			isOtherVariant := func(o namedVariable) bool {
				return o.side().Family == v.side().Family && v.isElsewhere(o)
			}
			if !slices.ContainsFunc(all, isOtherVariant) {
				b.Numbers[v.side().Name+"_"+name] = v.Binding.Binding
			}
		}
		hasWarned = hasWarned || b.warnOfMoved(name, all)
	}
}

func (v namedVariable) isElsewhere(other namedVariable) bool {
	return v.Binding.Binding != other.Binding.Binding
}

// warnOfMoved reports whether it has found what looks like one variable on two bindings.
func (b *setBuilder) warnOfMoved(name string, all []namedVariable) bool {
	for i, y := range all {
		for _, x := range all[:i] {
			if x.isElsewhere(y) && startsAlike(withoutWrapper(&x.view), withoutWrapper(&y.view)) {
				f := errorf("%s is binding %d in %s, but binding %d in %s, so it gets no constant of that name",
					name, x.Binding.Binding, x.by.Entry.Name, y.Binding.Binding, y.by.Entry.Name)
				f.hint = "declare it once, with its binding, in a header that both include"
				b.report(f.asWarning(), x.setRow, y.setRow)
				return true
			}
		}
	}
	return false
}

// startsAlike reports whether two variables have one type, though one may lack the last members.
func startsAlike(x, y *spirv.View) bool {
	for i := range min(len(x.Members), len(y.Members)) {
		if x.Members[i].Name != y.Members[i].Name || x.Members[i].Shape != y.Members[i].Shape {
			return false
		}
	}
	return x.Type == y.Type
}

func (b *setBuilder) applyCounts() {
	given := map[uint32]string{}
	for _, name := range slices.Sorted(maps.Keys(b.Counts)) {
		fail := func(format string, args ...any) {
			place := b.Key.Child("counts").Child(name).Place()
			b.found = append(b.found, diag.Errorf(place, "set %s: "+format, append([]any{b.Name}, args...)...))
		}
		number, isKnown := b.Numbers[name]
		if !isKnown {
			fail("no shader has a variable %q in it; %s",
				name, naming.Suggest(name, slices.Collect(maps.Keys(b.Numbers))))
			continue
		}
		count := b.Counts[name]
		binding := &b.Bindings[slices.IndexFunc(b.Bindings, func(x Binding) bool { return x.Binding == number })]
		if other, isGiven := given[number]; isGiven && b.Counts[other] != count {
			fail("%s and %s are one binding, and cannot have two counts", other, name)
		} else if !isGiven && binding.Count != 0 && binding.Count != count {
			fail("counts is for arrays without a size, and the shaders give %s the size %d", name, binding.Count)
		}
		isTooLong := func(v spirv.View) bool { return binding.Count == 0 && v.Count > count }
		rows := b.rows[number]
		const tooLong = "%s %s more than the %d descriptors that counts gives %s"
		hasTooLong := func(r setRow) bool { return slices.ContainsFunc(r.Views(), isTooLong) }
		if at := slices.IndexFunc(rows, hasTooLong); at >= 0 {
			fail(tooLong, rows[at].side().Name, "declares", count, name)
		} else if row := b.longest[number]; row.Binding != nil && isTooLong(row.View) {
			fail(tooLong, row.side().Name, "indexes", count, name)
		}
		given[number] = name
		binding.Count = count
	}
}
