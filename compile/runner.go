package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// DefaultTimeout is how long one job may take before its compiler counts as hung.
const DefaultTimeout = 10 * time.Minute

// Runner is the [Executor] of this machine. It runs jobs, as many at once as its callers ask. It keeps workers between jobs, until Close.
type Runner struct {
	Root      string // the folder that jobs' paths are relative to
	Timeout   time.Duration
	NoWorkers bool // never take the tuned path

	mu     sync.Mutex
	idle   map[*Tool][]*worker
	broken map[*Tool]error // libraries that would not load
}

// NewRunner returns a Runner for jobs in the folder root.
func NewRunner(root string) *Runner {
	return &Runner{Root: root, Timeout: DefaultTimeout, idle: map[*Tool][]*worker{}, broken: map[*Tool]error{}}
}

// rawResult is what a compiler gave.
type rawResult struct {
	Failed bool
	Output []byte
	Log    string
	Blind  bool // preprocessed text may not show all that matters

	volatile bool
	paths    *strings.Replacer // from the names that the executable saw to the job's
}

// Compile runs a job. Its error is the context's; all else is in the Result.
func (r *Runner) Compile(ctx context.Context, tool *Tool, job *Job, files Files) (*Result, error) {
	result, read := r.attempt(ctx, tool, job, view{files: files})
	if result.Code == nil && ctx.Err() == nil && read.missedOtherCase() {
		exact := result.Probes
		result, _ = r.attempt(ctx, tool, job, view{files, true})
		result.Probes = append(result.Probes, exact...) // they decide whether the first attempt still fails
	}
	return result, ctx.Err()
}

func newReader(tool *Tool, v view) *reader {
	return &reader{view: v, tool: tool, found: map[string]string{}}
}

func (r *Runner) attempt(ctx context.Context, tool *Tool, job *Job, v view) (*Result, *reader) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it did not finish within %v", r.Timeout))
	defer cancel()
	read, result := newReader(tool, v), &Result{}
	fail := func(err error) (*Result, *reader) {
		result.Probes = read.probes()
		result.Diagnostics = append(result.Diagnostics, diag.From(err).InFile(job.Source)...)
		return result, read
	}
	if _, ok := read.read(job.Source); !ok {
		return fail(errors.Join(read.err, fmt.Errorf("cannot read the source: %w", fs.ErrNotExist)))
	}

	var raw rawResult
	w, err := r.worker(ctx, tool, job)
	if result.WhyNoWorker = err; err == nil {
		raw, err = w.run(ctx, job, false, read)
		r.release(tool, w)
	} else {
		raw, err = runExecutable(ctx, job, read)
	}
	if err != nil {
		result.Transient = true
		return fail(fmt.Errorf("%s failed: %w", job.Compiler, err))
	}
	if read.err != nil {
		return fail(read.err)
	}
	if result.Diagnostics = diagnose(job, raw, read); !result.Diagnostics.Failed() {
		m, err := finish(job, raw, read)
		if err != nil {
			return fail(err)
		}
		result.Code, result.DebugInfo = spirv.Bytes(m.Words()), m.HasDebugInfo()
	}
	result.Probes, result.Volatile = read.probes(), raw.volatile
	return result, read
}

func finish(job *Job, raw rawResult, read *reader) (*spirv.Module, error) {
	m, err := spirv.Parse(raw.Output)
	if err != nil {
		return nil, fmt.Errorf("cannot read the output of %s: %w", job.Compiler, err)
	}
	if err = checkTarget(job, m); err == nil && raw.paths != nil {
		m, err = replaceInStrings(m, raw.paths)
	}
	if err != nil {
		return nil, err
	}
	return job.Compiler.backend().finish(job, m, read)
}

// Preprocess returns the text that the job's compiler would parse, and where it
// looked for it. Modules that Slang imports are in neither. It gives up where
// equal text would not prove an equal result, and on the general path, where it
// would cost as much as a compile.
func (r *Runner) Preprocess(ctx context.Context, tool *Tool, job *Job, files Files) (text []byte, probes []Probe, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	w, err := r.worker(ctx, tool, job)
	if err != nil {
		return nil, nil, false
	}
	read := newReader(tool, view{files: files})
	raw, err := w.run(ctx, job, true, read)
	r.release(tool, w)
	if err != nil || read.err != nil || raw.Failed || raw.Blind || strings.TrimSpace(raw.Log) != "" {
		return nil, nil, false
	}
	if refuseShiftedBindings(job, read) != nil { // it looks at inactive text too
		return nil, nil, false
	}
	return raw.Output, read.probes(), true
}

// Tuned returns nil if the tool's library loads and works, and otherwise why not.
func (r *Runner) Tuned(ctx context.Context, tool *Tool) error {
	w, err := r.worker(ctx, tool, &Job{Compiler: tool.Compiler})
	if err == nil {
		r.release(tool, w)
	}
	return err
}

// worker returns a worker that is free, or the reason to run the executable.
func (r *Runner) worker(ctx context.Context, tool *Tool, job *Job) (*worker, error) {
	switch {
	case r.NoWorkers:
		return nil, errors.New("the library is turned off")
	case tool.Library == "":
		return nil, tool.noLibrary
	case job.Compiler.backend().needsExecutable(job):
		return nil, errors.New("the job has flags that only the executable takes")
	}
	for {
		r.mu.Lock()
		var w *worker
		if idle := r.idle[tool]; len(idle) > 0 {
			w, r.idle[tool] = idle[len(idle)-1], idle[:len(idle)-1] // the last one used is the warmest
		}
		broken := r.broken[tool]
		r.mu.Unlock()
		switch {
		case w != nil && w.alive():
			return w, nil
		case w != nil:
			w.stop()
			continue
		case broken != nil:
			return nil, broken
		}
		w, err := startWorker(ctx, tool, r.Root)
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%s does not load: %w", tool.Library, err)
			r.mu.Lock()
			r.broken[tool] = err
			r.mu.Unlock()
		}
		return w, err
	}
}

func (r *Runner) release(tool *Tool, w *worker) {
	if w.spent {
		w.stop()
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle[tool] = append(r.idle[tool], w)
}

// Close stops the workers, and returns when they are gone. No job may be under
// way. The Runner can be used again.
func (r *Runner) Close() {
	var stopping sync.WaitGroup
	for _, workers := range r.idle {
		for _, w := range workers {
			stopping.Go(w.stop)
		}
	}
	stopping.Wait()
	clear(r.idle)
	clear(r.broken)
}
