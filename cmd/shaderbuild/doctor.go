package main

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/manifest"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Show the compilers found, whether the tuned path works, and the cache",
		Long:    "Show the compilers found, whether the tuned path works, and the cache.\nIt fails if the manifest here needs something that is missing.",
		Example: "  shaderbuild doctor",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return doctor(cmd.Context()) },
	}
}

func doctor(ctx context.Context) error {
	release, _ := ownVersion()
	fmt.Printf("shaderbuild %s on %s/%s\n", release, runtime.GOOS, runtime.GOARCH)
	project, needed := &manifest.Manifest{}, map[compile.Compiler]bool{}
	var problems diag.List
	root, err := findRoot()
	if err != nil {
		fmt.Println("manifest: none in this folder or above")
		root = os.TempDir()
	} else if loaded, err := manifest.Load(depgraph.NewSnapshot(root, nil), manifest.Overrides{}); err != nil {
		fmt.Printf("manifest: in %s, with errors\n", root)
		problems = diag.From(err)
	} else {
		fmt.Printf("manifest: in %s\n", root)
		project = loaded
	}
	for _, module := range project.Modules {
		for i := range module.Entries {
			needed[module.Entries[i].Job.Compiler] = true
		}
	}

	runner := compile.NewRunner(root)
	defer runner.Close()
	for _, c := range compile.Compilers {
		if err := examine(ctx, runner, c, project.Tools[c]); err != nil && needed[c] {
			problems = append(problems, diag.Errorf(diag.Place{File: manifest.FileName}, "the manifest needs %s: %v", c, diag.From(err)[0].Message))
		}
	}
	if path, err := compile.FindProgram("spirv-val"); err == nil {
		fmt.Printf("\nspirv-val: %s\n", path)
	} else {
		fmt.Printf("\nspirv-val: not found; only --validate needs it\n  to get it: install the Vulkan SDK or the package spirv-tools\n")
	}

	disk, err := localCache()
	if problems = append(problems, diag.From(err)...); err == nil {
		fmt.Printf("\ncache: %s\n", describeCache(disk))
	}
	remote, err := sharedCache()
	if problems = append(problems, diag.From(err)...); remote != nil {
		fmt.Printf("shared cache: %s\n", remote)
	} else if project.CacheURL != "" {
		fmt.Printf("shared cache: %s\n", project.CacheURL)
	}
	if newConsole(root).diagnostics(problems); len(problems) > 0 {
		return errReported
	}
	return nil
}

func examine(ctx context.Context, runner *compile.Runner, c compile.Compiler, pin manifest.Tool) error {
	tool, err := build.FindTool(runner.Root, c, pin.Path)
	if err != nil {
		fmt.Printf("\n%s: not found\n  to get it: %s\n", c, c.Install())
		return err
	}
	fmt.Printf("\n%s: %s\n", c, tool.Executable)
	version, err := tool.Version(ctx)
	if err != nil {
		fmt.Printf("  it does not run: %v\n", err)
		return err
	}
	fmt.Printf("  version: %s\n", version)
	if err := runner.StartWorker(ctx, tool); err != nil {
		fmt.Printf("  tuned path: off, because %v\n  builds work, with a process for each job, which is much slower\n", err)
	} else {
		fmt.Printf("  tuned path: on, through %s\n", tool.Library)
	}
	return build.CheckPin(tool, version, pin)
}
