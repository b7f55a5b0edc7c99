package process

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// joinJob puts this process, and so its children, in a job object that ends them all when it ends.
var joinJob = sync.OnceFunc(func() {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return // workers still end with their input
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
		windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		_ = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
})

// Isolate makes Ctrl-C reach a child only through us, and cancelling it also end whatever a wrapper started.
func Isolate(cmd *exec.Cmd) {
	joinJob()
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error {
			// The handle keeps the number from going to another process. One that cannot be ended has ended.
			_ = cmd.Process.WithHandle(func(uintptr) { _ = endTree(uint32(cmd.Process.Pid), 0) })
			return nil
		}
	}
}

// passFile lets a child that is isolated inherit a file, and returns the number by which it can take that.
func passFile(cmd *exec.Cmd, file *os.File) uintptr {
	// If this fails, so does the child's start.
	_ = windows.SetHandleInformation(windows.Handle(file.Fd()),
		windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
	cmd.SysProcAttr.AdditionalInheritedHandles = []syscall.Handle{syscall.Handle(file.Fd())}
	return file.Fd()
}

// takeFile opens what passFile passed, and keeps it from our own children.
func takeFile(number uintptr) *os.File {
	windows.CloseOnExec(windows.Handle(number))
	return os.NewFile(number, "parent")
}

var processMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// PeakMemory returns the most bytes that this process has used.
func PeakMemory() int64 {
	var counters struct {
		size, faults uint32
		peak         uintptr
		_            [7]uintptr
	}
	_, _, _ = processMemoryInfo.Call(uintptr(windows.CurrentProcess()),
		uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.peak)
}

// executable names the running program.
func executable() (string, error) { return os.Executable() }

// WorkerEnvironment returns the variables that tune a worker.
func WorkerEnvironment() []string { return nil }

// Crashed recognises the code of an exception. dxc's own failures are HRESULTs, which start with 8.
func Crashed(state *os.ProcessState) bool { return uint32(state.ExitCode())>>28 == 0xC }

// HasEnded reports whether it is certain that no process of this id runs. One that has ended can still be opened
// for as long as another holds a handle to it.
func HasEnded(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	event, err := windows.WaitForSingleObject(handle, 0)
	return err == nil && event == windows.WAIT_OBJECT_0
}
