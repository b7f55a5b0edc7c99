package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/tools/synth"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// jobsOf returns the distinct compiles of the project in dir.
func jobsOf(dir string) (jobs []compile.Job) {
	seen := map[string]bool{}
	for _, module := range must(manifest.Load(depgraph.NewSnapshot(dir, nil), manifest.Overrides{})).Modules {
		for _, e := range module.Entries {
			if key := string(e.Job.AppendKey(nil)); !seen[key] {
				seen[key], jobs = true, append(jobs, e.Job)
			}
		}
	}
	return jobs
}

// commandOf gives the command that compiles a job by itself.
func commandOf(job *compile.Job, output string) []string {
	flag := "-o"
	if job.Compiler == compile.DXC {
		flag = "-Fo"
	}
	return slices.Concat([]string{string(job.Compiler)}, job.Args(), []string{flag, output})
}

// writeNinja writes a build.ninja with one compiler process for each job, and no link.
// glslc's dependencies come from its depfiles. The other compilers' are listed, which costs Ninja less.
func writeNinja(dir string) {
	escape := strings.NewReplacer("$", "$$", " ", "$ ", ":", "$:")
	var text strings.Builder
	text.WriteString("builddir = peer-out\nrule listed\n  command = $run\nrule found\n  command = $run -MD -MF $out.d\n  depfile = $out.d\n  deps = gcc\n")
	runner, files := compile.NewRunner(dir), depgraph.NewSnapshot(dir, nil)
	defer runner.Close()
	tools := map[compile.Compiler]*compile.Tool{}
	for i, job := range jobsOf(dir) {
		rule, inputs := "found", []string{escape.Replace(job.Source)}
		if job.Compiler != compile.Glslc {
			if rule, inputs = "listed", nil; tools[job.Compiler] == nil {
				tools[job.Compiler] = must(compile.Find(job.Compiler, ""))
			}
			for _, probe := range must(runner.Compile(context.Background(), tools[job.Compiler], &job, files)).Probes {
				if _, err := files.Read(probe.Path); err == nil {
					inputs = append(inputs, escape.Replace(probe.Path))
				}
			}
		}
		output := fmt.Sprintf("peer-out/%d.spv", i)
		words := commandOf(&job, output)
		for i, word := range words { // Ninja hands its commands to a shell
			words[i] = "'" + strings.NewReplacer("'", `'\''`, "$", "$$").Replace(word) + "'"
		}
		fmt.Fprintf(&text, "build %s: %s %s\n  run = %s\n", output, rule, strings.Join(inputs, " "), strings.Join(words, " "))
	}
	check(os.WriteFile(filepath.Join(dir, "build.ninja"), []byte(text.String()), 0o666))
}

func ninja(dir string) contender {
	return contender{name: "Ninja", dir: dir, command: []string{"ninja", "-j", fmt.Sprint(runtime.GOMAXPROCS(0))}}
}

// primeNinja brings a generated GLSL project up to date for Ninja without the
// many minutes of real compiles: this program stands in for glslc, and writes
// empty outputs and true depfiles. Only Ninja's time with nothing to do is measured after it.
func (b *bench) primeNinja(dir string) {
	bin := filepath.Join(dir, "stand-in")
	check(os.Mkdir(bin, 0o777))
	check(os.Symlink(must(os.Executable()), filepath.Join(bin, "glslc")))
	execute(dir, append([]string{"env", "PATH=" + bin + ":" + os.Getenv("PATH")}, ninja(dir).command...)...)
}

func serveStandIn() {
	if filepath.Base(os.Args[0]) != "glslc" {
		return
	}
	at := slices.Index(os.Args, "-o")
	source, output := os.Args[at-1], os.Args[at+1]
	check(os.WriteFile(output, nil, 0o666))
	check(os.WriteFile(output+".d", fmt.Appendf(nil, "%s: %s %s\n", output, source, synth.Header), 0o666))
	os.Exit(0)
}
