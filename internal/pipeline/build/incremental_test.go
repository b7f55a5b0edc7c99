package build_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/watch"
)

// forEachCompiler gives a test a manifest's first line. It needs workers, so there is no replay.
func forEachCompiler(t *testing.T, test func(t *testing.T, c compile.Compiler, head string)) {
	for _, c := range compile.Compilers {
		t.Run(string(c), func(t *testing.T) {
			testkit.Need(t, string(c))
			test(t, c, fmt.Sprintf("compiler = %q\ninclude = [\"first\", \"second\"]\n", c))
		})
	}
}

const (
	mainHLSL = "#include \"v.h\"\nfloat4 main() : SV_Target { return V + MODE; }\n"
	table    = "[shader.a]\nsource = \"src/a.frag.hlsl\"\n"
)

func needWorkers(t *testing.T, report *build.Report) {
	if err := report.Ran[0].WhyNoWorker; err != nil {
		testkit.Missing(t, "a compiler whose library loads: "+err.Error())
	}
}

func TestLeastWork(t *testing.T) {
	forEachCompiler(t, func(t *testing.T, _ compile.Compiler, head string) {
		p := newProject(t, map[string]string{
			"shaderbuild.toml": head + table + "permute = { MODE = [1, 2] }\n",
			"src/a.frag.hlsl":  mainHLSL, "second/v.h": "#define V 1\n#if 0\nold\n#endif\n",
		})
		needWorkers(t, p.build(2))
		written, _ := os.Stat(filepath.Join(p.Root, "build/shaders/shaders.spv"))
		if !p.build(0).UpToDate {
			t.Error("the second build had work")
		}
		p.write(map[string]string{"second/v.h": "// why\n\n#define V 1 /* one */\n#if 0\nold\n#endif\n"})
		if report := p.build(0); len(report.Ran) > 0 {
			t.Errorf("a comment made work: %+v", report.Ran)
		}
		p.write(map[string]string{"second/v.h": "#define OTHER 5\n#define V 1\n#if 0\nnew\nlines\n#endif\n"})
		testkit.Same(t, "the reason", p.build(2).Ran[0].Reason, "second/v.h changed")
		if now, _ := os.Stat(filepath.Join(p.Root, "build/shaders/shaders.spv")); !os.SameFile(now, written) {
			t.Error("an unchanged output was written again")
		}
		p.write(map[string]string{"first/v.h": "#define V 7\n"})
		testkit.Same(t, "the reason", p.build(2).Ran[0].Reason, "new first/v.h shadows second/v.h")
		p.remove("first")
		earlier := p.build(0)
		if len(earlier.Ran) > 0 {
			t.Errorf("an earlier state was not in the cache: %+v", earlier.Ran)
		}
		p.Release = "next"
		if p.build(2).Emitted["shaders"].Inputs == earlier.Emitted["shaders"].Inputs {
			t.Error("a new release would keep the outputs of the one before")
		}
	})
}

