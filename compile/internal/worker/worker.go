// Package worker runs tasks in processes that keep a compiler's library loaded.
package worker

import (
	"cmp"
	"context"
	"errors"

	"github.com/shaderbuild/shaderbuild/compile/internal/backend"
	"github.com/shaderbuild/shaderbuild/compile/internal/inputs"
	"github.com/shaderbuild/shaderbuild/internal/base/process"
)

// role is that of a worker that compiles. These are its messages:
//
//	parent: Location    worker: nothing, or Err
//	parent: Task        worker: any number of Want and Identify, each of which is answered; then Result
//
// It ends when its input does, even in the middle of a job, so it cannot outlive its parent.
const role process.Role = "--compile-worker"

type toWorker struct {
	Location backend.Location

	Task    backend.Task
	Lenient bool
	Forget  bool // drop the files of earlier jobs

	Found    bool
	Text     []byte
	Digest   [32]byte
	Identity string
}

type fromWorker struct {
	Err      string
	Want     string
	Identify string
	Result   *backend.Raw
	Asked    []string // every file of the job, also those that the worker remembered
	Peak     int64    // the most memory that the worker has used
}

// maxGrowth is how far a worker may grow beyond its first job before it is replaced.
const maxGrowth = 256 << 20

// Worker is the parent's end.
type Worker struct {
	*process.Worker

	key       any
	view      inputs.View // whose files the worker remembers
	firstPeak int64
	spent     bool
}

func startWorker(ctx context.Context, setup Setup) (*Worker, error) {
	started, err := role.Start(setup.Dir, append(process.WorkerEnvironment(), setup.Environ()...))
	if err != nil {
		return nil, err
	}
	var reply fromWorker
	if err := started.Exchange(ctx, &toWorker{Location: setup.Location}, &reply); err != nil {
		return nil, err
	}
	if reply.Err != "" {
		started.Stop()
		return nil, errors.New(reply.Err)
	}
	return &Worker{Worker: started, key: setup.Key}, nil
}

// Run does a task. If the worker dies, the error is a [process.Crash].
func (w *Worker) Run(ctx context.Context, t backend.Task, read *inputs.Reader) (backend.Raw, error) {
	message := &toWorker{Task: t.Placed(), Lenient: read.Lenient, Forget: w.view != read.View}
	w.view = read.View
	for {
		var reply fromWorker
		switch err := w.Exchange(ctx, message, &reply); {
		case err != nil:
			return backend.Raw{}, err
		case reply.Identify != "":
			message = &toWorker{Identity: read.Identify(reply.Identify)}
		case reply.Result == nil:
			message = &toWorker{}
			// The job's own reader hears of the file later, in the order of the search.
			if f := inputs.NewReader(read.View).File(reply.Want); f != nil {
				message.Found = true
				message.Text = f.Text
				message.Digest = f.Digest
			}
		default:
			for _, name := range reply.Asked {
				read.File(name)
			}
			w.firstPeak = cmp.Or(w.firstPeak, reply.Peak)
			w.spent = reply.Peak > w.firstPeak+maxGrowth
			return *reply.Result, nil
		}
	}
}
