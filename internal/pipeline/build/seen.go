package build

import (
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/outputs"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/toolchain"
)

// Seen is what a build depended on, whether or not it succeeded.
type Seen struct {
	Inputs  []depgraph.Dep
	folders []string
	outputs []depgraph.Dep // after a failure, only files that were in the way
	ledger  []depgraph.Dep // none after a failure
	tools   []toolchain.State
	unsure  bool // it may have depended on more
}

func (r *Run) seen() Seen {
	if r.report.Failed() {
		s := Seen{Inputs: r.Observed(), folders: r.Manifest().Folders(), tools: r.tools.States()}
		for _, d := range r.report.Diagnostics {
			if d.Kind == outputs.Occupied { // to delete it mends the build
				s.outputs = append(s.outputs, r.others.Observe(depgraph.Binary, d.File))
			}
		}
		return s
	}
	last := &r.store.Summary
	s := Seen{
		Inputs: slices.Clone(last.Manifest), tools: last.Tools,
		folders: r.Manifest().Folders(), // a new, empty one changes no input
		outputs: slices.Concat(last.Generated, last.Ledger), ledger: last.Ledger,
	}
	for _, m := range last.Modules {
		s.Inputs = append(s.Inputs, m.Inputs...)
		s.outputs = append(s.outputs, m.Outputs...)
		s.unsure = s.unsure || m.Unsure
	}
	return s
}

// Dependencies is what another program must watch to know when to build again.
// Its paths are relative to the root, or absolute.
type Dependencies struct {
	Files     []string // that the last build read
	Folders   []string // in which a new file could change its result; they need not exist
	Compilers []string
	Live      string // in watch mode, the folder in which games ask for entry points
	Unsure    bool   // a compiler may have read more
}

// Dependencies lists what the build depended on for another program.
func (s *Seen) Dependencies() Dependencies {
	d := Dependencies{Unsure: s.unsure}
	seen := distinct.Set[string]{}
	add := func(list *[]string, name string) {
		if seen.Add(name) {
			*list = append(*list, name)
		}
	}
	for _, folder := range s.folders {
		add(&d.Folders, folder)
	}
	for _, dep := range s.Inputs {
		switch {
		case dep.Kind == depgraph.Glob,
			dep.Kind == depgraph.Identity,
			dep.Kind == depgraph.Spelling && (!dep.Missing() || strings.ContainsAny(dep.Path, "*?[{")):
		case dep.Missing():
			add(&d.Folders, rootpath.Dir(dep.Path))
		default:
			add(&d.Files, dep.Path)
		}
	}
	for _, tool := range s.tools {
		for _, file := range tool.Files {
			add(&d.Compilers, file)
		}
	}
	return d
}

// Disturbed reports whether the outputs or the compilers of a build are no longer as it saw them.
func (b *Builder) Disturbed(v *View, s *Seen) bool {
	return b.outputsDisturbed(v, s) || v.tools.Changed(s.tools)
}

// outputsDisturbed reports whether an output is gone, or was altered by something other than shaderbuild.
// What another build wrote, as with another profile, was asked for, and stays until the next save.
func (b *Builder) outputsDisturbed(v *View, s *Seen) bool {
	isGone := func(dep depgraph.Dep) bool { return v.others.Observe(dep.Kind, dep.Path).Missing() }
	if slices.ContainsFunc(v.others.Changes(s.ledger), func(i int) bool { return !isGone(s.ledger[i]) }) {
		return false
	}
	return slices.ContainsFunc(v.others.Changes(s.outputs), func(i int) bool {
		writers := outputs.Writers{Cache: b.Cache}.Of(b.Path(s.outputs[i].Path))
		isOurs := func(ledger depgraph.Dep) bool { return writers[0] == b.Path(ledger.Path) }
		return isGone(s.outputs[i]) || len(writers) == 0 || slices.ContainsFunc(s.ledger, isOurs)
	})
}
