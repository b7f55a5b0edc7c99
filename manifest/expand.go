package manifest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
)

// expand makes the variants of each family, and sorts them into modules.
func (d *Document) expand(plans []plan) []Module {
	modules := map[string]*Module{} // by name in lower case, as Windows sees their files
	first := map[string]plan{}
	applied := map[*exclusion]bool{}
	for _, p := range plans {
		id := strings.ToLower(p.module)
		if modules[id] == nil {
			modules[id], first[id] = &Module{Name: p.module, Target: p.job.Target, Link: true}, p
		}
		m, other := modules[id], first[id]
		switch {
		case m.Name != p.module:
			d.conflict(p.where("module"), other.where("module"), "spell them alike", "the modules %q and %q would be one file on Windows", p.module, m.Name)
		case m.Target != p.job.Target:
			d.conflict(p.where("target"), other.where("target"), fmt.Sprintf("set target once under [module.%s], or give one of them another module", m.Name),
				"the module %q has one target, but %s asks for %v and %s for %v", m.Name, p.Name, p.job.Target, other.Name, m.Target)
		}
		m.Families = append(m.Families, p.Family)
		before := len(m.Entries)
		if m.Entries = p.appendVariants(m.Entries, applied); len(m.Entries) == before {
			d.fail(p.setAt["exclude"], "exclude fewer, or remove the entry point", "every variant of %s is excluded", p.Name)
		}
	}
	for _, p := range plans {
		for _, x := range p.exclude {
			if !applied[x] {
				applied[x] = true
				d.fail(x.key, "its macros and values must be among those of permute", "an exclusion of %s matches no variant", strings.Join(slices.Sorted(maps.Keys(x.values)), ", "))
			}
		}
	}

	var list []Module
	var names []string
	for _, id := range slices.Sorted(maps.Keys(modules)) {
		m := modules[id]
		slices.SortStableFunc(m.Entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
		d.checkNames(m)
		hash := sha256.New()
		for _, e := range m.Entries {
			fmt.Fprintln(hash, e.Name, e.File, e.Job, e.Choice, e.Family.Axes, e.Family.Strip, e.Family.Shader)
		}
		hash.Sum(m.Fingerprint[:0])
		list, names = append(list, *m), append(names, m.Name)
	}
	for _, e := range d.Embeds {
		for _, name := range e.Modules {
			if !slices.Contains(names, name) {
				d.fail(e.Key.child("modules"), "", "there is no module %q; %s", name, Suggest(name, names))
			}
		}
	}
	return list
}

func (d *Document) conflict(at, other Key, hint, format string, args ...any) {
	problem := diag.Diagnostic{Message: fmt.Sprintf(format, args...), Hint: hint}
	if other.Place() != at.Place() {
		problem = problem.WithNote(other.Place(), "the other one is here")
	}
	d.report(at, problem)
}

func (p plan) appendVariants(entries []Entry, applied map[*exclusion]bool) []Entry {
	macros := slices.AppendSeq(slices.Collect(maps.Keys(p.defines)), maps.Keys(p.permute))
	slices.Sort(macros)
	values := maps.Clone(p.defines)
	suffixes := make([][]string, len(p.Axes))
	for i, axis := range p.Axes {
		for _, value := range axis.Values {
			suffixes[i] = append(suffixes[i], "_"+axis.Macro+"_"+value.Label())
		}
	}
	for choice := make([]int, len(p.Axes)); choice != nil; choice = nextChoice(choice, p.Axes) {
		name := p.Name
		for i, axis := range p.Axes {
			values[axis.Macro] = axis.Values[choice[i]]
			name += suffixes[i][choice[i]]
		}
		excluded := false
		for _, x := range p.exclude {
			if x.matches(values) {
				excluded, applied[x] = true, true
			}
		}
		if excluded {
			continue
		}
		job := p.job
		job.Defines = make([]compile.Define, 0, len(macros))
		for _, macro := range macros {
			if value := values[macro]; value != (Value{"0", true}) {
				job.Defines = append(job.Defines, compile.Define{Name: macro, Value: value.Text})
			}
		}
		entry := Entry{Name: name, Job: job, Family: p.Family, Choice: choice}
		if p.Split {
			entry.File = p.module + "/" + name + ".spv"
		}
		entries = append(entries, entry)
	}
	return entries
}

// nextChoice counts like an odometer, and returns nil after the last.
func nextChoice(choice []int, axes []Axis) []int {
	choice = slices.Clone(choice)
	for i := len(choice) - 1; i >= 0; i-- {
		if choice[i]++; choice[i] < len(axes[i].Values) {
			return choice
		}
		choice[i] = 0
	}
	return nil
}

func (x *exclusion) matches(values map[string]Value) bool {
	for macro, listed := range x.values {
		value, defined := values[macro]
		if !defined || !slices.ContainsFunc(listed, func(v Value) bool { return v.Text == value.Text }) {
			return false
		}
	}
	return true
}

// maxSplitName leaves room, in a file name of 255 bytes, for the extension and a temporary suffix.
const maxSplitName = 230

// checkNames finds the clashes in a module whose entries are sorted.
func (d *Document) checkNames(m *Module) {
	files := map[string]*Entry{}
	reported := map[[2]*Family]bool{}
	clash := func(a, b *Entry, problem string) {
		pair := [2]*Family{a.Family, b.Family}
		if reported[pair] {
			return
		}
		reported[pair] = true
		hint := `give one of them another name, such as name = "{shader}_{entry}", or another module`
		if a.Family == b.Family {
			hint = "two values of a permuted macro give the same name; spell one differently"
		} else if a.Family.Key.path[1] == b.Family.Key.path[1] {
			hint = fmt.Sprintf(`add name = %q to [shader.%s]`, cmp.Or(map[string]string{"main": "{path}"}[a.Job.Entry], "{path}_{entry}"), a.Family.Key.path[1])
		}
		d.conflict(b.Family.Key, a.Family.Key, hint, "%s of %s and %s of %s %s", b.Job.Entry, b.Job.Source, a.Job.Entry, a.Job.Source, problem)
	}
	for i := range m.Entries {
		e := &m.Entries[i]
		if i > 0 && m.Entries[i-1].Name == e.Name {
			clash(&m.Entries[i-1], e, fmt.Sprintf("are both called %s in the module %q", e.Name, m.Name))
		} else if e.Family.Split {
			if other := files[strings.ToLower(e.Name)]; other != nil {
				clash(other, e, fmt.Sprintf("would both be split to %s.spv on Windows", e.Name))
			} else if len(e.Name) > maxSplitName || deviceName().MatchString(e.Name) {
				d.fail(e.Family.Key, "give it another name, or turn split off", "%s.spv is too long for a file name, or reserved on Windows", e.Name)
			}
			files[strings.ToLower(e.Name)] = e
		}
	}
}
