package compile

import "syscall"

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// selfPath names the running program even after its file was replaced by another release.
func selfPath() (string, error) { return "/proc/self/exe", nil }

// workerEnvironment keeps glibc from handing memory back after each job, only to fault it in again.
func workerEnvironment() []string {
	return []string{"GLIBC_TUNABLES=glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432"}
}
