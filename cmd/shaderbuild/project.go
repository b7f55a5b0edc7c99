package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// workingDir has no symbolic links, so that ".." means the same to us and to the system.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if resolved, failure := filepath.EvalSymlinks(dir); err == nil && failure == nil {
		dir = resolved
	}
	return dir, err
}

// findRoot returns the nearest folder, from this one up, that has a manifest.
func findRoot() (string, error) {
	start, err := workingDir()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, manifest.FileName)); !errors.Is(err, os.ErrNotExist) {
			return dir, err
		}
		if dir == filepath.Dir(dir) {
			return "", diag.Errorf(diag.Place{}, "there is no %s in %s or above", manifest.FileName, start).WithHint("`shaderbuild init` writes one")
		}
	}
}

// projectFlags choose what a manifest resolves to.
type projectFlags struct {
	profile, out string
	defines      []string
}

func (f *projectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.profile, "profile", "", "apply [profile.`NAME`]")
	cmd.Flags().StringVar(&f.out, "out", "", "put the modules in `DIR`, in place of the manifest's out")
	_ = cmd.MarkFlagDirname("out") // the flag exists
}

func (f *projectFlags) resolve() (root string, overrides manifest.Overrides, err error) {
	overrides.Profile = f.profile
	if overrides.Defines, err = parseDefines(f.defines); err != nil {
		return "", overrides, err
	}
	if root, err = findRoot(); err != nil || f.out == "" {
		return root, overrides, err
	}
	out := f.out
	if !filepath.IsAbs(out) {
		dir, _ := workingDir() // findRoot has had it
		out = filepath.Join(dir, out)
	}
	if inside, err := filepath.Rel(root, out); err == nil && filepath.IsLocal(inside) {
		out = inside
	}
	overrides.Out = depgraph.Normalize(out)
	return root, overrides, nil
}

func parseDefines(args []string) (defines []compile.Define, err error) {
	for _, arg := range args {
		d := compile.ParseDefine(arg)
		if !manifest.IsIdentifier(d.Name) || strings.ContainsFunc(d.Value, unicode.IsControl) || strings.HasSuffix(d.Value, `\`) {
			return nil, usagef("-D takes NAME or NAME=VALUE on one line, not %q", arg)
		}
		defines = append(defines, d)
	}
	return defines, nil
}

func localCache() (*cache.Disk, error) {
	dir := os.Getenv("SHADERBUILD_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("there is no folder for the cache (%w); set SHADERBUILD_CACHE", err)
		}
		dir = filepath.Join(base, "shaderbuild")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	disk := cache.NewDisk(dir)
	if size := os.Getenv("SHADERBUILD_CACHE_SIZE"); size != "" {
		disk.Limit, err = parseSize("SHADERBUILD_CACHE_SIZE", size)
	}
	return disk, err
}

func parseSize(what, text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > 1<<60 {
		return 0, usagef("%s must be a size such as 500MB or 2GiB, not %q", what, text)
	}
	return int64(size), nil
}

// sharedCache returns nil if the environment names none.
func sharedCache() (*cache.Remote, error) {
	address := os.Getenv("SHADERBUILD_REMOTE")
	if address == "" {
		return nil, nil
	}
	remote, err := cache.NewRemote(address, os.Getenv("SHADERBUILD_REMOTE_TOKEN"))
	if err != nil {
		return nil, usagef("SHADERBUILD_REMOTE: %w", err)
	}
	return remote, nil
}

func envFlag(name string) bool {
	on, _ := strconv.ParseBool(os.Getenv(name)) // anything else is off
	return on
}
