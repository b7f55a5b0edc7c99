// Package depfile tells Make, Ninja and CMake when to run a build again.
package depfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
)

// unspellable are the characters that Make, Ninja and CMake do not all read as text, however they are escaped.
const unspellable = "\x00\t\r\n\\:;=%*?[]()|&<>\"'`^"

var escaper = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")

func escape(name string) (string, bool) {
	name = filepath.ToSlash(name)
	return escaper.Replace(name), !strings.ContainsAny(name[len(filepath.VolumeName(name)):], unspellable)
}

// Rule returns a Make rule that says when target must be built again. It
// lists the files of a build of the project in root, and the folders in which a new file would matter.
//
// If some dependency cannot be listed, the rule names a file that never exists,
// so that the caller always runs shaderbuild, which then decides.
func Rule(target, root string, deps build.Dependencies) ([]byte, error) {
	head, ok := escape(target)
	if !ok {
		return nil, fmt.Errorf("the name %q cannot be written in a depfile; choose another with --depfile-target",
			target)
	}
	folders := make([]string, len(deps.Folders))
	for i, folder := range deps.Folders {
		folders[i] = disk.ExistingAncestor(rootpath.OSPath(root, folder))
	}
	var names []string
	always := deps.Unsure
	for _, name := range slices.Concat(deps.Files, folders, deps.Compilers) {
		name = rootpath.OSPath(root, name)
		if resolved, err := filepath.EvalSymlinks(name); err == nil && strings.Contains(name, "..") {
			name = resolved // build tools would drop the ".." without regard to links
		}
		if escaped, ok := escape(filepath.Clean(name)); !ok {
			always = true
		} else {
			names = append(names, escaped)
		}
	}
	if always {
		names = append(names, "shaderbuild-always-runs")
	}
	names = distinct.Items(names)
	// The empty rules keep Make from stopping at a header that was deleted.
	return fmt.Appendf(nil,
		"%s: \\\n  %s\n\n%s:\n", head, strings.Join(names, " \\\n  "), strings.Join(names, ":\n")), nil
}
