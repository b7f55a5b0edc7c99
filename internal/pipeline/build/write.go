package build

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
)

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
	next := ledger{path: old.path, tag: old.tag}
	for _, o := range outputs {
		next.add(o.path, o.hash, o.module)
		if o.current.Hash == o.hash {
			batch.Keep(r.others.OSPath(o.path))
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
		isOutput := func(o output) bool {
			return o.current.Hash == dep.Hash && depgraph.SameFile(r.Path(o.path), r.Path(dep.Path))
		}
		if !slices.ContainsFunc(outputs, isOutput) {
			seen[dep.Path] = true
			paths = append(paths, dep.Path)
		}
	}
	return paths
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
