package remote

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
	"github.com/shaderbuild/shaderbuild/internal/tools/farm"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// onEachFarm runs a test on the small server, and on the real one that the environment names.
func onEachFarm(t *testing.T, test func(*testing.T, *Executor)) {
	t.Run("small", func(t *testing.T) { test(t, connect(t, start(t, farm.Options{}).Address, nil)) })
	t.Run("linking", func(t *testing.T) {
		testkit.WineLacks(t, "a way to start a program through a linked folder")
		test(t, connect(t, start(t, farm.Options{LinkFolders: true}).Address, nil))
	})
	t.Run("live", func(t *testing.T) {
		e, err := FromEnvironment()
		testkit.Must(t, err)
		if e == nil {
			t.Skipf("not run live: %s is not set", Variable)
		}
		defer e.Close()
		test(t, e)
	})
}

func TestFarmGivesTheLocalBytes(t *testing.T) {
	name := "my shaders/é.hlsl"
	if runtime.GOOS == "windows" { // our test farm then runs a Windows glslc, whose debug info has é in the code page
		name = "my shaders/e.hlsl"
	}
	sdk := t.TempDir()
	testkit.Write(t, sdk, map[string]string{"sdk.h": "#define SDK 2\n"})
	files := map[string]string{
		name: "#include \"../lib/Color.h\"\n#include \"sdk.h\"\n#include \"empty.h\"\n" +
			"#ifdef COMPUTED\n#include COMPUTED\n#else\n#include \"late.h\"\n#endif\n" +
			"float4 main(float4 p : SV_Position) : SV_Target { return p * COLOR * SDK * LATE * N; }\n",
		"lib/color.h":        "#define COLOR 0.5\r\n",
		"lib/late.h":         "#define LATE 3\n",
		"lib/empty.h":        "",
		"deep/inner/up.hlsl": "#include \"../side.h\"\nfloat4 main() : SV_Target { return SIDE; }\n",
		"deep/side.h":        "#define SIDE 1\n",
		"side.h":             "#define SIDE 2\n",
	}
	onEachFarm(t, func(t *testing.T, e *Executor) {
		for _, c := range compile.Compilers {
			t.Run(string(c), func(t *testing.T) {
				p := newProject(t, c, files)
				job := compile.Job{
					Compiler: c,
					Language: compile.HLSL,
					Source:   name,
					Entry:    "main",
					Stage:    spirv.Fragment,
					Target:   spirv.Vulkan12,
					Debug:    true,
					Include:  []string{"lib", sdk},
					Defines:  []compile.Define{{Name: "N", Value: "(1 + 2)"}},
				}
				p.builds(e, &job)
				if c == compile.DXC {
					job.Format, job.Defines = compile.DXIL, append(
						job.Defines,
						compile.Define{Name: "COMPUTED", Value: `"late.h"`},
					)
					if p.builds(e, &job).PDB == nil {
						t.Error("there is no PDB")
					}
				}

				job.Format, job.Debug, job.Defines = compile.SPIRV, false, nil
				if wrong := p.same(e, &job); wrong.Code != nil || wrong.Diagnostics[0].Line != 9 {
					t.Errorf("with N undefined: %v", wrong.Diagnostics)
				}

				testkit.Symlink(t, "deep/inner", filepath.Join(p.dir, "link"))
				job.Source = "link/up.hlsl"
				linked := p.same(e, &job)
				if linked.Code == nil && c != compile.Slangc { // slangc cannot follow it, and is refused
					t.Error(linked.Diagnostics)
				}
			})
		}
	})
}