func TestLinesStayRight(t *testing.T) {
	forEachCompiler(t, func(t *testing.T, c compile.Compiler, head string) {
		warns := map[compile.Compiler]string{compile.Slangc: "int cut() { return 1.5; }\n"}[c] + "[unheard_of] float odd() { return 1; }\n"
		p := newProject(t, map[string]string{
			"shaderbuild.toml": head + table + "permute.LATE = [0, 1]\ndefines.MODE = 0\n", "src/a.frag.hlsl": mainHLSL,
			"second/v.h": "#define V 1\n#if !LATE\n" + warns + "#else\n" + warns + "#endif\n",
		})
		lines := func(compiles int) string {
			var list []int
			for _, d := range fromCompilers(p.build(compiles).Diagnostics) {
				list = append(list, d.Line)
			}
			return fmt.Sprint(list)
		}
		before := lines(2) // the same tokens, on other lines
		if want := map[bool]string{false: "[3 5]", true: "[4 3 7 6]"}[c == compile.Slangc]; before != want ||
			lines(0) != want {
			t.Errorf("warnings on lines %s, want %s, also when replayed", before, want)
		}
		p.write(map[string]string{"second/v.h": "// one more line\n" + string(testkit.Read(t, p.Root, "second/v.h"))})
		testkit.Same(
			t,
			"the warnings' lines",
			lines(2),
			map[bool]string{false: "[4 6]", true: "[5 4 8 7]"}[c == compile.Slangc],
		)

		p.write(
			map[string]string{
				"shaderbuild.toml": head + table + "defines.MODE = 0\n",
				"second/v.h":       "#define V (40 + __LINE__)\n",
			},
		)
		p.build(1)
		p.write(map[string]string{"src/a.frag.hlsl": "\n\n" + mainHLSL})
		p.build(-1)
		if c != compile.Slangc { // which counts the line of the macro
			testkit.Contains(t, testkit.Disassemble(t, p.words()), " 44\n")
		}

		p.write(
			map[string]string{
				"shaderbuild.toml": head + table + "defines.MODE = 0\ndebug = true\n",
				"second/v.h":       "#define V 1\n",
			},
		)
		p.build(1)
		p.write(map[string]string{"src/a.frag.hlsl": "// a new remark\n" + mainHLSL})
		p.build(1)
		testkit.Contains(t, testkit.Disassemble(t, p.words()), "// a new remark")
	})
}

func TestImportedModulesCountThoughTheTextIsTheSame(t *testing.T) {
	testkit.Need(t, "slangc")
	p := newProject(t, map[string]string{
		"shaderbuild.toml": "[shader.a]\nsource = \"a.frag.slang\"\npermute.K = [10, 20]\n",
		"a.frag.slang":     "import lib;\nfloat4 main() : SV_Target { return value(); }",
		"lib.slang":        "public float value() { return K + 1; }",
	})
	p.build(2)
	p.write(map[string]string{"lib.slang": "public float value() { return K + 2; }"})
	p.build(2)
	testkit.Contains(t, testkit.Disassemble(t, p.words()), " 12\n", " 22\n")
}

func TestARefusalIsNotHiddenByEqualText(t *testing.T) {
	testkit.Need(t, "glslc")
	p := newProject(t, map[string]string{
		"shaderbuild.toml": "compiler = \"glslc\"\n" + table + "defines.MODE = 0\nshift.t = 8\n",
		"src/a.frag.hlsl":  mainHLSL,
		"src/v.h":          "#define V 1\n",
	})
	p.build(1)
	p.write(map[string]string{"src/v.h": "#define V 1\n#if 0\n[[vk::binding(1)]] Texture2D t;\n#endif\n"})
	testkit.Contains(t, p.try().Diagnostics.Error(), "would not keep this vk::binding")
}

func TestScalarGLSLValidatesWhenOptimized(t *testing.T) {
	testkit.Need(t, "glslc", "spirv-val")
	p := newProject(t, map[string]string{
		"shaderbuild.toml": "optimize = \"speed\"\nshader.a.source = \"a.comp\"",
		"a.comp":           "#version 450\n#extension GL_EXT_scalar_block_layout : require\nlayout(scalar, binding = 0) buffer B { vec3 v[4]; };\nvoid main() { v[1] = v[2]; }",
	})
	p.Validate = true
	p.build(1)
}

func TestFailuresAreNotCachedAndKeepTheOutputs(t *testing.T) {
	testkit.Need(t, "glslc")
	p := newProject(t, map[string]string{
		"shaderbuild.toml": "compiler = \"glslc\"\n" + table + "permute.MODE = [1, 2, 3]\n",
		"src/a.frag.hlsl":  mainHLSL,
		"src/v.h":          "#define V 1\n",
	})
	p.build(3)
	good := string(p.module())
	p.write(map[string]string{"src/v.h": "#define V roughnes\n"})
	for range 2 {
		report := p.try()
		testkit.Contains(
			t,
			report.Diagnostics.Merged()[0].Error(),
			"src/a.frag.hlsl:2: error: 'roughnes'",
			"in a_frag_hlsl_MODE_1 of src/a.frag.hlsl and 2 other variants",
		)
		if report.Compiled() != 3 || string(p.module()) != good {
			t.Errorf("%d compiles, or the output changed", report.Compiled())
		}
	}
}

