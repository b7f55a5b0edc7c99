// Command bench times shaderbuild against its peers, at the usual size and at
// ten times that, and prints the tables of docs/benchmarks.md. It needs Linux.
//
//	go run ./internal/tools/dev bench [-run REGEXP] [-project DIR]... [-spv DIR]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
)

// bench is one invocation's settings and scratch folder.
type bench struct {
	dir    string
	binary string
	runs   int
	scales []int

	projects []project
	spv      string
	device   string
}

// project is someone's real manifest.
type project struct {
	dir, header, peer, find, put, entry string
	heavy                               bool
}

func main() {
	compile.ServeWorker()
	serveStandIn()
	log.SetFlags(0)
	b := &bench{scales: []int{1, 10}}
	var names []string
	for _, benchmark := range benchmarks {
		names = append(names, benchmark.name)
	}
	only := flag.String("run", "", "run only the benchmarks that match `REGEXP`: "+strings.Join(names, ", "))
	quick := flag.Bool("quick", false, "leave out the runs at ten times the size")
	flag.IntVar(&b.runs, "runs", 5, "take the median of this many runs; a command that takes over 20 s runs once")
	flag.StringVar(&b.spv, "spv", "", "also link the SPIR-V 1.0 modules under `DIR`")
	flag.StringVar(&b.device, "device", "", "the Vulkan device `NAME` that judges the code of the -heavy projects")
	saved := flag.String("stats", "", "only compare two `FILES` from stats --save: quick's, a comma, and dxc's")
	flag.Func("project", "also build a copy of the project in `DIR`; may be repeated", func(dir string) error {
		b.projects = append(b.projects, project{dir: dir})
		return nil
	})
	last := func(set func(*project, string)) func(string) error {
		return func(value string) error {
			if len(b.projects) == 0 {
				return fmt.Errorf("it must follow a -project")
			}
			set(&b.projects[len(b.projects)-1], value)
			return nil
		}
	}
	flag.Func("header", "for the last -project, also time a comment edit in `FILE`",
		last(func(p *project, v string) { p.header = v }))
	flag.Func("find", "for the last -project, time an edit to `TEXT` in its -header",
		last(func(p *project, v string) { p.find = v }))
	flag.Func("put", "what takes the place of -find's text, as a `FORMAT` with %d for a number that is new each time",
		last(func(p *project, v string) { p.put = v }))
	flag.Func("peer", "race the last -project against `COMMAND`, which is split at spaces and must write to peer-out",
		last(func(p *project, v string) { p.peer = v }))
	flag.BoolFunc("heavy", "build the last -project with our optimizer",
		last(func(p *project, _ string) { p.heavy = true }))
	flag.Func("entry", "with -heavy and -find, the entry point `NAME` that is in use",
		last(func(p *project, v string) { p.entry = v }))
	flag.Parse()
	if ours, theirs, given := strings.Cut(*saved, ","); given {
		compareStats(ours, theirs)
		return
	}
	if *quick {
		b.scales = b.scales[:1]
	}

	b.dir = must(os.MkdirTemp("", "shaderbuild-bench-"))
	defer os.RemoveAll(b.dir)
	b.binary = filepath.Join(b.dir, "shaderbuild")
	const command = "github.com/shaderbuild/shaderbuild/cmd/shaderbuild"
	build := exec.Command("go", "build", "-o", b.binary, "-ldflags=-X main.version=bench", command)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	check(os.Setenv("SHADERBUILD_CACHE", filepath.Join(b.dir, "cache")))
	check(os.Unsetenv("SHADERBUILD_REMOTE"))
	check(os.Unsetenv("SHADERBUILD_EXECUTOR"))

	filter := must(regexp.Compile(*only))
	for _, benchmark := range benchmarks {
		if filter.MatchString(benchmark.name) {
			benchmark.run(b)
		}
	}
}

type benchmark struct {
	name string
	run  func(*bench)
}

var benchmarks = []benchmark{
	{"cold", (*bench).cold}, {"noop comment", (*bench).incremental}, {"project", (*bench).realProjects},
	{"link", (*bench).link}, {"watch", (*bench).watch}, {"embed", (*bench).embed}, {"ready", (*bench).ready},
	{"large", (*bench).large}, {"soak", (*bench).soak},
}

// register adds a benchmark that -run can pick by name.
func register(name string, run func(*bench)) { benchmarks = append(benchmarks, benchmark{name, run}) }

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// scratch returns a new folder, and empties the cache.
func (b *bench) scratch() string {
	dir := filepath.Join(b.dir, "work")
	b.remove(dir, filepath.Join(b.dir, "cache"))
	check(os.Mkdir(dir, 0o777))
	return dir
}

func (b *bench) remove(paths ...string) {
	for _, path := range paths {
		check(os.RemoveAll(path))
	}
}

// installed reports whether a compiler is there, and says so if not.
func installed(c compile.Compiler) bool {
	_, err := compile.Find(c, "")
	if err != nil {
		log.Printf("left out: %v", err)
	}
	return err == nil
}

var languages = []compile.Language{compile.GLSL, compile.HLSL, compile.Slang}