func TestSlangTakesDXCAlong(t *testing.T) {
	testkit.Need(t, "dxc")
	p := newProject(t, compile.Slangc, map[string]string{"a.slang": "[numthreads(1, 1, 1)] void main() {}\n"})
	p.tool.Equip(compile.DXIL, func() (*compile.Tool, error) { return compile.Find(compile.DXC, "") })
	job := &compile.Job{
		Compiler: compile.Slangc,
		Language: compile.Slang,
		Format:   compile.DXIL,
		Source:   "a.slang",
		Entry:    "main",
		Stage:    spirv.Compute,
		Target:   spirv.Vulkan12,
	}
	server := start(t, farm.Options{Work: func(ctx context.Context, job *farm.Job) (*farm.Outcome, error) {
		if at := slices.IndexFunc(job.Command.Arguments, filepath.IsAbs); at >= 0 {
			t.Errorf("the command names %s, which is on this machine", job.Command.Arguments[at])
		}
		return farm.Process(ctx, job)
	}})
	p.builds(connect(t, server.Address, nil), job)
}

func TestEachFileIsUploadedOnce(t *testing.T) {
	const jobs = 12
	p, server := glslProject(t), start(t, farm.Options{Workers: 2})
	build := func(first int) farm.Stats {
		e := connect(t, server.Address, nil)
		testkit.Must(t, parallel.Limited(jobs, jobs, func(i int) error {
			result, err := e.Compile(t.Context(), p.tool, glslJob(first+i), p.files)
			if err != nil {
				return err
			}
			return result.Diagnostics.Err()
		}))
		return server.Stats()
	}
	compiler, header := farm.Hash(testkit.Read(t, p.tool.Executable)), farm.Hash(testkit.Read(t, p.dir, "b.h"))

	cold := build(0)
	for hash, times := range cold.Uploads {
		if times != 1 {
			t.Errorf("%s was uploaded %d times", hash, times)
		}
	}
	if cold.Executed != jobs || cold.Uploads[compiler] != 1 || cold.Uploads[header] != 1 || cold.Calls["Write"] == 0 {
		t.Errorf("the first build: %+v", cold)
	}
	if again := build(0); again.Executed != 0 || len(again.Uploads) != 0 {
		t.Errorf("the same jobs again: %+v", again)
	}
	if others := build(jobs); others.Executed != jobs || others.Uploads[compiler]+others.Uploads[header] != 0 {
		t.Errorf("other jobs of the same files: %+v", others)
	}
}

func TestPlatformProperties(t *testing.T) {
	got := make(chan string, 1)
	server := start(t, farm.Options{Work: func(ctx context.Context, job *farm.Job) (*farm.Outcome, error) {
		var pairs []string
		for _, p := range job.Action.Platform.GetProperties() {
			pairs = append(pairs, p.Name+" is "+p.Value)
		}
		got <- strings.Join(pairs, "; ")
		return work(ctx, job)
	}})
	glslProject(
		t,
	).builds(connect(t, server.Address, map[string]string{"_PLATFORM": "pool=gpu, container-image=docker://a@sha256:b=,OSFamily=linux"}), glslJob(1))
	testkit.Same(t, "the properties", <-got, "OSFamily is linux; container-image is docker://a@sha256:b=; pool is gpu")
}

func TestJobsThatMustRunLocally(t *testing.T) {
	p, server := glslProject(t), start(t, farm.Options{})
	e := connect(t, server.Address, nil)
	testkit.Write(
		t,
		p.dir,
		map[string]string{"absolute.comp": "#version 450\n#include \"" + p.dir + "/b.h\"\nvoid main() {}\n"},
	)
	wrapper, err := compile.Find(compile.Glslc, testkit.Wrapper(t, p.dir+"/glslc", testkit.Passing("glslc")))
	testkit.Must(t, err)
	absolute := glslJob(1)
	absolute.Source = "absolute.comp"
	for tool, job := range map[*compile.Tool]*compile.Job{p.tool: absolute, wrapper: glslJob(1)} {
		_, err := e.Compile(t.Context(), tool, job, p.files)
		if _, ok := errors.AsType[LocalOnly](err); !ok {
			t.Errorf("%s with %s: %v", job.Source, tool.Executable, err)
		}
	}
	if calls := server.Stats().Calls; len(calls) != 0 {
		t.Errorf("the farm was called: %v", calls)
	}
	p.builds(e, glslJob(1))
}
