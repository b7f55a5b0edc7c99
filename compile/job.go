// Package compile runs one job through one real compiler: dxc, glslc or slangc.
//
// There are two paths, which give the same bytes. The tuned path keeps the
// compiler's library loaded in a worker process. The general path runs the
// executable. On both, the compiler sees only files that came through [Files],
// so the result knows all that it depends on.
//
// A program that uses the tuned path must call [ServeWorker] first thing in main.
package compile

import (
	"strconv"
	"strings"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Compiler names a compiler.
type Compiler string

// The compilers.
const (
	DXC    Compiler = "dxc"
	Glslc  Compiler = "glslc"
	Slangc Compiler = "slangc"
)

// Compilers lists them all.
var Compilers = []Compiler{DXC, Glslc, Slangc}

// Language is a source language.
type Language string

// The languages.
const (
	HLSL  Language = "hlsl"
	GLSL  Language = "glsl"
	Slang Language = "slang"
)

// Compiler returns the compiler that a language goes to by default.
func (l Language) Compiler() Compiler {
	switch l {
	case HLSL:
		return DXC
	case Slang:
		return Slangc
	}
	return Glslc
}

// Format is a kind of compiled code.
type Format uint8

// The formats.
const (
	SPIRV Format = iota
	DXIL
)

// Formats lists them all.
var Formats = []Format{SPIRV, DXIL}

// String gives the name that the manifest uses.
func (f Format) String() string { return [...]string{"spirv", "dxil"}[f] }

// Layout is a set of rules for buffer members. The empty one is the compiler's own.
type Layout string

// The layouts.
const (
	LayoutDX     Layout = "dx"
	LayoutGL     Layout = "gl"
	LayoutScalar Layout = "scalar"
)

// Optimize is an optimization goal. The empty one is the compiler's default.
type Optimize string

// The goals.
const (
	OptimizeNone  Optimize = "none"
	OptimizeSpeed Optimize = "speed"
	OptimizeSize  Optimize = "size"
)

// Define is a macro.
type Define struct{ Name, Value string }

// ParseDefine reads the NAME or NAME=VALUE of a -D option. It checks neither part.
func ParseDefine(arg string) Define {
	name, value, hasValue := strings.Cut(arg, "=")
	if !hasValue {
		value = "1"
	}
	return Define{name, value}
}

// AllSpaces is the Space of a [Shift] that holds wherever no other names the space.
const AllSpaces = -1

// Registers lists the classes of HLSL register.
const Registers = "bstu"

// Shift is what is added to an HLSL register's number to give its binding.
type Shift struct {
	Register byte // one of [Registers]
	Space    int
	By       uint32
}

// Job is one compile. Its paths have forward slashes, and are relative to the
// root of the [Runner] or absolute.
type Job struct {
	Compiler Compiler
	Language Language
	Format   Format
	Source   string
	Entry    string
	Stage    spirv.Stage
	Target   spirv.Target

	ShaderModel      string // "6.5", or "" for a default
	Include          []string
	Defines          []Define
	Shifts           []Shift
	Layout           Layout
	RowMajor         bool
	InvertY          bool
	Optimize         Optimize
	Debug            bool
	WarningsAsErrors bool
	Flags            []string
}

// backend is what differs between compilers.
type backend struct {
	// check finds a setting that the compiler cannot honour.
	check func(*Job) *Unsupported
	// args gives the command line, less the output. Libraries get the same.
	args func(*Job) []string
	// outputArgs make the executable write a binary, and name the files that it read in list or on standard output.
	outputArgs func(binary, list string) []string
	// needsExecutable reports whether the job has flags that the library would ignore.
	needsExecutable func(*Job) bool
	// adapt makes up, in a file's text, for what the compiler lacks. It may be nil.
	adapt func(job *Job, path string, text []byte) []byte
	// blindSpot reports whether text can matter in a way that preprocessed output does not show. It may be nil.
	blindSpot func(text []byte) bool
	parseLog  func(log string) diag.List
	// finish mends a module, so that both paths give the same.
	finish func(*Job, *spirv.Module, *reader) (*spirv.Module, error)
	load   func(tool *Tool) (library, error)

	libraries []string          // the names of its library, best first
	related   []string          // parts of the names of all files that are the compiler
	install   map[string]string // by system, a way to get it other than the Vulkan SDK
}

func (c Compiler) backend() *backend {
	switch c {
	case DXC:
		return &dxcBackend
	case Slangc:
		return &slangcBackend
	}
	return &glslcBackend
}

// Unsupported is a setting that the job's compiler cannot honour.
type Unsupported struct {
	Setting string // its key in the manifest
	Cause   string
	Fix     string
}

// Check returns the first setting that the compiler cannot honour, or nil.
func (j *Job) Check() *Unsupported { return j.Compiler.backend().check(j) }

// Args returns the compiler's command line, without the executable and the output.
func (j *Job) Args() []string { return j.Compiler.backend().args(j) }

// AppendKey appends bytes that differ between any two jobs whose results could, given the same files and compiler.
func (j *Job) AppendKey(key []byte) []byte {
	for _, arg := range j.Args() {
		key = append(append(key, arg...), 0)
	}
	// Not every compiler has these on its command line.
	return strconv.AppendBool(strconv.AppendBool(key, j.RowMajor), j.Debug)
}

// Pick finds the job's entry point in its result, which for a ray-tracing library holds others too.
func (j *Job) Pick(entries []spirv.EntryPoint) (int, error) {
	for i, e := range entries {
		if e.Name != j.Entry {
			continue
		}
		if e.Model.Stage() != j.Stage {
			return 0, diag.Errorf(diag.Place{File: j.Source}, "%s is a %v shader, not a %v shader", j.Entry, e.Model.Stage(), j.Stage).
				WithHint("make the stage in the manifest and in the source agree")
		}
		return i, nil
	}
	missing := j.missingEntry()
	if j.Stage.IsRayTracing() {
		missing = missing.WithHint("a ray-tracing entry point needs the attribute [shader(%q)]", j.Stage.HLSL())
	}
	return 0, missing
}

// NoEntryPoint starts the message of the error for an entry point that does not exist.
const NoEntryPoint = "there is no entry point"

func (j *Job) missingEntry() diag.Diagnostic {
	return diag.Errorf(diag.Place{File: j.Source}, "%s %q in %s", NoEntryPoint, j.Entry, j.Source).
		WithHint("check its spelling, and that no #if hides it")
}

// flipsY reports whether InvertY applies: only these stages write a position.
func (j *Job) flipsY() bool {
	return j.InvertY && j.Stage&(spirv.Vertex|spirv.TessellationEvaluation|spirv.Geometry|spirv.Mesh) != 0
}

// compilerTarget is the target to ask for. Vulkan 1.4 has the SPIR-V of 1.3, and fewer compilers know it.
func (j *Job) compilerTarget() spirv.Target { return min(j.Target, spirv.Vulkan13) }

// sourceArg keeps a file name from being read as an option or a response file.
func (j *Job) sourceArg() string {
	if j.Source[0] == '-' || j.Source[0] == '@' {
		return "./" + j.Source
	}
	return j.Source
}

// searchArgs gives the macros and the include path, which all compilers spell alike.
func (j *Job) searchArgs(args []string) []string {
	for _, d := range j.Defines {
		args = append(args, "-D"+d.Name+"="+d.Value)
	}
	for _, dir := range j.Include {
		args = append(args, "-I"+dir)
	}
	return args
}

// when appends args if a condition holds.
func when(condition bool, list []string, args ...string) []string {
	if condition {
		return append(list, args...)
	}
	return list
}
