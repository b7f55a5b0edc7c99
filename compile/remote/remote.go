// Package remote runs jobs on a farm: a server of the Remote Execution API v2,
// such as Buildbarn, and its workers. docs/teams.md is its manual.
//
// A job goes as the same command that would run the executable here, with the
// compiler among its inputs. The steps are:
//
//  1. Ask the farm's cache, and believe only a success that has all its outputs.
//  2. Upload the files that the farm lacks, each once for all jobs.
//  3. Have a worker run the command.
//  4. Fetch the outputs, and check each against its digest.
//
// The first sign that the farm fails, hangs or loses files turns it off for good.
package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/wire"
)

// Error means that the farm has failed. It says nothing of the job, and every later call gives it at once.
type Error struct {
	Address string // without credentials
	Cause   string
}

func (e *Error) Error() string { return fmt.Sprintf("the farm at %s failed: %s", e.Address, e.Cause) }

// LocalOnly is the error for a job that cannot run on another machine, and says why. The farm takes other jobs as before.
type LocalOnly string

func (e LocalOnly) Error() string { return "the job cannot run on the farm, because " + string(e) }

// Executor is the [compile.Executor] of a farm.
type Executor struct {
	config  *config
	runner  *compile.Runner
	life    context.Context // ends with an Error, or at Close
	end     context.CancelCauseFunc
	connect func() (*storage, error)

	sources sources
	tools   sync.Map // by *compile.Tool, a *traveller
}

// FromEnvironment returns the farm that SHADERBUILD_EXECUTOR names, or nil if it is not set.
// Nothing is read or sent before the first job.
func FromEnvironment() (*Executor, error) {
	if os.Getenv(Variable) == "" {
		return nil, nil
	}
	c, err := readConfig(os.Getenv)
	if err != nil {
		return nil, err
	}
	return newExecutor(c), nil
}

func newExecutor(c *config) *Executor {
	e := &Executor{config: c}
	e.runner = &compile.Runner{Launcher: e.launch, Timeout: math.MaxInt64} // the watchdog keeps the time, since a wait in the queue is not the job's fault
	e.life, e.end = context.WithCancelCause(context.Background())
	e.connect = sync.OnceValues(e.open)
	return e
}

// String gives the address, without credentials.
func (e *Executor) String() string { return e.config.address }

// Slots is how many jobs to keep under way.
func (e *Executor) Slots() int { return e.config.slots }

// Architecture is that of the workers, such as "amd64". They run Linux.
func (e *Executor) Architecture() string { return e.config.arch }

// Close drops the connections, and ends the jobs that are under way.
func (e *Executor) Close() { e.fail(errors.New("it was closed")) }

// Err returns the [Error], once the farm has failed.
func (e *Executor) Err() error { return context.Cause(e.life) }

// fail turns the farm off. The first cause stays, since the others follow from it.
func (e *Executor) fail(cause error) {
	e.end(&Error{e.config.address, e.config.printable(cause.Error())})
}

// open makes the first call, so that the jobs share one connection and a wrong setting fails once.
func (e *Executor) open() (*storage, error) {
	const getCapabilities = api + "Capabilities/GetCapabilities"
	transport, err := newTransport(e.config)
	if err != nil {
		return nil, err
	}
	dog := &watchdog{timeout: e.config.timeout}
	s := &storage{channel: &channel{e.config, transport, dog.moved}, dog: dog, life: e.life, batchBytes: maxBatchBytes, uploads: map[digest]*upload{}}
	ask := func() (wire.Message, error) {
		return s.unary(e.life, getCapabilities, wire.Message{}.Text(1, s.instance))
	}
	go func() {
		e.fail(dog.run(e.life, func() { _, _ = ask() })) // a refusal is a sign of life too
		transport.CloseIdleConnections()
	}()
	defer dog.ask()()
	// ServerCapabilities { cache_capabilities = 1 { max_batch_total_size_bytes = 4 }; execution_capabilities = 2 { exec_enabled = 2 } }
	capabilities, err := ask()
	if err != nil {
		return nil, err
	}
	if capabilities.Get(2).GetInt(2) == 0 {
		return nil, errors.New("it runs no jobs for this instance name and these credentials")
	}
	if limit := capabilities.Get(1).GetInt(4); limit > 0 {
		s.batchBytes = min(limit, s.batchBytes)
	}
	return s, nil
}

// history is what became of one job's commands. It reaches launch through the context.
type history struct {
	skipCache, usedCache bool
	lacksOutput          bool // the last one, which ended as a success
}

type historyKey struct{}

// Compile runs a job on the farm. Its error is the context's, an [*Error] or [LocalOnly].
func (e *Executor) Compile(ctx context.Context, tool *compile.Tool, job *compile.Job, files compile.Files) (*compile.Result, error) {
	if err := e.Err(); err != nil {
		return nil, err
	}
	h := &history{}
	ctx = context.WithValue(ctx, historyKey{}, h)
	result, err := e.runner.Compile(ctx, tool, job, files)
	if err == nil && result.Code == nil && h.usedCache { // a bad entry must not stick, and a new run replaces it
		h.skipCache = true
		result, err = e.runner.Compile(ctx, tool, job, files)
	}
	// Only the runner knows when that is how a compiler reports an error.
	if err == nil && h.lacksOutput && (result.Code != nil || result.Transient) {
		e.fail(errLost)
		return nil, e.Err()
	}
	return result, err
}

// Takes returns nil if a compiler can travel to the workers, and otherwise [LocalOnly].
func Takes(tool *compile.Tool) error {
	switch {
	case tool.IsWrapper():
		return LocalOnly(tool.Executable + " is a wrapper, and what it starts is not known")
	case len(tool.Options) > 0:
		return LocalOnly(fmt.Sprintf("%s needs another compiler on this machine for it", tool.Compiler))
	}
	return nil
}

func (e *Executor) launch(caller context.Context, cmd *compile.Command) (*compile.Outcome, error) {
	if cmd.Leaky {
		return nil, LocalOnly("it may read files that are not known beforehand, as with an absolute #include or a response file")
	}
	if err := Takes(cmd.Tool); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	outcome, err := e.run(ctx, cmd)
	if caller.Err() != nil {
		return nil, caller.Err()
	}
	if err != nil {
		e.fail(err)
		return nil, e.Err()
	}
	return outcome, nil
}

func (e *Executor) run(ctx context.Context, cmd *compile.Command) (*compile.Outcome, error) {
	t := e.traveller(cmd.Tool)
	if err := t.ready(ctx); err != nil {
		return nil, err
	}
	s, a := t.storage, e.config.newAction(cmd, t.shipment, e.sources.folder(cmd))
	h := ctx.Value(historyKey{}).(*history)
	if !h.skipCache {
		outcome, err := s.cached(ctx, a)
		if outcome != nil || err != nil {
			h.usedCache, h.lacksOutput = true, false
			return outcome, err
		}
	}
	outcome, err := s.fresh(ctx, a)
	if err != nil {
		return nil, err
	}
	h.lacksOutput = outcome.ExitCode == 0 && !a.isWhole(outcome)
	if outcome.ExitCode != 0 {
		err = t.starts(ctx)
	}
	return outcome, err
}