// wrapper writes a glslc that reports and defines the version in a file beside it. It calls before for each compile.
func wrapper(t *testing.T, dir string, before func()) string {
	testkit.Write(t, dir, map[string]string{"version": "1"})
	return testkit.Wrapper(t, filepath.Join(dir, "glslc"), func(c *testkit.Call) int {
		version, _ := os.ReadFile(filepath.Join(dir, "version")) // without it, the compile fails
		if c.Has("--version") {
			return c.Print(string(version))
		}
		before()
		return c.Pass("glslc", "-DCOMPILER="+string(version))
	})
}

func TestAnEditDuringACompileDoesNotPoisonTheCache(t *testing.T) {
	testkit.Need(t, "glslc")
	p := newProject(t, map[string]string{
		"shaderbuild.toml": "compiler = \"glslc\"\ntool.glslc.path = \"glslc\"\n" + table + "defines.MODE = 0\n",
		"src/a.frag.hlsl":  mainHLSL, "src/v.h": "#define V 11\n", "edit": "#define V 22\n",
	})
	wrapper(t, p.Root, func() { _ = os.Rename(p.Root+"/edit", p.Root+"/src/v.h") }) // it succeeds once
	for _, step := range []struct {
		compiles int
		value    string
	}{{1, " 11\n"}, {1, " 22\n"}} {
		p.build(step.compiles)
		testkit.Contains(t, testkit.Disassemble(t, p.words()), step.value)
	}
	p.write(map[string]string{"src/v.h": "#define V 11\n"})
	p.build(0)
	testkit.Contains(t, testkit.Disassemble(t, p.words()), " 11\n")
}

// outcome is all that a user sees of a build.
func outcome(p *project, report *build.Report, out string) string {
	text := report.Diagnostics.Merged().Error()
	if !report.Failed() {
		text += fmt.Sprintf(
			"\n%x\n%s",
			testkit.Read(p.t, p.Root, out, "shaders.spv"),
			testkit.Read(p.t, p.Root, out, "shaders.json"),
		)
	}
	return text
}

func TestIncrementalEqualsClean(t *testing.T) {
	forEachCompiler(t, func(t *testing.T, c compile.Compiler, head string) {
		testkit.Seed(t, map[compile.Compiler]int{compile.DXC: 30, compile.Glslc: 8, compile.Slangc: 2}[c])
		base := t.TempDir()
		rapid.Check(t, func(round *rapid.T) {
			dir, err := os.MkdirTemp(base, "")
			testkit.Must(round, err)
			editAndCompare(round, c, head, dir, wrapper(t, dir+"/wrapper", func() {}))
		})
	})
}

