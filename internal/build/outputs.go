package build

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/atomicfile"
	"github.com/shaderbuild/shaderbuild/internal/describe"
	"github.com/shaderbuild/shaderbuild/internal/embed"
	"github.com/shaderbuild/shaderbuild/link"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// output is a file that the build makes.
type output struct {
	path   string
	data   []byte
	module string // "" for generated code
	marker string // text by which a file there is known to be ours; "" if any may be replaced

	hash    depgraph.Hash
	current depgraph.Dep // what is there now
}

func (r *run) renderOutputs(modules []*linkedModule) ([]output, error) {
	var outputs []output
	for _, m := range modules {
		base := depgraph.Join(r.plan.Out, m.Name)
		report := Module{Name: m.Name, Path: base + ".spv", EntryPoints: len(m.parts), Bytes: 4 * len(m.words)}
		entries := make([]json.RawMessage, len(m.parts))
		for i, p := range m.parts {
			entries[i] = p.json
			report.Unlinked += 4 * len(p.unit.Module().Words()) / len(p.entries)
		}
		r.report.Modules = append(r.report.Modules, report)
		outputs = append(outputs,
			output{path: report.Path, data: spirv.Bytes(m.words), module: m.Name},
			output{path: base + ".json", data: describe.Document(spirv.Version(m.words[1]), entries, nil), module: m.Name, marker: describe.Marker})
		for i, p := range m.parts {
			if !m.Entries[i].Family.Split {
				continue
			}
			if p.alone == nil {
				words, err := link.Link([]link.Input{m.input(i)}, link.Options{})
				if err != nil {
					return nil, err
				}
				p.alone = spirv.Bytes(words)
			}
			outputs = append(outputs, output{path: base + "/" + p.reflection.Name + ".spv", data: p.alone, module: m.Name})
		}
	}
	outputs, err := r.renderEmbeds(outputs, modules)
	if err != nil {
		return nil, err
	}
	forEach(2*len(outputs), runtime.GOMAXPROCS(0), func(i int) {
		if o := &outputs[i/2]; i%2 == 0 {
			o.hash = sha256.Sum256(o.data)
		} else {
			o.current = r.others.Observe(depgraph.Binary, o.path)
		}
	})
	return outputs, nil
}

func (r *run) renderEmbeds(outputs []output, modules []*linkedModule) ([]output, error) {
	tables := map[*linkedModule]*embed.Module{}
	for _, e := range r.plan.Embeds {
		var chosen []*embed.Module
		for _, m := range modules {
			if e.Modules != nil && !slices.Contains(e.Modules, m.Name) {
				continue
			}
			if tables[m] == nil {
				reflections := make([]*spirv.Reflection, len(m.parts))
				for i, p := range m.parts {
					reflections[i] = &p.reflection
				}
				var err error
				if tables[m], err = embed.NewModule(m.Module, m.words, reflections); err != nil {
					return nil, err
				}
			}
			chosen = append(chosen, tables[m])
		}
		if r.plan.partial && (e.Modules == nil || len(chosen) < len(e.Modules)) {
			r.report.Diagnostics = append(r.report.Diagnostics, diag.Diagnostic{Place: e.Key.Place(), Severity: diag.Warning,
				Message: e.Path + " is not updated, because it also holds modules that were not asked for"})
			continue
		}
		files, err := embed.Generate(e, chosen)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if slices.ContainsFunc(outputs, func(o output) bool { return strings.EqualFold(path.Clean(o.path), path.Clean(file.Path)) }) {
				return nil, diag.Errorf(e.Key.Place(), "two outputs would be written to %s", file.Path).WithHint("give each a path of its own")
			}
			outputs = append(outputs, output{path: file.Path, data: file.Data, marker: embed.Marker})
		}
	}
	return outputs, nil
}

// checkOutputs fails for each file that a build would write or remove.
func (r *run) checkOutputs(outputs []output) error {
	var problems diag.List
	add := func(path, problem string) {
		problems = append(problems, diag.Errorf(diag.Place{File: path}, "%s", problem).WithHint("run shaderbuild, and commit the result"))
	}
	for _, o := range outputs {
		if o.current.Missing() {
			add(o.path, "it is missing")
		} else if o.current.Hash != o.hash && !r.differsOnlyInLineEnds(o) {
			add(o.path, "it is out of date")
		}
	}
	ledger, err := readLedger(r.Root, r.plan.Out)
	if err != nil {
		return err
	}
	for _, leftover := range r.leftovers(ledger, outputs) {
		add(leftover, "the manifest no longer makes it")
	}
	// The ledger is not committed, so split files are also looked for by their place.
	for _, m := range r.plan.Modules {
		split, _ := r.others.Glob(depgraph.Join(r.plan.Out, m.Name+"/*.spv"))
		for _, file := range split {
			if !slices.ContainsFunc(outputs, func(o output) bool { return o.path == file }) {
				add(file, "the manifest no longer makes it")
			}
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}

// differsOnlyInLineEnds reports whether Git for Windows has checked a text output out with CRLF.
func (r *run) differsOnlyInLineEnds(o output) bool {
	data, err := os.ReadFile(r.others.OSPath(o.path))
	return err == nil && o.marker != "" && bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), o.data)
}

