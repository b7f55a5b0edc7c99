package worker

import (
	"encoding/gob"
	"os"
	"runtime"

	"github.com/shaderbuild/shaderbuild/compile/internal/inputs"
	"github.com/shaderbuild/shaderbuild/internal/base/native"
	"github.com/shaderbuild/shaderbuild/internal/base/process"
)

func init() {
	if role.IsOurs() {
		runtime.LockOSThread() // the main thread has the largest stack, except on Windows
	}
}

// Serve turns the process into a worker, never to return, if a [Pool] started it as one.
func Serve() {
	if !role.IsOurs() {
		return
	}
	in, out := process.Parent()
	s := server{inbox: make(chan toWorker), out: out}
	go func() {
		for {
			var message toWorker
			if in.Decode(&message) != nil {
				os.Exit(0)
			}
			s.inbox <- message
		}
	}()

	native.OnLargeStack(s.serve)
}

// server is the worker's end. As a [inputs.Provider], it asks its parent for what it does not remember.
type server struct {
	inbox chan toWorker
	out   *gob.Encoder
	files map[string]*inputs.File // nil for one that is not there
	asked []string                // by the job under way
}

func (s *server) serve() {
	lib, err := (<-s.inbox).Location.Load()
	if err != nil {
		s.send(fromWorker{Err: err.Error()})
		os.Exit(1)
	}
	s.send(fromWorker{})
	for message := range s.inbox {
		if message.Forget {
			s.files = map[string]*inputs.File{}
		}
		s.asked = s.asked[:0]
		result := lib.Run(message.Task, inputs.NewFeed(s, message.Task.Adaptations(), message.Lenient))
		s.send(fromWorker{Result: &result, Asked: s.asked, Peak: process.PeakMemory()})
	}
}

func (s *server) send(message fromWorker) {
	if s.out.Encode(message) != nil {
		os.Exit(0)
	}
}

func (s *server) File(name string) *inputs.File {
	s.asked = append(s.asked, name)
	f, known := s.files[name]
	if known {
		return f
	}
	s.send(fromWorker{Want: name})
	if answer := <-s.inbox; answer.Found {
		f = inputs.NewFile(answer.Text, answer.Digest)
	}
	s.files[name] = f
	return f
}

func (s *server) Identify(name string) string {
	s.send(fromWorker{Identify: name})
	return (<-s.inbox).Identity
}
