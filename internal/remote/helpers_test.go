package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/tools/farm"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/spirv"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// start returns a farm whose workers run the installed glslc in place of the stand-in of [glslProject].
func start(t *testing.T, options farm.Options) *farm.Server {
	if options.Work == nil {
		options.Work = work
	}
	server, err := farm.Start(options)
	testkit.Must(t, err)
	t.Cleanup(server.Stop)
	return server
}

// standIn is large enough to go as a stream, and far quicker to send to each of many farms than glslc is.
var standIn = "\x7fELF" + strings.Repeat("not a program", 50_000)

func work(ctx context.Context, job *farm.Job) (*farm.Outcome, error) {
	if string(job.Files[toolFolder+"/bin/glslc"]) == standIn {
		job.Command.Arguments[0] = "glslc"
	}
	return farm.Process(ctx, job)
}

// connect takes settings by the ends of their names, such as "_TOKEN".
func connect(t *testing.T, address string, settings map[string]string) *Executor {
	all := map[string]string{"": address}
	maps.Copy(all, settings)
	c, err := readConfig(func(name string) string { return all[name[len(Variable):]] })
	testkit.Must(t, err)
	e := newExecutor(c)
	t.Cleanup(e.Close)
	return e
}

// project is some files and a real compiler.
type project struct {
	t               *testing.T
	dir             string
	tool, installed *compile.Tool // for the farm, and for this machine
	files           compile.Files
}

func newProject(t *testing.T, c compile.Compiler, files map[string]string) *project {
	testkit.Need(t, string(c))
	p := &project{t: t, dir: t.TempDir()}
	testkit.Write(t, p.dir, files)
	var err error
	p.tool, err = compile.Find(c, "")
	testkit.Must(t, err)
	p.installed, p.files = p.tool, depgraph.NewSnapshot(p.dir, nil)
	return p
}

func glslProject(t *testing.T) *project {
	p := newProject(t, compile.Glslc, map[string]string{
		"bin/glslc": standIn,
		"a.comp":    "#version 450\n#include \"b.h\"\nvoid main() { word = N; }\n",
		"b.h":       "layout(binding = 0) buffer B { uint word; };\n",
	})
	var err error
	p.tool, err = compile.Downloaded(compile.Glslc, filepath.Join(p.dir, "bin/glslc"), "linux-amd64")
	testkit.Must(t, err)
	return p
}

func glslJob(n any) *compile.Job {
	return &compile.Job{
		Compiler: compile.Glslc,
		Language: compile.GLSL,
		Source:   "a.comp",
		Entry:    "main",
		Stage:    spirv.Compute,
		Target:   spirv.Vulkan11,
		Defines:  []compile.Define{{Name: "N", Value: fmt.Sprint(n)}},
	}
}

// same runs a job here and on the farm, which must agree, and returns the farm's result.
func (p *project) same(e *Executor, job *compile.Job) *compile.Result {
	p.t.Helper()
	runner := compile.NewRunner(p.dir)
	runner.NoWorkers = true
	want, err := runner.Compile(p.t.Context(), p.installed, job, p.files)
	testkit.Must(p.t, err)
	got, err := e.Compile(p.t.Context(), p.tool, job, p.files)
	testkit.Must(p.t, err)
	testkit.Same(p.t, "the messages", got.Diagnostics.Error(), want.Diagnostics.Error())
	if string(got.Code) != string(want.Code) || (got.PDB == nil) != (want.PDB == nil) ||
		got.PDB != nil && got.PDB.Name != want.PDB.Name {
		p.t.Fatalf("the farm made %d bytes and this machine %d, which differ", len(got.Code), len(want.Code))
	}
	return got
}

func (p *project) builds(e *Executor, job *compile.Job) *compile.Result {
	p.t.Helper()
	result := p.same(e, job)
	if result.Code == nil {
		p.t.Fatal(result.Diagnostics)
	}
	return result
}

// fails checks that the farm is given up, and returns the message.
func (p *project) fails(e *Executor, parts ...string) string {
	p.t.Helper()
	_, err := e.Compile(p.t.Context(), p.tool, glslJob(1), p.files)
	if _, ok := errors.AsType[*Error](err); !ok {
		p.t.Fatalf("got the error %v", err)
	}
	testkit.Contains(p.t, err.Error(), parts...)
	if _, again := e.Compile(p.t.Context(), p.tool, glslJob(2), p.files); !errors.Is(again, err) {
		p.t.Fatalf("the next job gave %v", again)
	}
	return err.Error()
}
