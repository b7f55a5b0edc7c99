package build

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/describe"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/validate"
	"github.com/shaderbuild/shaderbuild/link"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// part is an entry of the manifest, compiled.
type part struct {
	*prepared
	digest     cache.Digest
	strip      bool
	index      int // in the unit
	reflection spirv.Reflection
	json       json.RawMessage
	alone      []byte // once it has been split
}

type linkedModule struct {
	*manifest.Module
	parts []*part // as Entries
	words []uint32
}

// find returns the part of an entry by name, or nil.
func (m *linkedModule) find(name string) *part {
	if m == nil {
		return nil
	}
	at, found := slices.BinarySearchFunc(m.parts, name, func(p *part, name string) int { return strings.Compare(p.reflection.Name, name) })
	if !found {
		return nil
	}
	return m.parts[at]
}

func (r *run) linkModules(results []*result) ([]*linkedModule, error) {
	modules := make([]*linkedModule, len(r.plan.Modules))
	problems := make([]diag.List, len(modules))
	forEach(len(modules), runtime.GOMAXPROCS(0), func(i int) {
		m := &linkedModule{Module: &r.plan.Modules[i]}
		modules[i] = m
		if problems[i] = m.gather(r.plan.taskOf[i], results, r.linked[m.Name]); problems[i] == nil {
			problems[i] = m.link(r.linked[m.Name])
		}
		if problems[i] == nil && r.Validate {
			problems[i] = r.validate(m)
		}
	})
	if all := slices.Concat(problems...); len(all) > 0 {
		return nil, all
	}
	return modules, nil
}

// gather finds each entry in its job's result.
func (m *linkedModule) gather(taskOf []int, results []*result, before *linkedModule) diag.List {
	m.parts = make([]*part, len(m.Entries))
	problems := make([]diag.List, len(m.Entries))
	forEach(len(m.Entries), runtime.GOMAXPROCS(0), func(i int) {
		e, compiled := &m.Entries[i], results[taskOf[i]].artifact
		load := compiled.named
		if e.Family.Strip {
			load = compiled.stripped
		}
		prepared, err := load()
		index := 0
		if err == nil {
			index, err = e.Job.Pick(prepared.entries)
		}
		for _, d := range diag.From(err).InFile(e.Job.Source) {
			problems[i] = append(problems[i], blame(d, e))
		}
		if err != nil {
			return
		}
		if old := before.find(e.Name); old != nil && old.prepared == prepared && old.index == index {
			m.parts[i] = old
			return
		}
		p := &part{prepared: prepared, digest: compiled.digest, strip: e.Family.Strip, index: index, reflection: prepared.reflections[index]}
		p.reflection.Name = e.Name
		p.json = describe.Compact(&p.reflection)
		m.parts[i] = p
	})
	return slices.Concat(problems...)
}

func (m *linkedModule) input(i int) link.Input {
	p := m.parts[i]
	return link.Input{Name: m.Entries[i].Job.Source, Unit: p.unit, Entries: []link.Choice{{Index: p.index, Name: p.reflection.Name}}}
}

func (m *linkedModule) link(before *linkedModule) diag.List {
	if before != nil && before.Target == m.Target && slices.Equal(before.parts, m.parts) {
		m.words = before.words
		return nil
	}
	inputs := make([]link.Input, len(m.parts))
	for i := range inputs {
		inputs[i] = m.input(i)
	}
	var err error
	m.words, err = link.Link(inputs, link.Options{Target: m.Target})
	refusal, refused := errors.AsType[*link.Error](err)
	if !refused {
		return diag.From(err)
	}
	problem := diag.Errorf(diag.Place{File: manifest.FileName}, "cannot link the module %q: %s", m.Name, refusal.Cause).
		WithHint(`%s (module = "NAME" sends a shader to another module)`, refusal.Fix)
	for i, input := range refusal.Inputs {
		if e := &m.Entries[input]; i == 0 {
			problem.Place = e.Family.Key.Place()
		} else {
			problem = problem.WithNote(e.Family.Key.Place(), describeEntry(e)+" is here")
		}
	}
	return diag.List{problem}
}

func (r *run) validate(m *linkedModule) diag.List {
	failures, err := validate.Module(r.ctx, m.words, m.Target, func(i int) bool {
		job := &m.Entries[i].Job // DirectX's packing is valid only by the scalar rules
		return job.Layout == compile.LayoutScalar || job.Layout == compile.LayoutDX ||
			slices.ContainsFunc(job.Flags, func(flag string) bool { return strings.Contains(flag, "-layout") && !strings.Contains(flag, "matrix") })
	})
	problems := diag.From(err)
	for _, f := range failures {
		if f.Entry < 0 {
			problems = append(problems, diag.Errorf(diag.Place{File: manifest.FileName}, "in the module %q: %s", m.Name, f.Message).WithHint(validate.LinkerFault))
			continue
		}
		e := &m.Entries[f.Entry]
		problems = append(problems, blame(diag.Errorf(diag.Place{File: e.Job.Source}, "%s", f.Message).WithHint("%s", compile.HintFor(&e.Job, f.Message)), e))
	}
	return problems
}
