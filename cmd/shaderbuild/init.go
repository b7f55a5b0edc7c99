package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/scaffold"
	"github.com/shaderbuild/shaderbuild/manifest"
)

func initCommand() *cobra.Command {
	var from string
	var defines []string
	var options scaffold.Options
	cmd := &cobra.Command{
		Use:   "init [FOLDER...]",
		Short: "Write a first manifest for the shaders in this folder, or in the ones named",
		Example: `  shaderbuild init
  shaderbuild init assets/shaders
  shaderbuild init --from shaders/Shaders.cfg -I include -D SPIRV`,
		RunE: func(_ *cobra.Command, folders []string) (err error) {
			if from != "" && len(folders) > 0 {
				return usagef("--from takes its shaders from the config, so it goes with no folders")
			}
			if options.Defines, err = parseDefines(defines); err != nil {
				return err
			}
			options.Folders, options.Config = folders, filepath.ToSlash(from)
			return writeManifest(options)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "convert the ShaderMake config `FILE`")
	cmd.Flags().StringArrayVarP(&options.Include, "include", "I", nil, "add `DIR` to the include path")
	cmd.Flags().StringArrayVarP(&defines, "define", "D", nil, "define the macro `NAME[=VALUE]` in every shader")
	return cmd
}

func writeManifest(options scaffold.Options) (err error) {
	if _, err := os.Lstat(manifest.FileName); err == nil {
		return diag.Errorf(diag.Place{File: manifest.FileName}, "it is already there, and init overwrites nothing").WithHint("move it away to start again")
	}
	if options.Root, err = workingDir(); err != nil {
		return err
	}
	options.Installed = func(c compile.Compiler) bool {
		_, err := compile.Find(c, "")
		return err == nil
	}
	draft, err := scaffold.Write(options)
	out := newConsole("")
	if out.diagnostics(draft.Doubts); err != nil {
		return err
	}
	file, err := os.OpenFile(manifest.FileName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(draft.Text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(manifest.FileName))
	}
	out.printf("wrote %s with %s; run `shaderbuild` to build them\n", manifest.FileName, count(draft.Variants, "entry point"))
	return nil
}
