package process

import "syscall"

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// executable names the running program even after its file was replaced by another release.
func executable() (string, error) { return "/proc/self/exe", nil }

// WorkerEnvironment tunes glibc's allocator, in which compilers spend a fifth of
// their time: it keeps freed memory for the next job, takes new memory in huge pages, and
// makes no heaps for the threads of Go's runtime. A larger tcache_count would make heavy
// HLSL a tenth slower.
func WorkerEnvironment() []string {
	return []string{"GLIBC_TUNABLES=glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432:" +
		"glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1:glibc.malloc.mxfast=0:glibc.malloc.arena_max=1"}
}
