package main

import (
	"cmp"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/watch"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// buildFlags are those that build and watch share.
type buildFlags struct {
	projectFlags
	build.Options
	verbose, json bool
}

func (f *buildFlags) register(cmd *cobra.Command) {
	f.projectFlags.register(cmd)
	flags := cmd.Flags()
	flags.IntVarP(&f.Jobs, "jobs", "j", 0, "run `N` compilers at once (default: one for each CPU)")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "define the macro `NAME[=VALUE]` in every shader")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show how each job ran, and its command")
	flags.BoolVar(&f.json, "json", false, "print events to standard output, one JSON object a line")
	flags.BoolVar(&f.Explain, "explain", false, "say why each job ran, and which were slowest")
	flags.BoolVar(&f.Validate, "validate", false, "check the modules with spirv-val before writing them")
	flags.BoolVar(&f.Upload, "upload", false, "also write results to the shared cache")
	flags.BoolVar(&f.NoWorkers, "no-workers", false, "run a compiler's executable for each job, not its library")
	flags.DurationVar(&f.Timeout, "timeout", compile.DefaultTimeout, "fail a job that takes longer than this")
	cmd.Args, cmd.ValidArgsFunction = cobra.ArbitraryArgs, f.completeModules
}

func (f *buildFlags) completeModules(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if root, overrides, err := f.resolve(); err == nil {
		if m, err := manifest.Load(depgraph.NewSnapshot(root, nil), overrides); err == nil {
			for _, module := range m.Modules {
				names = append(names, module.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (f *buildFlags) open(modules []string) (builder *build.Builder, out *buildPrinter, err error) {
	if f.Jobs < 0 || f.Timeout <= 0 {
		return nil, nil, usagef("-j and --timeout must be positive")
	}
	if f.Root, f.Overrides, err = f.resolve(); err != nil {
		return nil, nil, err
	}
	if f.Cache, err = localCache(); err != nil {
		return nil, nil, err
	}
	if f.Remote, err = sharedCache(); err != nil {
		return nil, nil, err
	}
	if release, exact := ownVersion(); exact {
		f.Release = release
	}
	out = &buildPrinter{console: newConsole(f.Root), flags: f}
	f.Modules, f.Progress, f.Upload = modules, out.progress, f.Upload || envFlag("SHADERBUILD_UPLOAD")
	return build.New(f.Options), out, nil
}

// collectLess trades a little memory for time, unless the user has chosen.
func collectLess(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

func buildCommand() *cobra.Command {
	var f buildFlags
	var depfile, depfileTarget string
	cmd := &cobra.Command{
		Use:   "build [MODULE...]",
		Short: "Build the manifest in this folder or above",
		Example: `  shaderbuild build
  shaderbuild build raytracing -D MAX_BOUNCES=4
  shaderbuild build --check       in CI: fail if committed outputs are out of date`,
		RunE: func(cmd *cobra.Command, modules []string) error {
			if f.Check && depfile != "" {
				return usagef("--check writes nothing, so it cannot go with --depfile")
			}
			collectLess(200)
			builder, out, err := f.open(modules)
			if err != nil {
				if f.json {
					out = &buildPrinter{console: newConsole(""), flags: &f}
					out.started()
					out.events(&build.Report{Diagnostics: diag.From(err)})
				}
				return err
			}
			defer builder.Close()
			out.started()
			report := builder.Build(cmd.Context())
			if depfile != "" && !report.Failed() {
				rule, err := builder.Depfile(cmp.Or(depfileTarget, out.path(report.Modules[0].Path)))
				if err == nil {
					err = atomicfile.Write(depfile, rule)
				}
				report.Diagnostics = append(report.Diagnostics, diag.From(err)...)
			}
			if out.finished(report); report.Failed() {
				return errReported
			}
			return nil
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.Check, "check", false, "write nothing, and fail if an output is out of date")
	cmd.Flags().StringVar(&depfile, "depfile", "", "write the build's dependencies to `FILE`, for Make, Ninja or CMake")
	cmd.Flags().StringVar(&depfileTarget, "depfile-target", "", "the depfile's target `NAME` (default: the first module)")
	return cmd
}

func watchCommand() *cobra.Command {
	var f buildFlags
	var poll time.Duration
	cmd := &cobra.Command{
		Use:   "watch [MODULE...]",
		Short: "Build, then rebuild on every save",
		Example: `  shaderbuild watch --profile debug
  shaderbuild watch --json        for a game that reloads its pipelines`,
		RunE: func(cmd *cobra.Command, modules []string) error {
			if poll < 0 {
				return usagef("--poll must be positive")
			}
			collectLess(200)
			f.Watch = true
			builder, out, err := f.open(modules)
			if err != nil {
				return err
			}
			defer builder.Close()
			watch.Run(cmd.Context(), builder, watch.Options{
				Poll: cmp.Or(poll, watch.DefaultPoll), NoEvents: poll > 0, Started: out.started, Finished: out.finished,
			})
			return nil
		},
	}
	f.register(cmd)
	cmd.Flags().DurationVar(&poll, "poll", 0, "use no file events, and look for changes this often (such as 500ms)")
	return cmd
}
