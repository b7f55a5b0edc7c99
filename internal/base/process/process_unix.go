//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Isolate puts a child in a process group of its own. Ctrl-C then reaches it
// only through us, and cancelling it also ends whatever a wrapper started.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	}
}

// passFile lets a child inherit a file, and returns the number by which it can take that.
func passFile(cmd *exec.Cmd, file *os.File) uintptr {
	cmd.ExtraFiles = []*os.File{file}
	return 3 // the first after standard error
}

// takeFile opens what passFile passed, and keeps it from our own children.
func takeFile(number uintptr) *os.File {
	unix.CloseOnExec(int(number))
	return os.NewFile(number, "parent")
}

// PeakMemory returns the most bytes that this process has used.
func PeakMemory() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it fails only on bad arguments
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

// Crashed reports whether a process ended otherwise than by exiting.
func Crashed(state *os.ProcessState) bool { return !state.Exited() }

// HasEnded reports whether it is certain that no process of this id runs.
func HasEnded(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
