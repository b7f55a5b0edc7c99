package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fxamacker/cbor/v2"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
)

// summary is all that one build looked at and made. While it holds, the next
// build has nothing to do, and need not even read the manifest.
type summary struct {
	Self     depgraph.Hash
	Reusable bool
	Inputs   []depgraph.Dep
	Folders  []string
	Outputs  []depgraph.Dep
	Tools    map[compile.Compiler]toolState
	Modules  []Module
	Warnings diag.List
	Jobs     int
	Memo     depgraph.Memo

	volatile bool // some job may depend on more than Inputs
	retry    bool // the build failed for a reason that may pass by itself
}

var decoder = sync.OnceValue(func() cbor.DecMode {
	// Paths and messages need not be UTF-8. Lengths are still checked against the data.
	mode, _ := cbor.DecOptions{MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	return mode
})

// get reads a value from a store. What does not decode is a miss.
func get[T any](ctx context.Context, store cache.Store, key cache.Key) (value T) {
	if data, ok := store.Get(ctx, key); !ok || decoder().Unmarshal(data, &value) != nil {
		return *new(T)
	}
	return value
}

func put(ctx context.Context, store cache.Store, key cache.Key, value any) {
	if data, err := cbor.Marshal(value); err == nil {
		store.Put(ctx, key, data)
	}
}

// projectKey names something that is kept for this checkout, built in this way.
func (b *Builder) projectKey(what string) cache.Key {
	return sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q %v", what, b.Root, b.Overrides, b.Modules, b.NoWorkers))
}

// loadSummary starts the Builder from where the last process left off.
func (b *Builder) loadSummary(ctx context.Context) {
	b.last = get[summary](ctx, b.Cache, b.projectKey("summary"))
	b.memo = b.last.Memo
	b.self = sha256.Sum256([]byte(b.Release))
	if b.Release == "" {
		b.self = b.newRun(ctx).ownHash()
	}
	if b.last.Self != b.self {
		b.last, b.memo = summary{}, nil
	}
	if b.memo == nil {
		b.memo = depgraph.Memo{}
	}
}

func (r *run) ownHash() depgraph.Hash {
	executable, _ := os.Executable() // without it, the hash is that of a missing file
	hash := r.others.Observe(depgraph.Binary, depgraph.Normalize(executable)).Hash
	r.selfMemo = r.others.Memo()
	return hash
}

// keepMemo passes the run's hashes on, and reports whether they differ from those it began with.
func (r *run) keepMemo() bool {
	memo := r.sources.Memo()
	maps.Copy(memo, r.others.Memo())
	maps.Copy(memo, r.selfMemo)
	fresh := !maps.Equal(memo, r.memo)
	r.memo = memo
	return fresh
}

func (r *run) saveSummary() {
	saved := r.last
	saved.Self, saved.Memo = r.self, r.memo
	put(context.WithoutCancel(r.ctx), r.Cache, r.projectKey("summary"), saved)
}

// holds reports whether nothing in deps has changed.
func holds(snapshot *depgraph.Snapshot, deps []depgraph.Dep) bool {
	const batch = 64
	var changed atomic.Bool
	forEach((len(deps)+batch-1)/batch, runtime.GOMAXPROCS(0), func(i int) {
		if !changed.Load() {
			if _, found := snapshot.FirstChange(deps[i*batch : min(len(deps), (i+1)*batch)]); found {
				changed.Store(true)
			}
		}
	})
	return !changed.Load()
}

// upToDate reports the last build again, if all that it looked at and made is unchanged.
func (r *run) upToDate() bool {
	last := &r.last
	if !last.Reusable || r.Watch || r.Validate || r.Upload || !holds(r.sources, last.Inputs) || !holds(r.others, last.Outputs) || r.toolsChanged(true) {
		return false
	}
	*r.report = Report{UpToDate: true, Jobs: last.Jobs, Modules: last.Modules, Diagnostics: last.Warnings}
	return true
}

// Stale reports whether anything that the last build depended on has changed since.
func (b *Builder) Stale(ctx context.Context) bool {
	r := b.newRun(ctx)
	if !holds(r.sources, b.last.Inputs) || r.toolsChanged(false) {
		return true
	}
	r.keepMemo()
	return false
}

// ShouldRetry reports whether the last build failed for a reason that may pass by itself.
func (b *Builder) ShouldRetry() bool { return b.last.retry }

// Dependencies returns the files that the last build read, and the folders in
// which a new file could change its result. The folders need not exist.
func (b *Builder) Dependencies() (files, folders []string) {
	seen := map[string]bool{}
	add := func(list *[]string, name string) {
		if !seen[name] {
			seen[name] = true
			*list = append(*list, name)
		}
	}
	for _, folder := range b.last.Folders {
		add(&folders, folder)
	}
	for _, dep := range b.last.Inputs {
		switch {
		case dep.Kind == depgraph.Glob, dep.Kind == depgraph.Spelling && (!dep.Missing() || strings.ContainsAny(dep.Path, "*?[{")):
		case dep.Missing():
			add(&folders, depgraph.Dir(dep.Path))
		default:
			add(&files, dep.Path)
		}
	}
	return files, folders
}

func (b *Builder) compilerFiles() (files []string) {
	for _, c := range compile.Compilers {
		files = append(files, b.last.Tools[c].Files...)
	}
	return files
}
