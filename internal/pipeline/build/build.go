// Package build is the pipeline, and the only scheduler:
//
//	manifest -> jobs -> (cache | compile) -> link -> outputs
//
// A [Builder] can build again and again. It then keeps its workers, and the
// results that still hold.
package build

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// Options are the settings that do not come from the manifest.
type Options struct {
	Root      string // the absolute path of the manifest's folder
	Overrides manifest.Overrides
	Modules   []string // nil for all
	Jobs      int      // compiles at once; 0 for one for each CPU

	Validate  bool
	Check     bool // compare the outputs, and write nothing
	Explain   bool
	Watch     bool // keep results warm, and report changes
	NoWorkers bool // never take the tuned path
	Timeout   time.Duration

	Cache  *cache.Disk
	Remote *cache.Remote // or nil for the manifest's
	Upload bool

	Now func() time.Time // or nil for the real clock

	// Release names this release. If empty, the running executable's hash stands in.
	Release string
	// Progress, if set, is called for each job that missed the cache, one call at a time.
	Progress func(done, total int, job Ran)
}

// Builder builds one project. Its methods must be called one at a time.
type Builder struct {
	Options
	runner   *compile.Runner
	self     depgraph.Hash
	last     summary // of the last build, which may have failed
	memo     depgraph.Memo
	selfMemo depgraph.Memo // of our own executable, which is looked at only once

	// Kept warm.
	plan         *plan
	tools        map[compile.Compiler]*tool
	results      map[cache.Key]*result
	linked       map[string]*linkedModule // by name, as last written
	remote       *cache.Remote
	remoteURL    string
	remoteWarned *cache.Remote
}

// New returns a Builder, which must be closed.
func New(options Options) *Builder {
	b := &Builder{Options: options, runner: compile.NewRunner(options.Root), tools: map[compile.Compiler]*tool{}}
	if b.Jobs <= 0 {
		b.Jobs = runtime.GOMAXPROCS(0)
	}
	if b.Timeout > 0 {
		b.runner.Timeout = b.Timeout
	}
	b.runner.NoWorkers = b.NoWorkers
	b.Cache.ReadOnly = b.Check
	return b
}

// Close stops the workers.
func (b *Builder) Close() { b.runner.Close() }

// run is one build.
type run struct {
	*Builder
	ctx     context.Context
	report  *Report
	sources *depgraph.Snapshot
	others  *depgraph.Snapshot // compilers and outputs, which are not inputs to watch
	next    summary
	uploads errgroup.Group
	unlock  func()
}

// errWaited means that another build held the project, so what was read before is out of date.
var errWaited = errors.New("waited for another build")

// Build brings the outputs up to date. If it fails, they stay as they were.
func (b *Builder) Build(ctx context.Context) *Report {
	start := time.Now()
	if b.memo == nil {
		b.loadSummary(ctx)
	}
	for {
		r := b.newRun(ctx)
		err := r.build()
		if errors.Is(err, errWaited) {
			continue
		}
		r.finish(err)
		r.report.Duration = time.Since(start)
		return r.report
	}
}

func (b *Builder) newRun(ctx context.Context) *run {
	r := &run{Builder: b, ctx: ctx, report: &Report{}, unlock: func() {}}
	r.sources, r.others = depgraph.NewSnapshot(b.Root, b.memo), depgraph.NewSnapshot(b.Root, b.memo)
	if b.Now != nil {
		r.sources.Now, r.others.Now = b.Now, b.Now
	}
	r.uploads.SetLimit(cache.Parallel)
	return r
}

func (r *run) build() error {
	if r.upToDate() {
		return nil
	}
	// The check above looked at what the last build needed, which this one may not.
	r.sources = r.sources.Again()
	defer func() { r.unlock() }()
	for _, phase := range []func() error{r.makePlan, r.lock, r.findTools, r.connect} {
		if err := phase(); err != nil {
			return err
		}
	}
	results, err := r.resolveJobs()
	if err != nil {
		return err
	}
	modules, err := r.linkModules(results)
	if err != nil {
		return err
	}
	outputs, err := r.renderOutputs(modules)
	if err != nil {
		return err
	}
	if r.Check {
		return r.checkOutputs(outputs)
	}
	if err := r.writeOutputs(outputs); err != nil {
		r.next.retry = true // a full disk or an open file may pass with no change to any input
		return err
	}
	r.noteChanges(modules)
	return nil
}

// finish completes the report, and keeps what the next build can use.
func (r *run) finish(err error) {
	report := r.report
	if r.ctx.Err() != nil && err != nil {
		report.Diagnostics, err = nil, errors.New("interrupted; the outputs are as they were")
	}
	report.Diagnostics = append(report.Diagnostics, diag.From(err)...).Merged()
	_ = r.uploads.Wait() // the store keeps its own error

	fresh := r.keepMemo()
	if !report.UpToDate {
		r.next.Inputs, r.next.Folders = r.sources.Observed(), r.sources.Folders()
		r.next.Modules, r.next.Warnings, r.next.Jobs = report.Modules, report.Diagnostics, report.Jobs
		r.next.Reusable = err == nil && !r.next.volatile
		if err != nil {
			r.next.Outputs = r.last.Outputs
		}
		r.last = r.next
	}
	if fresh || !report.UpToDate {
		r.saveSummary()
	}

	troubles := []error{r.Cache.Err()}
	if troubles[0] == nil {
		troubles[0] = r.Cache.Tidy()
	}
	if r.remote != nil && r.remote != r.remoteWarned && r.remote.Err() != nil {
		troubles, r.remoteWarned = append(troubles, r.remote.Err()), r.remote
	}
	for _, trouble := range troubles {
		if trouble != nil {
			report.Diagnostics = append(report.Diagnostics, diag.Diagnostic{Severity: diag.Warning, Message: trouble.Error()})
		}
	}
}

// forEach calls do for each index below n, on at most limit goroutines.
func forEach(n, limit int, do func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(n, limit) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	running.Wait()
}

// Path gives the name by which to open a path of a [Report].
func (b *Builder) Path(name string) string { return depgraph.OSPath(b.Root, name) }
