package compile

import (
	"regexp"
	"slices"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// trap is a mistake whose error message leads people astray.
type trap struct {
	message func() *regexp.Regexp // in the error
	source  func() *regexp.Regexp // in some file that was read, or nil
	applies func(*Job) bool       // or nil
	hint    string
}

const (
	hintWave       = `wave and subgroup operations need target = "vulkan1.1" or later`
	hintRayTracing = `ray tracing and mesh shaders need target = "vulkan1.2" or later`
)

var traps = []trap{
	{
		message: source.Pattern(`BuiltIn.* Input storage class`), source: source.Pattern(`ext_builtin_output`),
		hint: "this built-in is an input: declare it with [[vk::ext_builtin_input(N)]] and static const, not with ext_builtin_output",
	},
	{
		message: source.Pattern(`Invalid built-in operand|SPIR-V is invalid.*(BuiltIn|Decorate requires)`), source: source.Pattern(`ext_builtin_`),
		hint: "check the number in ext_builtin_input against the BuiltIn table of SPIR-V; HitTriangleVertexPositionsKHR is 5335, and 5336 is its capability",
	},
	{
		message: source.Pattern(`SPIR-V CodeGen not available`),
		hint:    "this dxc, like the one in the Windows SDK, cannot make SPIR-V: put the Vulkan SDK's first on PATH, or set path under [tool.dxc]",
	},
	{
		message: source.Pattern(`Base-04781|None-10824`), // one rule, renumbered
		hint:    "an old dxc emits 64-bit bit-field instructions, which Vulkan forbids: update dxc, or use shifts and masks",
	},
	{
		message: source.Pattern(`(?i)SV_PrimitiveID.*E30702`), applies: func(j *Job) bool { return j.Stage.IsRayTracing() },
		hint: "call PrimitiveIndex() instead; this slangc does not take SV_PrimitiveID in a hit or intersection shader",
	},
	{
		message: source.Pattern(`required for Wave|GroupNonUniform|capability operand: 6[1-8]\b|subgroup.*requires SPIR-V 1.3`), applies: func(j *Job) bool { return j.Target < spirv.Vulkan11 },
		hint: hintWave,
	},
	{
		message: source.Pattern(`with SPIR-V 1.4 is required|not supported for current targeted SPIR-V|requires SPIR-V.* 1.4`), applies: func(j *Job) bool { return j.Target < spirv.Vulkan12 },
		hint: hintRayTracing,
	},
	{
		message: source.Pattern(``), applies: func(j *Job) bool { return j.Compiler == Glslc && j.Language == HLSL },
		source: source.Pattern(`\btemplate\s*<|vk::(ext_|Raw|BufferPointer|Spirv)|\w\s*:\s*\d+\s*;|\bRayQuery\b|DescriptorHeap\b|\benum\b|\b(select|and|or)\(`),
		hint:   `this HLSL uses features that glslc lacks, such as bit fields, templates or inline SPIR-V: use compiler = "dxc"`,
	},
}

// addHints puts the hint of each trap under the first error that it explains.
func addHints(j *Job, list diag.List, files *reader) {
	for _, t := range traps {
		if t.applies != nil && !t.applies(j) {
			continue
		}
		at := slices.IndexFunc(list, func(d diag.Diagnostic) bool { return d.Severity == diag.Error && t.message().MatchString(d.Message) })
		if at < 0 || list[at].Hint != "" {
			continue
		}
		for _, text := range files.texts() {
			if t.source == nil || t.source().Match(source.Blank(text)) {
				list[at].Hint = t.hint
			}
		}
	}
}

// checkTarget finds what slangc emits, with at most a warning, though the target cannot run it.
func checkTarget(j *Job, m *spirv.Module) error {
	for _, c := range m.Needs().Capabilities {
		hint := ""
		switch {
		case m.Version() < spirv.Version13 && c >= spirv.CapabilityGroupNonUniform && c <= spirv.CapabilityGroupNonUniformQuad:
			hint = hintWave
		case m.Version() < spirv.Version14 && (c == spirv.CapabilityRayTracingKHR || c == spirv.CapabilityMeshShadingEXT):
			hint = hintRayTracing
		default:
			continue
		}
		return diag.Errorf(diag.Place{File: j.Source}, "the shader needs the %v capability, which %v does not have", c, j.Target).WithHint("%s", hint)
	}
	return nil
}

// HintFor returns the hint for a message about a job that came from elsewhere, such as spirv-val, or "".
func HintFor(j *Job, message string) string {
	for _, t := range traps {
		if t.source == nil && (t.applies == nil || t.applies(j)) && t.message().MatchString(message) {
			return t.hint
		}
	}
	return ""
}
