// Package cmake holds the file that CMake projects include, so that the program can print it.
package cmake

import _ "embed"

// Script is the text of Shaderbuild.cmake.
//
//go:embed Shaderbuild.cmake
var Script string
