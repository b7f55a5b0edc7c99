package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// unspellable are the characters that Make, Ninja and CMake do not all read as text, however they are escaped.
const unspellable = "\x00\t\r\n\\:;=%*?[]()|&<>\"'`^"

var depfileEscaper = strings.NewReplacer(" ", `\ `, "#", `\#`, "$", "$$")

func depfileName(name string) (string, bool) {
	name = filepath.ToSlash(name)
	return depfileEscaper.Replace(name), !strings.ContainsAny(name[len(filepath.VolumeName(name)):], unspellable)
}

// Depfile returns a Make rule that says when target must be built again. It
// lists the files of the last build, and the folders in which a new file would matter.
//
// If some dependency cannot be listed, the rule names a file that never exists,
// so that the caller always runs shaderbuild, which then decides.
func (b *Builder) Depfile(target string) ([]byte, error) {
	head, ok := depfileName(target)
	if !ok {
		return nil, fmt.Errorf("the name %q cannot be written in a depfile; choose another with --depfile-target", target)
	}
	files, folders := b.Dependencies()
	for i, folder := range folders {
		folders[i] = ExistingAncestor(depgraph.OSPath(b.Root, folder))
	}
	var names []string
	seen, always := map[string]bool{}, b.last.volatile
	for _, name := range append(append(files, folders...), b.compilerFiles()...) {
		name = depgraph.OSPath(b.Root, name)
		if resolved, err := filepath.EvalSymlinks(name); err == nil && strings.Contains(name, "..") {
			name = resolved // build tools would drop the ".." without regard to links
		}
		if escaped, ok := depfileName(filepath.Clean(name)); !ok {
			always = true
		} else if !seen[escaped] {
			seen[escaped] = true
			names = append(names, escaped)
		}
	}
	if always {
		names = append(names, "shaderbuild-always-runs")
	}
	// The empty rules keep Make from stopping at a header that was deleted.
	return fmt.Appendf(nil, "%s: \\\n  %s\n\n%s:\n", head, strings.Join(names, " \\\n  "), strings.Join(names, ":\n")), nil
}

// ExistingAncestor returns dir if it is a folder, and otherwise the nearest one above it.
func ExistingAncestor(dir string) string {
	for {
		if info, err := os.Stat(dir); err == nil && info.IsDir() || filepath.Dir(dir) == dir {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}
