package compile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

var glslcBackend = backend{
	check:           checkGlslc,
	args:            glslcArgs,
	outputArgs:      func(binary, list string) []string { return []string{"-MD", "-MF", list, "-o", binary} },
	needsExecutable: func(j *Job) bool { return len(j.Flags) > 0 }, // the library takes no command line
	adapt:           adaptForGlslc,
	blindSpot:       func(text []byte) bool { return stageMacro().Match(text) },
	parseLog:        parseClangLog,
	finish:          finishGlslc,
	load:            loadShaderc,
	libraries: []string{
		"libshaderc_shared.so.1", "libshaderc_shared.so", "libshaderc.so.1",
		"libshaderc_shared.1.dylib", "libshaderc_shared.dylib", "libshaderc.1.dylib",
		"shaderc_shared.dll", "libshaderc_shared.dll", "shaderc.dll",
	},
	related: []string{"shaderc", "glslang", "spirv-tools", "libspirv.", "spirv.dll"},
	install: map[string]string{
		"linux":  "the package glslc (Debian, Ubuntu, Fedora) or shaderc (Arch, conda-forge)",
		"darwin": "run brew install shaderc",
	},
}

// shaderc preprocesses every file as a vertex shader for no SPIR-V version, so these macros differ from a compile's.
var stageMacro = source.Pattern(`GL_[A-Z_]+_SHADER|GL_ARB_bindless_texture`)

func checkGlslc(j *Job) *Unsupported {
	const useDXC = `use compiler = "dxc"`
	namedSpace := slices.ContainsFunc(j.Shifts, func(s Shift) bool { return s.Space != AllSpaces })
	switch {
	case j.Language == Slang:
		return &Unsupported{"compiler", "glslc does not compile Slang", `use compiler = "slangc"`}
	case j.Language == GLSL && j.Entry != "main":
		return &Unsupported{"entries", "the entry point of a GLSL shader is always main", "call it main here, and give it another name in the module with name"}
	case j.Language == GLSL && j.Layout != "" && j.Layout != LayoutGL:
		return &Unsupported{"layout", "GLSL takes its buffer layout from the source", `set layout = "gl" for this shader, and write layout(scalar) where you want it`}
	case j.Language == GLSL && j.RowMajor:
		return &Unsupported{"matrix", "GLSL takes its matrix order from the source", `set matrix = "column" for this shader, and write layout(row_major) where you want it`}
	case j.Language == GLSL && j.flipsY():
		return &Unsupported{"invert_y", "glslc cannot flip Y in GLSL", "set invert_y = false for this shader, and negate gl_Position.y in the source"}
	case j.Language == GLSL && j.ShaderModel != "":
		return &Unsupported{"shader_model", "GLSL has no shader model", "remove it"}
	case j.Language == GLSL && len(j.Shifts) > 0:
		return &Unsupported{"shift", "GLSL has no registers to shift", "remove it"}
	case j.Language == GLSL:
	case j.ShaderModel != "":
		return &Unsupported{"shader_model", "glslc has no shader models", "remove it, or " + useDXC}
	case j.Layout != "":
		return &Unsupported{"layout", "glslc lays HLSL buffers out by rules of its own", "remove it, or " + useDXC}
	case namedSpace:
		return &Unsupported{"shift", "glslc shifts all register spaces alike", "remove the named spaces, or " + useDXC}
	case j.Stage.IsRayTracing() || j.Stage == spirv.Task || j.Stage == spirv.Mesh:
		return &Unsupported{"compiler", fmt.Sprintf("glslc has no %v shaders in HLSL", j.Stage), useDXC}
	}
	return nil
}

// glslcShifts gives the option and the shaderc_uniform_kind of each register class.
var glslcShifts = map[byte]struct {
	option string
	kind   uintptr
}{'s': {"-fsampler-binding-base", 1}, 't': {"-ftexture-binding-base", 2}, 'b': {"-fubo-binding-base", 3}, 'u': {"-fuav-binding-base", 5}}

func glslcOptimizes(j *Job) bool { return j.Optimize == OptimizeSpeed || j.Optimize == OptimizeSize }

