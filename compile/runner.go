package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/shaderbuild/shaderbuild/compile/internal/backend"
	"github.com/shaderbuild/shaderbuild/compile/internal/inputs"
	"github.com/shaderbuild/shaderbuild/compile/internal/worker"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/process"
)

// DefaultTimeout is how long one job may take before its compiler counts as hung.
const DefaultTimeout = 10 * time.Minute

// Runner is the [Executor] of this machine, or with a Launcher that of others. It runs
// jobs, as many at once as its callers ask. It keeps workers between jobs, until Close.
type Runner struct {
	Root      string // the folder that jobs' paths are relative to
	Timeout   time.Duration
	NoWorkers bool // always run the executable
	// Launcher, if set, runs every job's executable. Its errors are those of Compile.
	Launcher Launcher

	pool    worker.Pool
	modules worker.Modules
	mu      sync.Mutex
	store   *inputs.Store // of the latest Files
}

// NewRunner returns a Runner for jobs in the folder root.
func NewRunner(root string) *Runner { return &Runner{Root: root, Timeout: DefaultTimeout} }

// ServeWorker turns the process into a worker, never to return, if a [Runner]
// started it as one. Otherwise it does nothing.
func ServeWorker() { worker.Serve() }

// task is what a tool is asked to do.
type task struct {
	backend.Task
	tool *Tool
}

func newTask(tool *Tool, job *Job, preprocess bool) task {
	return task{backend.Task{Job: job, Preprocess: preprocess, Options: tool.Options}, tool}
}

// rawResult is what a compiler gave, and how it ran.
type rawResult struct {
	backend.Raw
	volatile    bool
	whyNoWorker error
}

// launchError is an error of the [Runner.Launcher].
type launchError struct{ error }

// Compile runs a job. Its error is the context's or the Launcher's; all else is in the Result.
func (r *Runner) Compile(ctx context.Context, tool *Tool, job *Job, files Files) (*Result, error) {
	result, err := r.do(ctx, newTask(tool, job, job.Purpose == backend.ForText), files)
	if err != nil || job.Purpose == "" {
		return result, err
	}
	if result.Diagnostics.Failed() || len(result.Code) == 0 {
		result.Code = []byte(Nothing)
	}
	result.Volatile = result.Volatile || result.Transient
	result.Transient = false
	result.Diagnostics = nil
	return result, nil
}

// Expand returns the job's source as its compiler's preprocessor prints it. If that fails, the error is a [diag.List].
func (r *Runner) Expand(ctx context.Context, tool *Tool, job *Job, files Files) ([]byte, error) {
	result, err := r.do(ctx, newTask(tool, job, true), files)
	if err != nil {
		return nil, err
	} else if result.Diagnostics.Failed() {
		return nil, result.Diagnostics
	}
	return result.Code, nil
}

func (r *Runner) do(ctx context.Context, t task, files Files) (*Result, error) {
	read := inputs.NewReader(inputs.View{Store: r.storeOf(files)})
	result, err := r.attempt(ctx, t, read)
	if err == nil && result.Diagnostics.Failed() && !result.Transient && read.LeniencyMayHelp() {
		exact := result.Probes
		result, err = r.attempt(ctx, t, inputs.NewReader(inputs.View{Store: read.Store, Lenient: true}))
		result.Probes = append(result.Probes, exact...) // they decide whether the first attempt still fails
	}
	if err != nil {
		return nil, err
	}
	if r.Launcher == nil {
		t.tool.askAgain(ctx)
	}
	result.Volatile = result.Volatile || t.tool.Changed()
	return result, ctx.Err()
}

func (r *Runner) storeOf(files Files) *inputs.Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store == nil || r.store.Files != files {
		r.store = &inputs.Store{Files: files}
	}
	return r.store
}

func (r *Runner) attempt(ctx context.Context, t task, read *inputs.Reader) (*Result, error) {
	result := &Result{}
	job := t.Job
	raw, err := r.runChecked(ctx, t, read)
	_, refused := errors.AsType[diag.Diagnostic](err)
	switch launch, notLaunched := errors.AsType[launchError](err); {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case notLaunched:
		return result, launch.error
	case err != nil && !refused:
		result.Transient = true
		err = fmt.Errorf("%s failed: %w", job.Compiler, err)
	case read.Err != nil:
		err = read.Err
		_, result.Transient = errors.AsType[*fs.PathError](err) // another program may have had the file locked
	case err == nil:
		result.Diagnostics = t.Diagnose(raw.Raw, read)
	}
	if err == nil && !result.Diagnostics.Failed() {
		var made backend.Finished
		made, err = t.Finish(raw.Raw, read)
		result.Code = made.Code
		result.PDB = made.PDB
		result.DebugInfo = made.DebugInfo
		_, result.Transient = errors.AsType[backend.Damaged](err)
	}
	result.Diagnostics = append(result.Diagnostics, diag.From(err).InFile(job.Source)...)
	result.Probes = read.Probes()
	result.WhyNoWorker = raw.whyNoWorker
	result.FromModules = raw.FromModules
	result.Volatile = result.Volatile || raw.volatile
	return result, nil
}