// writeOutputs replaces the files that differ. The order makes a kill at any moment harmless:
//
//  1. Every new file is written under a temporary name.
//  2. The ledger gains the new files, and keeps the old ones.
//  3. The new files take their names.
//  4. Leftovers are removed, and then leave the ledger.
func (r *run) writeOutputs(outputs []output) error {
	old, err := readLedger(r.Root, r.plan.Out)
	if err != nil {
		return err
	}
	batch := atomicfile.Batch{Tag: old.tag}
	defer batch.Discard()
	var written []string
	next := ledger{path: old.path}
	for _, o := range outputs {
		next.add(o.path, o.hash, o.module)
		if o.current.Hash == o.hash {
			continue
		}
		if err := r.checkOurs(o, old); err != nil {
			return err
		}
		if err := batch.Stage(r.others.OSPath(o.path), o.data); err != nil {
			return err
		}
		written = append(written, o.path)
	}
	for _, entry := range old.Files {
		if !r.owns(entry, outputs) {
			next.Files = append(next.Files, entry)
		}
	}
	leftovers := r.leftovers(old, outputs)
	if err := r.ctx.Err(); err != nil {
		return err
	}

	if _, err := next.joined(old).write(r.Root); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	r.report.Written = written
	if r.report.Removed, err = remove(r.others, leftovers); err != nil {
		return err
	}
	ledgerDep, err := next.write(r.Root)
	for _, o := range outputs {
		r.next.Outputs = append(r.next.Outputs, depgraph.Dep{Kind: depgraph.Binary, Path: o.path, Hash: o.hash})
	}
	r.next.Outputs = append(r.next.Outputs, ledgerDep)
	return err
}

// checkOurs refuses to replace a file that someone wrote by hand.
func (r *run) checkOurs(o output, old ledger) error {
	if o.marker == "" || o.current.Missing() {
		return nil
	}
	file, err := os.Open(r.others.OSPath(o.path))
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	if err != nil || len(start) == 0 || bytes.Contains(start, []byte(o.marker)) {
		return err
	}
	if slices.ContainsFunc(old.Files, func(e ledgerEntry) bool { return e.Path == o.path }) {
		return nil // it was ours, and has been altered
	}
	return diag.Errorf(diag.Place{File: o.path}, "shaderbuild did not write this file, and will not replace it").WithHint("delete it, or choose another path in the manifest")
}

// owns reports whether this build answers for an entry of the ledger: a build of some modules leaves the rest alone.
func (r *run) owns(entry ledgerEntry, outputs []output) bool {
	if !r.plan.partial {
		return true
	}
	return slices.Contains(r.Modules, entry.Module) || entry.Module == "" && slices.ContainsFunc(outputs, func(o output) bool { return o.path == entry.Path })
}

// leftovers returns the files that we wrote, that are unaltered, and that this build does not make.
func (r *run) leftovers(old ledger, outputs []output) (paths []string) {
	made := make(map[string]string, len(outputs)+1)
	made[strings.ToLower(old.path)] = old.path
	for _, o := range outputs {
		made[strings.ToLower(path.Clean(o.path))] = o.path
	}
	candidates := slices.Clone(r.last.Outputs) // these reach into a folder that out no longer names
	if r.plan.partial {
		candidates = nil
	}
	for _, entry := range old.Files {
		if r.owns(entry, outputs) {
			candidates = append(candidates, entry.dep())
		}
	}
	seen := map[string]bool{}
	for _, dep := range candidates {
		if made[strings.ToLower(path.Clean(dep.Path))] == dep.Path || seen[dep.Path] || dep.Missing() || r.others.Observe(dep.Kind, dep.Path) != dep {
			continue
		}
		// A new spelling of its path, or a link, may lead to the very same file.
		if !slices.ContainsFunc(outputs, func(o output) bool { return o.current.Hash == dep.Hash && r.sameFile(o.path, dep.Path) }) {
			seen[dep.Path] = true
			paths = append(paths, dep.Path)
		}
	}
	return paths
}

func (r *run) sameFile(a, b string) bool {
	infoA, errA := os.Stat(r.others.OSPath(a))
	infoB, errB := os.Stat(r.others.OSPath(b))
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// remove deletes files, and the folders of split files once they are empty.
func remove(snapshot *depgraph.Snapshot, paths []string) (removed []string, err error) {
	for _, name := range paths {
		if err := os.Remove(snapshot.OSPath(name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return removed, fmt.Errorf("cannot remove an old output: %w", err)
		}
		if removed = append(removed, name); path.Ext(name) == ".spv" {
			_ = os.Remove(snapshot.OSPath(path.Dir(name)) + "/") // it fails unless empty
		}
	}
	return removed, nil
}
