package compile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
)

// A worker is this same program, started with workerArg. It exchanges gob
// messages with its parent over its standard input and output:
//
//	parent: Tool        worker: Ready, or Err
//	parent: Job         worker: Want, any number of times, each answered with File; then Result
//
// It ends when its input does, even in the middle of a job, so it cannot outlive its parent.
const workerArg = "--compile-worker"

type toWorker struct {
	Tool       *Tool
	Job        *Job
	Preprocess bool
	Forget     bool // drop the files of earlier jobs
	File       []byte
	Found      bool
}

type fromWorker struct {
	Err    string
	Want   string
	Result *rawResult
	Asked  []string // every file of the job, also those that the worker remembered
	Peak   int64    // the most memory that the worker has used
}

// maxGrowth is how far a worker may grow beyond its first job before it is replaced.
const maxGrowth = 256 << 20

// worker is the parent's end.
type worker struct {
	cmd    *exec.Cmd
	pipes  [2]*os.File
	send   *gob.Encoder
	answer *gob.Decoder
	stderr firstBytes
	exited chan struct{}

	view      view              // whose files the worker remembers
	found     map[string]string // those files, as in a reader
	firstPeak int64
	spent     bool
}

func startWorker(ctx context.Context, tool *Tool, root string) (*worker, error) {
	self, err := selfPath()
	if err != nil {
		return nil, err
	}
	childIn, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	output, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	w := &worker{
		cmd: exec.Command(self, workerArg), pipes: [2]*os.File{input, output}, exited: make(chan struct{}),
		send: gob.NewEncoder(input), answer: gob.NewDecoder(bufio.NewReaderSize(output, 64<<10)),
	}
	w.cmd.Args[0] = os.Args[0]
	w.cmd.Dir, w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr = root, childIn, childOut, &w.stderr
	w.cmd.Env = append(workerEnvironment(), os.Environ()...)
	isolate(w.cmd)
	err = w.cmd.Start()
	if err = errors.Join(err, childOut.Close()); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() {
		_ = w.cmd.Wait() // failure reads the state
		close(w.exited)
	}()

	defer context.AfterFunc(ctx, w.kill)()
	reply, err := w.exchange(ctx, &toWorker{Tool: tool})
	if err == nil && reply.Err != "" {
		err = errors.New(reply.Err)
	}
	if err != nil {
		w.stop()
		return nil, err
	}
	return w, nil
}

func (w *worker) run(ctx context.Context, job *Job, preprocess bool, read *reader) (rawResult, error) {
	defer context.AfterFunc(ctx, w.kill)()
	message := &toWorker{Job: job, Preprocess: preprocess, Forget: w.view != read.view}
	if message.Forget {
		w.view, w.found = read.view, map[string]string{}
	}
	// Files are fetched through a reader of their own, so that the job's has them in the order of the search.
	fetch := &reader{view: read.view, found: w.found}
	for {
		reply, err := w.exchange(ctx, message)
		if err != nil {
			return rawResult{}, err
		}
		if reply.Result == nil {
			message = &toWorker{}
			message.File, message.Found = fetch.read(reply.Want)
			continue
		}
		for _, name := range reply.Asked {
			read.note(name, w.found[name], w.found[name] != "")
		}
		if fetch.err != nil {
			read.err, w.view = fetch.err, view{} // the next job must meet the error too
		}
		w.firstPeak = cmp.Or(w.firstPeak, reply.Peak)
		w.spent = reply.Peak > w.firstPeak+maxGrowth || ctx.Err() != nil
		return *reply.Result, nil
	}
}

func (w *worker) exchange(ctx context.Context, message *toWorker) (reply fromWorker, err error) {
	if w.send.Encode(message) == nil && w.answer.Decode(&reply) == nil {
		return reply, nil
	}
	w.spent = true
	w.kill()
	<-w.exited
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	// The Go runtime follows the first line with a dump that says nothing of the compiler.
	first, _, _ := strings.Cut(strings.TrimSpace(w.stderr.String()), "\n")
	return reply, fmt.Errorf("it crashed (%s)", cmp.Or(first, w.cmd.ProcessState.String()))
}

func (w *worker) alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

func (w *worker) kill() { _ = w.cmd.Process.Kill() } // it may be gone already

func (w *worker) stop() {
	w.kill()
	<-w.exited
	for _, pipe := range w.pipes {
		_ = pipe.Close()
	}
}

// firstBytes keeps the start of what a process prints.
type firstBytes struct {
	mu   sync.Mutex
	text []byte
}

func (f *firstBytes) Write(p []byte) (int, error) {
	const limit = 1 << 20
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = append(f.text, p[:min(len(p), limit-len(f.text))]...)
	return len(p), nil
}

func (f *firstBytes) String() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return string(f.text)
}
