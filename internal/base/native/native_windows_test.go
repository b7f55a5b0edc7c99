package native_test

import (
	"os"
	"path/filepath"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
)

func TestTheStackIsAsLargeAsThatOfDXC(t *testing.T) {
	limits := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetCurrentThreadStackLimits")
	var low, high uintptr
	native.OnLargeStack(func() { _, _, _ = limits.Call(uintptr(unsafe.Pointer(&low)), uintptr(unsafe.Pointer(&high))) })
	if high-low < 10_000_000 {
		t.Errorf("the stack has %d bytes", high-low)
	}
}

func TestALibraryFindsOthersBesideItByName(t *testing.T) {
	system, _ := windows.GetSystemDirectory()
	small, err := os.ReadFile(filepath.Join(system, "bcryptprimitives.dll"))
	if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "") // a loaded library cannot be deleted
	for _, name := range []string{"first.dll", "beside-first.dll"} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), small, 0o666)
		}
	}
	if err == nil {
		_, err = native.Open(filepath.Join(dir, "first.dll"))
	}
	if err == nil { // as Slang does
		_, err = windows.LoadLibraryEx("beside-first.dll", 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	}
	if err != nil {
		t.Fatal(err)
	}
}
