package pack

import "embed"

// CHeader is the reader for C99 and C++.
//
//go:embed shaderbuild_pack.h
var CHeader string

// CReflectionHeader reads the reflection in a pack. It goes after [CHeader].
//
//go:embed shaderbuild_reflection.h
var CReflectionHeader string

// GoSource holds the files of this reader, for generated code to copy.
//
//go:embed pack.go list.go find.go code.go linked.go reflection.go
var GoSource embed.FS
