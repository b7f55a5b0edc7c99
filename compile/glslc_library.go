package compile

import (
	"bytes"
	"errors"

	"github.com/ebitengine/purego"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// shaderc is glslc's library. It takes options one call at a time, so run must stay in step with glslcArgs.
type shaderc struct {
	functions        map[string]*native.Func
	compiler         uintptr
	resolve, release uintptr

	// The job under way, for the callbacks.
	job   *Job
	read  readFunc
	arena native.Arena
}

var shadercFunctions = []string{
	"compiler_initialize", "compile_into_spv", "compile_into_preprocessed_text",
	"compile_options_initialize", "compile_options_release", "compile_options_add_macro_definition",
	"compile_options_set_source_language", "compile_options_set_target_env", "compile_options_set_include_callbacks",
	"compile_options_set_hlsl_io_mapping", "compile_options_set_auto_bind_uniforms", "compile_options_set_binding_base",
	"compile_options_set_invert_y", "compile_options_set_generate_debug_info", "compile_options_set_optimization_level",
	"compile_options_set_warnings_as_errors",
	"result_get_compilation_status", "result_get_bytes", "result_get_length", "result_get_error_message", "result_release",
}

// shadercKinds gives each stage's shaderc_shader_kind.
var shadercKinds = map[spirv.Stage]uintptr{
	spirv.Vertex: 0, spirv.Fragment: 1, spirv.Compute: 2, spirv.Geometry: 3, spirv.TessellationControl: 4, spirv.TessellationEvaluation: 5,
	spirv.RayGeneration: 14, spirv.AnyHit: 15, spirv.ClosestHit: 16, spirv.Miss: 17, spirv.Intersection: 18, spirv.Callable: 19,
	spirv.Task: 26, spirv.Mesh: 27,
}

func loadShaderc(tool *Tool) (library, error) {
	lib, err := native.Open(tool.Library)
	if err != nil {
		return nil, err
	}
	s := &shaderc{functions: map[string]*native.Func{}}
	for _, name := range shadercFunctions {
		s.functions["shaderc_"+name] = new(native.Func)
	}
	if err := lib.Bind(s.functions); err != nil {
		return nil, err
	}
	if s.compiler = s.call("compiler_initialize"); s.compiler == 0 {
		return nil, errors.New("shaderc_compiler_initialize failed")
	}
	s.resolve = purego.NewCallback(s.include)
	s.release = purego.NewCallback(func(_, _ uintptr) uintptr { return 0 })
	return s, nil
}

func (s *shaderc) call(name string, args ...uintptr) uintptr {
	return s.functions["shaderc_"+name].Call(args...)
}

func (s *shaderc) run(j *Job, preprocess bool, read readFunc) rawResult {
	s.job, s.read = j, read
	defer s.arena.Free()
	text, _ := read(j.Source)
	options := s.call("compile_options_initialize")
	defer s.call("compile_options_release", options)
	set := func(condition bool, name string, args ...uintptr) {
		if condition {
			s.call("compile_options_"+name, append([]uintptr{options}, args...)...)
		}
	}
	const vulkan, hlsl, forSize, forSpeed = 0, 1, 1, 2
	set(true, "set_include_callbacks", s.resolve, s.release, 0)
	set(true, "set_target_env", vulkan, 1<<22|uintptr(j.compilerTarget()-spirv.Vulkan10)<<12)
	set(j.Language == HLSL, "set_source_language", hlsl)
	set(j.Language == HLSL, "set_hlsl_io_mapping", 1)
	set(j.Language == HLSL, "set_auto_bind_uniforms", 1)
	for _, shift := range j.Shifts {
		set(true, "set_binding_base", glslcShifts[shift.Register].kind, uintptr(shift.By))
	}
	set(j.flipsY(), "set_invert_y", 1)
	set(j.Debug || glslcOptimizes(j), "set_generate_debug_info")
	set(j.Optimize == OptimizeSpeed, "set_optimization_level", forSpeed)
	set(j.Optimize == OptimizeSize, "set_optimization_level", forSize)
	set(j.WarningsAsErrors, "set_warnings_as_errors")
	for _, d := range j.Defines {
		set(true, "add_macro_definition", s.arena.String(d.Name), uintptr(len(d.Name)), s.arena.String(d.Value), uintptr(len(d.Value)))
	}

	function := "compile_into_spv"
	if preprocess {
		function = "compile_into_preprocessed_text"
	}
	result := s.call(function, s.compiler, s.arena.String(string(text)), uintptr(len(text)), shadercKinds[j.Stage],
		s.arena.String(j.sourceArg()), s.arena.String(j.Entry), options)
	defer s.call("result_release", result)
	return rawResult{
		Failed: int32(s.call("result_get_compilation_status", result)) != 0,
		Output: bytes.Clone(native.View[byte](s.call("result_get_bytes", result), int(s.call("result_get_length", result)))),
		Log:    native.String(s.call("result_get_error_message", result)),
	}
}

func (s *shaderc) include(_, requested, kind, requesting, depth uintptr) uintptr {
	const quoted, maxDepth = 0, 200 // a cycle would otherwise take all memory
	answer := func(name, content string) uintptr {
		return native.Pin(&s.arena, &[5]uintptr{s.arena.String(name), uintptr(len(name)), s.arena.String(content), uintptr(len(content))})
	}
	if depth > maxDepth {
		return answer("", endlessIncludes)
	}
	for _, candidate := range glslcCandidates(s.job, native.String(requesting), native.String(requested), int32(kind) == quoted) {
		if text, ok := s.read(candidate); ok {
			return answer(candidate, string(text))
		}
	}
	return answer("", "Cannot find or open include file.")
}
