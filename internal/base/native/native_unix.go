//go:build unix

package native

import "github.com/ebitengine/purego"

func open(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func symbol(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

// Wide returns the address of a wchar_t string, which is UTF-32 here.
func (a *Arena) Wide(s string) uintptr { return PinSlice(a, append([]rune(s), 0)) }

// FromWide reads a wchar_t string.
func FromWide(address uintptr) string { return string(Terminated[rune](address)) }

// OnLargeStack calls a function whose calls into libraries need as much stack as a C
// program has. The caller must be locked to the main thread, which here has that much.
func OnLargeStack(f func()) { f() }