func glslcArgs(j *Job) []string {
	args := append(make([]string, 0, 16), "-x", string(j.Language), "-fshader-stage="+j.Stage.Extension(), "--target-env="+j.compilerTarget().String())
	// As in dxc, a register's letter picks its shift and a resource without one gets a free binding.
	args = when(j.Language == HLSL, args, "-fentry-point="+j.Entry, "-fhlsl-iomap", "-fauto-bind-uniforms")
	for _, s := range j.Shifts {
		args = append(args, glslcShifts[s.Register].option, fmt.Sprint(s.By))
	}
	args = when(j.flipsY(), args, "-finvert-y")
	// Without -g the optimizer drops names too, so finishGlslc drops the rest instead.
	args = when(j.Debug || glslcOptimizes(j), args, "-g")
	args = when(j.Optimize == OptimizeSpeed, args, "-O")
	args = when(j.Optimize == OptimizeSize, args, "-Os")
	args = when(j.WarningsAsErrors, args, "-Werror")
	return append(append(j.searchArgs(args), j.Flags...), j.sourceArg())
}

var (
	pragmaOnce     = source.Pattern(`(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b`)
	stageAttribute = source.Pattern(`\[[ \t]*shader[ \t]*\([ \t]*"\w+"[ \t]*\)[ \t]*\]`)
	includeLine    = source.Pattern(`(?m)^[ \t]*#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>)`)
)

// adaptForGlslc supplies #pragma once, backslashes in includes, [shader]
// attributes and row-major matrices. Every line keeps its number.
func adaptForGlslc(j *Job, name string, text []byte) []byte {
	if bytes.IndexByte(text, '\\') >= 0 {
		text = includeLine().ReplaceAllFunc(text, func(line []byte) []byte { return bytes.ReplaceAll(line, []byte(`\`), []byte("/")) })
	}
	if j.Language == HLSL && bytes.Contains(text, []byte("shader")) { // it warns of each
		text = stageAttribute().ReplaceAllLiteral(text, nil)
	}
	once := bytes.Contains(text, []byte("once")) && pragmaOnce().Match(text)
	switch {
	case name == j.Source && once:
		text = pragmaOnce().ReplaceAllLiteral(text, nil)
	case once:
		hash := sha256.Sum256([]byte(path.Clean(name)))
		guard := fmt.Sprintf("SHADERBUILD_ONCE_%X", hash[:8])
		text = fmt.Appendf(nil, "#ifndef %s\n#line 1\n%s\n#endif\n", guard, pragmaOnce().ReplaceAllLiteral(text, []byte("#define "+guard)))
	}
	if name == j.Source && j.RowMajor {
		text = append([]byte("#pragma pack_matrix(row_major)\n#line 1\n"), text...)
	}
	return text
}

// glslcCandidates lists where the executable looks for an include. It spells
// the paths as the executable does, since debug info holds them.
func glslcCandidates(j *Job, from, name string, quoted bool) []string {
	if depgraph.IsAbs(name) {
		return []string{name}
	}
	candidates := when(quoted, nil, from[:strings.LastIndexAny(from, `/\`)+1]+name)
	for _, dir := range j.Include {
		candidates = append(candidates, dir+"/"+name)
	}
	return candidates
}

func finishGlslc(j *Job, m *spirv.Module, files *reader) (*spirv.Module, error) {
	if err := refuseShiftedBindings(j, files); err != nil {
		return nil, err
	}
	if j.Language == HLSL {
		var err error
		if m, err = makeScansExclusive(m); err != nil {
			return nil, err
		}
	}
	if glslcOptimizes(j) && !j.Debug && !slices.ContainsFunc(j.Flags, func(flag string) bool { return strings.HasPrefix(flag, "-g") }) {
		return m.StripDebugInfo()
	}
	return m, nil
}

// makeScansExclusive mends WavePrefixSum, WavePrefixProduct and WavePrefixCountBits.
// They leave out the lane's own value, and glslang counts it in. HLSL has no inclusive scan.
func makeScansExclusive(m *spirv.Module) (*spirv.Module, error) {
	const operation, inclusive, exclusive = 4, 1, 2
	if m.Version() < spirv.Version13 {
		return m, nil
	}
	return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
		switch in.Op() {
		case spirv.OpGroupNonUniformIAdd, spirv.OpGroupNonUniformFAdd, spirv.OpGroupNonUniformIMul, spirv.OpGroupNonUniformFMul, spirv.OpGroupNonUniformBallotBitCount:
			if in[operation] == inclusive {
				in = in.With(operation, exclusive)
			}
		}
		w.Copy(in)
	})
}
