package build_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/validate"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/tools/vkcompute"
	"github.com/shaderbuild/shaderbuild/spirv"
)

const quickKernel = `RWStructuredBuffer<uint> data : register(u0);
uint fold(RWStructuredBuffer<uint> from, uint count) {
	uint sum = 0;
	for (uint i = 1; i <= count; i++) {
		if (from[i] == 0) return sum;
		sum += from[i] * SCALE;
	}
	return sum;
}
[numthreads(1, 1, 1)] void main() { data[0] = fold(data, 3); }
`

func quickProject(t *testing.T, c compile.Compiler, source, settings string) *project {
	testkit.Need(t, string(c), "spirv-val")
	return newProject(t, map[string]string{
		"k.comp.hlsl": source,
		"shaderbuild.toml": fmt.Sprintf("compiler = %q\noptimize = 'quick'\ndefines.SCALE = 10\n%s\n", c, settings) +
			"shader.k = { source = 'k.comp.hlsl', name = 'main' }",
	})
}

// ranSteps names the steps of a build, with the reason of one that declined.
func ranSteps(report *build.Report) (text string) {
	for _, ran := range report.Ran {
		name := "compile:" + string(ran.Job.Optimize)
		if ran.Job.Step != nil {
			name = ran.Job.Step.Name()
		}
		text += strings.TrimSpace(name+" "+ran.Job.Declined+ran.Result.Declined) + "; "
	}
	return text
}

func TestQuickCodeRunsAndVerifies(t *testing.T) {
	for _, c := range compile.Compilers {
		t.Run(string(c), func(t *testing.T) {
			source := quickKernel
			if c == compile.Glslc { // glslang 16.4 makes invalid code of such a buffer as a parameter
				source = strings.NewReplacer("RWStructuredBuffer<uint> from, ", "", "from", "data", "data, ", "").
					Replace(source)
			}
			p := quickProject(t, c, source, "")
			testkit.Same(t, "the steps", ranSteps(p.build(1)), "compile:quick; optimize; ")
			if text := testkit.Disassemble(t, p.words()); strings.Contains(text, "OpFunctionCall") {
				t.Errorf("it was not optimized:\n%s", text)
			}
			got := testkit.Run(t, vkcompute.Kernel{Code: p.words(), Entry: "main"}, 0, 4, 5, 0)
			testkit.Same(t, "the sum", fmt.Sprint(got[0]), "90")
			p.Verify = true
			p.build(1) // the compiler's own code, to compare with
		})
	}
}

func TestQuickLeavesTheRestToTheCompiler(t *testing.T) {
	p := quickProject(t, compile.DXC, quickKernel, "debug = true")
	testkit.Contains(t, ranSteps(p.build(1)), "compile: dxc has the flag -fspv-debug=")

	// Only dxc's legalization finds that the texture is not known until the shader runs.
	const illegal = `Texture2D<float> a : register(t1), b : register(t2);
RWStructuredBuffer<float> data : register(u0);
[numthreads(1, 1, 1)] void main() {
	Texture2D<float> chosen = a;
	for (int i = 0; i < data[1]; i++) { if (data[i] > 0) chosen = b; }
	data[0] = chosen.Load(int3(0, 0, 0));
}`
	p = quickProject(t, compile.DXC, illegal, "")
	quick := p.try()
	p.write(map[string]string{"shaderbuild.toml": "shader.k = { source = 'k.comp.hlsl', name = 'main' }"})
	plain := p.try()
	if !plain.Failed() {
		t.Fatal("dxc takes the shader")
	}
	testkit.Same(t, "the errors", quick.Diagnostics.Error(), plain.Diagnostics.Error())
	testkit.Contains(t, ranSteps(quick), "compile:quick; optimize ", "; compile:; ")
}

