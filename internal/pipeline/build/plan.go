package build

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// plan is the manifest, cut down to the modules that were asked for, as distinct jobs.
type plan struct {
	*manifest.Manifest
	partial bool // some module is left out
	deps    []depgraph.Dep
	tasks   []task
	taskOf  [][]int // by module and entry
	users   map[compile.Compiler]*manifest.Entry
}

// task is a job, however many entries ask for it.
type task struct {
	entry    *manifest.Entry // the first
	module   string
	settings depgraph.Hash
}

func (r *run) makePlan() error {
	if r.plan != nil && holds(r.sources, r.plan.deps) {
		return nil
	}
	r.plan, r.sources = nil, r.sources.Again()
	m, err := manifest.Load(r.sources, r.Overrides)
	if err != nil {
		return err
	}
	p := &plan{Manifest: m, deps: r.sources.Observed(), users: map[compile.Compiler]*manifest.Entry{}}
	if err := p.selectModules(r.Modules); err != nil {
		return err
	}
	index := map[depgraph.Hash]int{}
	var key []byte
	for _, module := range p.Modules {
		taskOf := make([]int, len(module.Entries))
		for i := range module.Entries {
			e := &module.Entries[i]
			key = e.Job.AppendKey(key[:0])
			settings := depgraph.Hash(sha256.Sum256(key))
			at, seen := index[settings]
			if !seen {
				at, index[settings] = len(p.tasks), len(p.tasks)
				p.tasks = append(p.tasks, task{e, module.Name, settings})
			}
			if taskOf[i] = at; p.users[e.Job.Compiler] == nil {
				p.users[e.Job.Compiler] = e
			}
		}
		p.taskOf = append(p.taskOf, taskOf)
	}
	r.plan = p
	return nil
}

func (p *plan) selectModules(wanted []string) error {
	var names []string
	for _, module := range p.Modules {
		names = append(names, module.Name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return diag.Errorf(diag.Place{File: manifest.FileName}, "there is no module %q; %s", name, manifest.Suggest(name, names))
		}
	}
	if len(wanted) > 0 {
		p.Modules = slices.DeleteFunc(p.Modules, func(m manifest.Module) bool { return !slices.Contains(wanted, m.Name) })
	}
	p.partial = len(p.Modules) < len(names)
	return nil
}

// key joins a hash of what is asked with our own identity and the compiler's.
// The checkout's path is in none of them.
func (r *run) key(kind byte, c compile.Compiler, asked depgraph.Hash) cache.Key {
	var all [1 + 3*sha256.Size]byte
	all[0] = kind
	copy(all[1:], r.self[:])
	copy(all[1+sha256.Size:], r.tools[c].Identity[:])
	copy(all[1+2*sha256.Size:], asked[:])
	return sha256.Sum256(all[:])
}

func describeEntry(e *manifest.Entry) string { return fmt.Sprintf("%s of %s", e.Name, e.Job.Source) }
