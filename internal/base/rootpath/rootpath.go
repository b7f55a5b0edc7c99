// Package rootpath handles paths as manifests, results and ledgers hold them: with forward slashes, and either
// relative to the project's root or absolute.
package rootpath

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Normalize gives a path forward slashes and drops "." and empty parts. It keeps
// "..", because after a symbolic link only the file system knows where that leads.
func Normalize(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if name != "" && !strings.Contains(name, "./") && !strings.Contains(name, "//") && !strings.HasSuffix(name, "/") &&
		!strings.HasSuffix(name, "/.") {
		return name
	}
	root := name[:len(filepath.VolumeName(name))]
	if strings.HasPrefix(name[len(root):], "/") {
		root += "/"
	}
	parts := strings.Split(name[len(root):], "/")
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "." })
	if name = root + strings.Join(parts, "/"); name == "" {
		return "."
	}
	return name
}

// Join resolves name from the folder dir, in the form of [Normalize].
func Join(dir, name string) string {
	if name = Normalize(name); IsAbs(name) {
		return name
	}
	return Normalize(strings.TrimSuffix(Normalize(dir), "/") + "/" + name)
}

// From returns the way from a folder to a path, with forward slashes. Where there is none, as from another drive,
// it returns the path.
func From(dir, name string) string {
	if way, err := filepath.Rel(dir, name); err == nil {
		name = way
	}
	return filepath.ToSlash(name)
}

// Dir returns the folder of a path in the form of [Normalize].
func Dir(name string) string {
	dir, _ := path.Split(name)
	return Normalize(dir)
}

// IsAbs reports whether a path does not depend on the root.
func IsAbs(name string) bool { return strings.HasPrefix(name, "/") || filepath.IsAbs(name) }

// OSPath gives the name by which to open a path that starts at root.
func OSPath(root, name string) string {
	if IsAbs(name) {
		return name
	}
	return root + "/" + name
}
