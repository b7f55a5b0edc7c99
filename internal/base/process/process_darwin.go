package process

import (
	"os"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

// executable names the running program.
func executable() (string, error) { return os.Executable() }

// WorkerEnvironment returns the variables that tune a worker.
func WorkerEnvironment() []string { return nil }
