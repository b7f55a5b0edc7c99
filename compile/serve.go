package compile

import (
	"bufio"
	"encoding/gob"
	"os"
	"runtime"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// library is a compiler loaded into a worker.
type library interface {
	run(job *Job, preprocess bool, read readFunc) rawResult
}

// readFunc returns the text of a file, if it is there.
type readFunc func(path string) ([]byte, bool)

func isWorker() bool { return len(os.Args) == 2 && os.Args[1] == workerArg }

func init() {
	if isWorker() {
		runtime.LockOSThread() // compilers recurse deeply, and the main thread has the largest stack
	}
}

// ServeWorker turns the process into a worker, never to return, if a [Runner]
// started it as one. Otherwise it does nothing.
func ServeWorker() {
	if !isWorker() {
		return
	}
	s := server{inbox: make(chan toWorker), out: gob.NewEncoder(takeStdout())}
	go func() {
		for in := gob.NewDecoder(bufio.NewReaderSize(os.Stdin, 64<<10)); ; {
			var message toWorker
			if in.Decode(&message) != nil {
				os.Exit(0)
			}
			s.inbox <- message
		}
	}()

	tool := (<-s.inbox).Tool
	lib, err := tool.Compiler.backend().load(tool)
	if err != nil {
		s.send(fromWorker{Err: err.Error()})
		os.Exit(1)
	}
	s.send(fromWorker{})
	for message := range s.inbox {
		if message.Forget {
			s.files = map[string]*heldFile{}
		}
		s.serve(lib, message.Job, message.Preprocess)
	}
}

// server is the worker's end.
type server struct {
	inbox chan toWorker
	out   *gob.Encoder
	files map[string]*heldFile
}

type heldFile struct {
	text           []byte
	found          bool
	checked, blind bool
}

func (s *server) send(message fromWorker) {
	if s.out.Encode(message) != nil {
		os.Exit(0)
	}
}

func (s *server) serve(lib library, job *Job, preprocess bool) {
	backend := job.Compiler.backend()
	var asked []string
	blind := false
	result := lib.run(job, preprocess, func(name string) ([]byte, bool) {
		name = depgraph.Normalize(name)
		f := s.files[name]
		if f == nil {
			s.send(fromWorker{Want: name})
			answer := <-s.inbox
			f = &heldFile{text: answer.File, found: answer.Found}
			s.files[name] = f
		}
		asked = append(asked, name)
		if preprocess && backend.blindSpot != nil && !f.checked {
			f.checked, f.blind = true, backend.blindSpot(f.text)
		}
		blind = blind || f.blind
		if f.found && backend.adapt != nil {
			return backend.adapt(job, name, f.text), true
		}
		return f.text, f.found
	})
	for _, d := range job.Defines {
		blind = blind || preprocess && backend.blindSpot != nil && backend.blindSpot([]byte(d.Value))
	}
	result.Blind = blind
	s.send(fromWorker{Result: &result, Asked: asked, Peak: peakMemory()})
}
