package compile_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/tools/vkcompute"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// narrowKernel stores a value in a member, and gives it back as a float in the second word. The first word is 6.
func narrowKernel(member, value string) map[string]string {
	return map[string]string{
		"storage.h": `#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#define HALF float16_t
struct Pair { int n; float x; };
const int N = 3, LIST[2] = int[2](4, 5);
const Pair PAIR = Pair(N + 4, 0.5);
const float X = 2.5;
`,
		"a.comp": fmt.Sprintf(`#version 450
#include "storage.h"
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { int i; float result; f16vec2 v; float16_t h; int16_t s; uint8_t b; float two[2]; };
void main() {
	const int twice = 2 * N;
	%s = %s;
	memoryBarrierBuffer();
	result = %s;
}`, member, value, map[string]string{"h": "float(h)", "s": "int(s)", "b": "uint(b)", "v": "vec2(v).y"}[member]),
	}
}

var narrowJob = compile.Job{Source: "a.comp", Language: compile.GLSL, Stage: spirv.Compute, Target: spirv.Vulkan12}

func TestNarrowConstructorsConvertWithOnlyTheStorageExtensions(t *testing.T) {
	testkit.Need(t, "glslc", "spirv-val")
	for _, c := range []struct {
		member, value string
		want          float32
	}{
		{"h", "float16_t(3)", 3}, {"h", "HALF(-N)", -3}, {"h", "HALF(twice)", 6}, {"h", "HALF(LIST[1])", 5},
		{"h", "HALF(PAIR.n)", 7}, {"h", "HALF(X > 1.0)", 1}, {"h", "HALF(int(X))", 2}, {"h", "HALF(two.length())", 2},
		{"h", "HALF(gl_WorkGroupSize.x)", 1}, {"h", "HALF(0x1E)", 30}, {"h", "HALF(int[2](8, 9)[1])", 9},
		{"h", "HALF(i)", 6}, {"s", "int16_t(7.5)", 7}, {"s", "int16_t(i * 1.5)", 9}, {"b", "uint8_t(X)", 2},
		{"b", "uint8_t(i > 0)", 1}, {"v", "f16vec2(ivec2(8, 9))", 9}, {"v", "f16vec2(8)", 8},
	} {
		p := newProject(t, compile.Glslc, narrowKernel(c.member, c.value))
		for _, optimize := range []compile.Optimize{compile.OptimizeNone, compile.OptimizeSpeed} {
			job := narrowJob
			job.Optimize = optimize
			result := p.runOn(p.workers, job)
			testkit.Same(t, "the messages for "+c.value, result.Diagnostics.Error(), "")
			code := testkit.Words(t, result.Code)
			if optimize == compile.OptimizeNone { // glslc's optimizer makes an invalid constant of int16_t(7) too
				testkit.Validate(t, code)
			}
			got := testkit.Run(t, vkcompute.Kernel{Code: code, Entry: "main"}, 6)
			equal(t, fmt.Sprintf("%s, with optimize %s", c.value, optimize), math.Float32frombits(got[1]), c.want)
		}
	}
	newProject(t, compile.Glslc, narrowKernel("h", "HALF(N)")).module(narrowJob) // the executable agrees
}

// The macro would take a copy of a half through a float.
func TestNarrowConstructorsThatAreRightGetNoMacro(t *testing.T) {
	testkit.Need(t, "glslc")
	for _, value := range []string{"1.0", "-X", "X * N + 1e3", "result", "float(i) * N", "two[N - 2]"} {
		p := newProject(t, compile.Glslc, narrowKernel("h", "HALF("+value+"); h = HALF(h)"))
		text := testkit.Disassemble(t, testkit.Words(t, p.runOn(p.workers, narrowJob).Code))
		equal(t, "the conversions with "+value, strings.Count(text, "OpFConvert"), 2)
	}
}
