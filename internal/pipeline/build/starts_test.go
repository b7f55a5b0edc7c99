package build_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

const assembledKernel = `OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "kernel.comp"
OpSource GLSL 450 %file "void main() {}"
%void = OpTypeVoid
%function = OpTypeFunction %void
%main = OpFunction %void None %function
%start = OpLabel
OpReturn
OpFunctionEnd
`

func setFile(name, text string) keyEdit {
	return keyEdit{[]string{name}, change(func(files map[string]string, _ *build.Options) { files[name] = text })}
}

func setKey(value any, path ...string) keyEdit { return keyEdit{path, value} }

// Some keys are only made in a project that has more than keysManifest.
func TestAnEditFromAnotherStartEqualsACleanBuild(t *testing.T) {
	testkit.Need(t, "spirv-as")
	only := change(func(_ map[string]string, options *build.Options) { options.Only = options.Path("used.txt") })
	for name, c := range map[string]struct{ start, edits []keyEdit }{
		"a list of variants": {
			start: []keyEdit{
				{[]string{"--only"}, only},
				setFile("used.txt", "PS_MODE_0\npost_frag_hlsl_MODE_0\n"),
				setFile("unused.comp.hlsl", "RWBuffer<uint> b : register(u3);\n"+
					"[numthreads(1, 1, 1)] void main() { b[0] = 1; }\n"),
				setKey(tomlTable{"source": "unused.comp.hlsl"}, "shader", "unused"),
			},
			edits: []keyEdit{
				setFile("used.txt", "PS_MODE_0\npost_frag_hlsl_MODE_1\n"),
				setFile("used.txt", "PS_MODE_1\npost_frag_hlsl_MODE_0\n"),
				{[]string{"a binding"}, changeText("unused.comp.hlsl", "u3", "u4")},
				setKey("renamed", "shader", "unused", "name"),
			},
		},
		"sources that are SPIR-V": {
			start: []keyEdit{
				setFile("a.spvasm", assembledKernel),
				setFile("b.spvasm", assembledKernel),
				setKey(tomlTable{"source": "a.spvasm", "module": "ready"}, "shader", "a"),
				setKey(tomlTable{"source": "b.spvasm", "module": "ready"}, "shader", "b"),
			},
			edits: []keyEdit{
				{[]string{"a size"}, changeText("b.spvasm", "1 1 1", "2 1 1")},
				setKey(true, "debug"),
				setKey("1.3", "spirv"),
			},
		},
		"a newer grammar": {
			start: []keyEdit{
				setFile("next.spvasm", strings.Replace(assembledKernel, "OpReturn", "!0x0001ea60 OpReturn", 1)),
				setKey(tomlTable{"source": "next.spvasm", "module": "next"}, "shader", "next"),
				// With MODE it would get a warning, and so never be passed over.
				setKey(tomlTable{}, "permute"),
				setKey(tomlTable{"MODE": 0}, "defines"),
				setKey(false, "module", "next", "link"),
				setFile("next.json", `{"instructions": [{"opname": "OpNext", "opcode": 60001}]}`),
				setKey("next.json", "grammar"),
				setKey(true, "debug"), // without the grammar, its debug info cannot be taken out
			},
			edits: []keyEdit{{[]string{"the grammar"}, changeText("next.json", "60001", "60000")}},
		},
		"files that variants share": {
			start: []keyEdit{
				setKey("{format}/{stem}.blob", "blob"),
				setKey(tomlTable{"path": "{format}/{module}.c", "header": "{format}/{module}.h"}, "array"),
			},
			edits: []keyEdit{
				{[]string{"a header"}, changeText("first/v.h", "V 1", "V 3")},
				setKey("uint8_t", "array", "element"),
			},
		},
		"the quick optimizer": {
			start: []keyEdit{setKey("quick", "optimize")},
			edits: []keyEdit{
				{[]string{"a body"}, changeText("lit.hlsl", "p.xy", "p.zw")},
				setKey(tomlTable{"EXTRA": 5}, "defines"),
				setKey("speed", "optimize"),
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			trial := newKeysTrial(t, compile.Glslc, c.edits, c.start...)
			for i, edit := range c.edits {
				if trial.clean[i]["depfile"] == "" || maps.Equal(trial.clean[i], trial.base) {
					t.Errorf("the edit to %s changes no output: %s", edit.key(), trial.clean[i]["diagnostics"])
				}
			}
			if stale := trial.firstStale(t); stale != "" {
				t.Error(stale)
			}
		})
	}
}