// runChecked runs a job unless it has no source, or its includes never end. Those errors are diagnostics.
func (r *Runner) runChecked(ctx context.Context, t task, read *inputs.Reader) (rawResult, error) {
	ctx, cancel := r.limit(ctx)
	defer cancel()
	job := t.Job
	if read.File(job.Source) == nil {
		return rawResult{}, diag.Errorf(diag.Place{File: job.Source}, "cannot read the source: %v", fs.ErrNotExist)
	}
	if trial := inputs.NewTrial(inputs.NewGraph(t.Search(), inputs.NewReader(read.View))); trial != nil {
		detoured := inputs.NewReader(inputs.View{Store: &inputs.Store{Files: trial}, Lenient: read.Lenient})
		raw, err := r.run(ctx, task{t.ForIncludes(), t.tool}, detoured)
		if err == nil {
			err = trial.Verdict(t.ParseLog(raw.Log))
		}
		if err != nil || raw.Failed { // after some errors dxc reports no more, but goes on
			inputs.NewGraph(t.Search(), read) // the failure depends on all its files
			return raw, err
		}
	}
	return r.runWithMacros(ctx, t, read)
}

// runWithMacros runs a job, and runs it again if it needs macros to keep its compiler from a fault.
func (r *Runner) runWithMacros(ctx context.Context, t task, read *inputs.Reader) (rawResult, error) {
	raw, err := r.run(ctx, t, read)
	if err != nil || !t.MayNeedMacros(raw.Raw, read) {
		return raw, err
	}
	text, err := r.run(ctx, newTask(t.tool, t.Job, true), read)
	if err != nil || text.Failed {
		return text, err
	}
	if mended, needed := t.WithMacros(raw.Raw, text.Output); needed {
		return r.run(ctx, task{mended, t.tool}, read)
	}
	return raw, nil
}

func (r *Runner) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.Timeout, timeout(r.Timeout))
}

type timeout time.Duration

func (t timeout) Error() string { return fmt.Sprintf("it did not finish within %v", time.Duration(t)) }

// run gives a job to a worker if it can. One that crashes a worker gets one try
// with the executable, which has its own stack, threads and libraries.
func (r *Runner) run(ctx context.Context, t task, read *inputs.Reader) (rawResult, error) {
	w, whyNoWorker := r.acquire(ctx, t)
	if whyNoWorker == nil {
		raw, err := r.modules.Run(ctx, w, t.Task, read)
		r.pool.Release(w)
		if _, crashed := errors.AsType[process.Crash](err); !crashed {
			return rawResult{Raw: raw}, err
		}
		whyNoWorker = fmt.Errorf("the worker failed: %w", err)
	}
	raw, err := runExecutable(ctx, r.launch, t, read)
	raw.whyNoWorker = whyNoWorker
	return raw, err
}

func (r *Runner) launch(ctx context.Context, cmd *Command) (*Outcome, error) {
	launcher := r.Launcher
	if launcher == nil {
		launcher = launchHere
	}
	outcome, err := launcher(ctx, cmd)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && r.Launcher != nil {
		err = launchError{err}
	}
	return outcome, err
}

// StartWorker readies a worker for a tool. If none can run, the error says why.
func (r *Runner) StartWorker(ctx context.Context, tool *Tool) error {
	w, err := r.acquire(ctx, newTask(tool, &Job{Compiler: tool.Compiler}, false))
	if err == nil {
		r.pool.Release(w)
	}
	return err
}

// acquire returns a worker that is free, or the reason to run the executable.
func (r *Runner) acquire(ctx context.Context, t task) (*worker.Worker, error) {
	tool := t.tool
	switch {
	case r.Launcher != nil:
		return nil, errors.New("the job ran on another machine")
	case r.NoWorkers:
		return nil, errors.New("workers are turned off")
	case tool.Library == "":
		return nil, tool.noLibrary
	case !t.FitsLibrary():
		return nil, errors.New("only the executable can take the job, with its flags")
	}
	at := backend.Location{Compiler: tool.Compiler, Executable: tool.Executable, Library: tool.Library}
	return r.pool.Acquire(ctx, worker.Setup{Location: at, Dir: r.Root, Environ: tool.environ, Key: tool})
}

// Close stops the workers, and returns when they are gone. No job may be under
// way. The Runner can be used again.
func (r *Runner) Close() {
	r.pool.Close()
	r.modules.Clear()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store = nil
}