func editAndCompare(t *rapid.T, c compile.Compiler, head, dir, wrapped string) {
	// With the clock ahead every stamp is trusted at once, which is the hard case.
	p := &project{
		t,
		build.Options{
			Root:    dir + "/project",
			Cache:   cache.NewDisk(dir + "/cache"),
			Release: "test",
			Now:     func() time.Time { return time.Now().Add(time.Hour) },
		},
	}
	settings, tool := "", ""
	manifest := func() {
		p.write(
			map[string]string{
				"shaderbuild.toml": head + tool + "[shader.a]\nsource = \"src/*.hlsl\"\npermute.MODE = [0, 1]\n" + settings,
			},
		)
	}
	const shader = "#include \"v.h\"\n#ifndef COMPILER\n#define COMPILER 0\n#endif\n#ifndef EXTRA\n#define EXTRA 0\n#endif\n" +
		"cbuffer C { float4x4 m; };\nfloat4 main() : SV_Target { return m[0] * (V + COMPILER + EXTRA); }\n"
	manifest()
	p.write(
		map[string]string{
			"src/a.frag.hlsl": shader,
			"second/v.h":      "#define V 1\n",
			"second/w.h":      "#undef V\n#define V 2\n",
		},
	)
	headers := rapid.SampledFrom([]string{"second/v.h", "first/v.h", "src/v.h", "second/w.h", "first/w.h"})
	contents := rapid.SampledFrom([]string{
		"#undef V\n#define V 3\n",
		"#undef V\n#define V 4\n",
		"// note\n#undef V\n#define V 3\n",
		"\uFEFF#undef V\r\n#define V 5\r\n",
		"#undef V\n#define V (6 * MODE)\n",
		"#undef V\n#define V __LINE__\n",
		"\n#undef V\n#define V __LINE__\n",
		"#pragma once\n#define V 7\n#include <w.h>\n",
		"#pragma once\n#undef V\n#define V 8\n#include <v.h>\n", // with each other, a cycle
		"#pragma pack_matrix(row_major)\n#undef V\n#define V 3\n",
		"#undef V\n#define V 3\n#if MODE == 2\nunused\n#endif\n",
		"[unheard_of] void f() {}\n#undef V\n#define V 3\n",
		"\n[unheard_of] void f() {}\n#undef V\n#define V 3\n",
		"#error broken\n",
	})
	edits := []func(){
		func() { p.write(map[string]string{headers.Draw(t, "header"): contents.Draw(t, "content")}) },
		func() { p.write(map[string]string{"second/v.h": contents.Draw(t, "content")}) },
		func() { p.remove(headers.Draw(t, "deleted")) },
		func() { // another digit, with the same size and time
			for _, name := range []string{"src/v.h", "first/v.h", "second/v.h"} {
				if info, err := os.Stat(filepath.Join(p.Root, name)); err == nil {
					p.write(
						map[string]string{
							name: strings.NewReplacer("V 1", "V 9", "V 3", "V 1", "V 9", "V 3").
								Replace(string(testkit.Read(t, p.Root, name))),
						},
					)
					testkit.Must(t, os.Chtimes(filepath.Join(p.Root, name), info.ModTime(), info.ModTime()))
				}
			}
		},
		func() {
			settings = rapid.SampledFrom([]string{"", "defines.EXTRA = 1", "defines.IDLE = 1", "debug = true", "strip = true", `matrix = "row"`, `optimize = "speed"`, `target = "vulkan1.3"`}).
				Draw(t, "settings")
			manifest()
		},
		func() { p.write(map[string]string{"src/b.frag.hlsl": shader}) },
		func() { p.remove("src/b.frag.hlsl") },
		func() { p.write(map[string]string{"build/shaders/shaders.spv": "altered"}) },
		func() {
			if c == compile.Glslc {
				version := rapid.IntRange(1, 3).Draw(t, "compiler version")
				testkit.Write(t, filepath.Dir(wrapped), map[string]string{"version": fmt.Sprint(version)})
				tool = fmt.Sprintf("tool.glslc.path = %q\n", wrapped)
				manifest()
			}
		},
	}

	// One builder starts anew each time, and one stays, as in watch mode.
	watching := p.Options
	watching.Cache, watching.Overrides.Out = cache.NewDisk(dir+"/watch-cache"), "watched"
	builder := build.New(watching)
	defer builder.Close()
	watcher := watch.NewSession(builder, nil, nil)
	p.build(-1)
	watched := watcher.Build(context.Background()).Report
	for step := range 6 {
		for range 1 + step%2 {
			edits[int(rapid.Uint16().Draw(t, "edit"))*7919%len(edits)]()
		}
		clean := *p
		clean.Cache, clean.Overrides.Out = cache.NewDisk(
			fmt.Sprint(dir, "/clean-cache", step),
		), fmt.Sprint(
			"clean",
			step,
		)
		want := outcome(p, clean.try(), clean.Overrides.Out)
		testkit.Same(t, "the incremental build", outcome(p, p.try(), "build/shaders"), want)
		if watcher.Stale(context.Background()) {
			watched = watcher.Build(context.Background()).Report
		}
		testkit.Same(t, "the watched build", outcome(p, watched, "watched"), want)
	}
}
