package process

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Role is the argument with which this same program is started as a worker. A worker exchanges gob messages with its
// parent. It reads standard input, and answers on a pipe that the next argument names, since a library that it loads
// may print to standard output.
type Role string

const pipeBuffer = 64 << 10

// IsOurs reports whether this process was started in the role.
func (r Role) IsOurs() bool { return len(os.Args) == 3 && os.Args[1] == string(r) }

// Parent returns the worker's end of the exchange.
func Parent() (*gob.Decoder, *gob.Encoder) {
	pipe, err := strconv.ParseUint(os.Args[2], 10, 64)
	if err != nil {
		os.Exit(2)
	}
	return gob.NewDecoder(bufio.NewReaderSize(os.Stdin, pipeBuffer)), gob.NewEncoder(takeFile(uintptr(pipe)))
}

// Worker is the parent's end.
type Worker struct {
	cmd    *exec.Cmd
	pipes  [2]*os.File
	send   *gob.Encoder
	answer *gob.Decoder
	stderr FirstBytes
	exited chan struct{}
}

// Start starts a worker in a folder, which may be "", and with an environment.
func (r Role) Start(dir string, environment []string) (*Worker, error) {
	self, err := executable()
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
	w := &Worker{
		cmd: exec.Command(self, string(r)), pipes: [2]*os.File{input, output}, exited: make(chan struct{}),
		send: gob.NewEncoder(input), answer: gob.NewDecoder(bufio.NewReaderSize(output, pipeBuffer)),
		stderr: FirstBytes{Limit: MaxLogBytes},
	}
	w.cmd.Args[0] = os.Args[0]
	w.cmd.Dir = dir
	w.cmd.Env = environment
	w.cmd.Stdin = childIn
	w.cmd.Stderr = &w.stderr
	w.cmd.WaitDelay = time.Second // a child of the library's may keep standard error open
	Isolate(w.cmd)
	w.cmd.Args = append(w.cmd.Args, strconv.FormatUint(uint64(passFile(w.cmd, childOut)), 10))
	if err := errors.Join(w.cmd.Start(), childOut.Close()); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go func() {
		_ = w.cmd.Wait() // Exchange reads the state
		close(w.exited)
	}()
	return w, nil
}

// Exchange sends a message and reads the reply. After an error the worker has ended. The error is a [Crash], unless
// ctx has ended it.
func (w *Worker) Exchange(ctx context.Context, message, reply any) error {
	keepAlive := context.AfterFunc(ctx, w.kill)
	answered := w.send.Encode(message) == nil && w.answer.Decode(reply) == nil
	if keepAlive() && answered {
		return nil
	}
	w.Stop()
	return cmp.Or(context.Cause(ctx), error(Crash(cmp.Or(causeIn(w.stderr.Bytes()), w.cmd.ProcessState.String()))))
}

// causeIn returns the line with which the Go runtime names a signal or an exception, after the one before it, in which
// a library may have said why. Without such a line it returns the first. The dump that follows is of no use.
func causeIn(stderr []byte) string {
	lines := strings.Split(strings.TrimSpace(string(stderr)), "\n")
	at := max(0, slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "SIG") || strings.HasPrefix(line, "Exception ")
	}))
	return strings.Join(strings.Fields(strings.Join(lines[max(0, at-1):at+1], " ")), " ")
}

// Alive reports whether the process still runs.
func (w *Worker) Alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

// kill ends the process, and at once any exchange with it.
func (w *Worker) kill() {
	_ = w.cmd.Process.Kill() // it may be gone already
	for _, pipe := range w.pipes {
		_ = pipe.SetDeadline(time.Now()) // Windows has none, and the pipe breaks with the process
	}
}

// Stop ends the process and waits for it. It may be called again.
func (w *Worker) Stop() {
	w.kill()
	<-w.exited
	for _, pipe := range w.pipes {
		_ = pipe.Close()
	}
}
