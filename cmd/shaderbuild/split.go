package main

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

func splitCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "split -o DIR IN.spv [ENTRY...]",
		Short:   "Write each entry point of a module as a module of its own",
		Example: "  shaderbuild split -o parts build/shaders/shaders.spv\n  shaderbuild split -o parts build/shaders/shaders.spv VSMain bloom_frag",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return split(dir, args[0], args[1:]) },
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "write the modules to `DIR`")
	_ = cmd.MarkFlagRequired("output") // the flag exists
	return cmd
}

func split(dir, path string, wanted []string) error {
	unit, err := loadUnit(path, new(bytes.Buffer))
	if err != nil {
		return err
	}
	at := diag.Place{File: path}
	entries := unit.EntryPoints()
	if len(entries) == 0 {
		return diag.Errorf(at, "it has no entry point")
	}
	var names []string
	uses := map[string]int{}
	for _, e := range entries {
		names = append(names, e.Name)
		uses[e.Name]++
	}
	for _, name := range wanted {
		if uses[name] == 0 {
			return diag.Errorf(at, "it has no entry point %q; %s", name, manifest.Suggest(name, names))
		}
	}

	var batch atomicfile.Batch
	defer batch.Discard()
	owners := map[string]string{}
	for i, e := range entries {
		if len(wanted) > 0 && !slices.Contains(wanted, e.Name) {
			continue
		}
		// The name comes from the module, and must not lead out of the folder.
		file := manifest.Identifier(e.Name)
		if uses[e.Name] > 1 {
			file += "." + e.Model.Stage().Extension()
		}
		if other, taken := owners[strings.ToLower(file)]; taken {
			return diag.Errorf(at, "the entry points %q and %q would both be written to %s.spv", other, e.Name, file).WithHint("split them into different folders, by name")
		}
		owners[strings.ToLower(file)] = e.Name
		words, err := unit.Split(i)
		if err != nil {
			return diag.Errorf(at, "%v", err)
		}
		if err := batch.Stage(filepath.Join(dir, file+".spv"), spirv.Bytes(words)); err != nil {
			return err
		}
	}
	return batch.Commit()
}
