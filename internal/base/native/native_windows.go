package native

import (
	"path/filepath"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

func open(path string) (uintptr, error) {
	// Never the working folder: a checkout must not be able to plant a DLL.
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(path) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(handle), err
}

func symbol(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}

// Wide returns the address of a wchar_t string, which is UTF-16 here.
func (a *Arena) Wide(s string) uintptr { return PinSlice(a, append(utf16.Encode([]rune(s)), 0)) }

// FromWide reads a wchar_t string.
func FromWide(address uintptr) string { return string(utf16.Decode(Terminated[uint16](address))) }
