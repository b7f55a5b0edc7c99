package build

import (
	"maps"
	"reflect"
	"slices"
)

// noteChanges keeps the modules that were written, and reports how they differ from those before.
func (r *run) noteChanges(modules []*linkedModule) {
	if !r.Watch {
		return
	}
	now := map[string]*linkedModule{}
	note := func(module string, p *part, kind ChangeKind, layout bool) {
		r.report.Changes = append(r.report.Changes, Change{module, p.reflection.Name, kind, layout})
	}
	for _, m := range modules {
		now[m.Name] = m
		for _, p := range m.parts {
			if old := r.linked[m.Name].find(p.reflection.Name); old == nil {
				note(m.Name, p, Added, true)
			} else if old != p && p.differsFrom(old) {
				note(m.Name, p, Changed, old.reflection.Stage != p.reflection.Stage || !reflect.DeepEqual(old.reflection.Layout, p.reflection.Layout))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.linked)) {
		for _, old := range r.linked[name].parts {
			if now[name].find(old.reflection.Name) == nil {
				note(name, old, Removed, true)
			}
		}
	}
	r.linked = now
}

// differsFrom compares entry points, not artifacts: an edit to a ray-tracing library leaves most of it alone.
func (p *part) differsFrom(old *part) bool {
	if len(p.entries) == 1 || p.digest == old.digest && p.index == old.index {
		return p.digest != old.digest || p.strip != old.strip
	}
	now, _ := p.unit.Split(p.index) // both have been linked
	before, _ := old.unit.Split(old.index)
	return !slices.Equal(now, before)
}