func TestVerifyRefusesOptimizedCodeThatDiffers(t *testing.T) {
	testkit.Need(t, "glslc", "spirv-val")
	kernel := func(binding int) []byte {
		const source = "#version 450\nlayout(binding = %d) buffer B { uint d; };\nvoid main() { d = 1u; }"
		return testkit.Glslc(t, "comp", fmt.Sprintf(source, binding))
	}
	job := &compile.Job{Compiler: compile.Glslc, Target: spirv.Vulkan12}
	const store, copyMemory = 3<<16 | 62, 3<<16 | 63
	invalid := bytes.Replace(kernel(0), spirv.Bytes([]uint32{store}), spirv.Bytes([]uint32{copyMemory}), 1)
	for want, code := range map[string][]byte{"": kernel(0), "another reflection": kernel(1), "is invalid": invalid} {
		got, err := validate.Optimized(t.Context(), job, code, kernel(0))
		if err != nil || !strings.Contains(got.Text, want) || want == "" && got.Text != "" || got.Harmless {
			t.Errorf("got %v and %v, want %q", got, err, want)
		}
	}
	silent := testkit.Glslc(t, "frag", "#version 450\nvoid main() {}")
	coloured := testkit.Glslc(t, "frag", "#version 450\nlayout(location = 0) out float c;\nvoid main() { c = 1; }")
	if got, err := validate.Optimized(t.Context(), job, silent, coloured); got.Text == "" || got.Harmless {
		t.Errorf("a lost output gives %v and %v", got, err)
	}
}

func TestCodeThatOnlyReadsLessDiffersHarmlessly(t *testing.T) {
	testkit.Need(t, "glslc", "spirv-val")
	const header = "#version 450\nlayout(binding = 0) buffer B { uint d; };\n"
	less := testkit.Glslc(t, "comp", header+"void main() { d = 1u; }")
	more := testkit.Glslc(t, "comp", header+"layout(binding = 1) uniform Tints { uint t; };\nvoid main() { d = t; }")
	job := &compile.Job{Compiler: compile.Glslc, Target: spirv.Vulkan12}
	for want, pair := range map[string][2][]byte{"has no use for": {less, more}, "keeps what": {more, less}} {
		got, err := validate.Optimized(t.Context(), job, pair[0], pair[1])
		if err != nil || !got.Harmless {
			t.Errorf("got %v and %v, want a harmless difference", got, err)
		}
		testkit.Contains(t, got.Text, want, "Tints")
	}
}

func TestVerifyWarnsOfMoreDeadCode(t *testing.T) {
	// dxc sees that the value does not matter, and our optimizer leaves that to the driver.
	const kernel = `StructuredBuffer<uint> tints : register(t1);
RWStructuredBuffer<uint> data : register(u0);
[numthreads(1, 1, 1)] void main() { uint x = tints[0]; data[1] = (x & 0) + x * 0 + (x > 0xffffffffu); }`
	p := quickProject(t, compile.DXC, kernel, "")
	var notices diag.List
	p.Verify = true
	p.Notice = func(d diag.Diagnostic) { notices = append(notices, d) }
	testkit.Must(t, p.try().Err)
	testkit.Contains(t, notices.Error(), "warning", "keeps what dxc finds unused", "tints")
}

func TestQuickTellsCombinedSamplersByTheSource(t *testing.T) {
	const kernel = `ATTRIBUTE [[vk::binding(1)]] Texture2D<float> image;
ATTRIBUTE [[vk::binding(1)]] SamplerState plain;
RWStructuredBuffer<float> data : register(u0);
[numthreads(1, 1, 1)] void main() { data[0] = image.SampleLevel(plain, 0.5, 0); }`
	p := quickProject(t, compile.DXC, strings.ReplaceAll(kernel, "ATTRIBUTE", ""), "")
	testkit.Same(t, "the steps", ranSteps(p.build(1)), "compile:quick; optimize; ")
	p = quickProject(t, compile.DXC, strings.ReplaceAll(kernel, "ATTRIBUTE", "[[vk::combinedImageSampler]]"), "")
	testkit.Contains(t, ranSteps(p.try()), "dxc may combine them")
}
