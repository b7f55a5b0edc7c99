package scaffold

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// reference is an #include or an import, with the names under which its file may be found.
type reference struct {
	names []string
	line  int
}

func references(text []byte) (list []reference) {
	for directive := range source.Directives(text) {
		if name, _ := directive.Header(); name != "" {
			list = append(list, reference{[]string{rootpath.Normalize(name)}, directive.Line})
		}
	}
	for module := range source.Imports(text) {
		list = append(list, reference{module.Files(), module.Line})
	}
	return list
}

// followIncludes adds the folders that the includes of some files need.
// It returns the files that those reach, and a warning for each that it cannot find.
func (d *drafter) followIncludes(files []string) (reached map[string]bool, notFound diag.List) {
	reached = map[string]bool{}
	d.includes = map[string][]string{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		for _, ref := range references(withoutDeadBranches(d.text(file))) {
			found := d.resolve(file, ref.names)
			if found == "" && path.Ext(ref.names[0]) != "" { // <cstdint> is for C++, in a shared header
				warning := diag.Warningf(diag.Place{File: file, Line: ref.line}, "cannot find %s", ref.names[0])
				notFound = append(notFound, warning.WithHint("if the shaders need it, add its folder to include"))
			}
			if found == "" {
				continue
			}
			d.includes[file] = append(d.includes[file], found)
			if !reached[found] {
				reached[found] = true
				queue = append(queue, found)
			}
		}
	}
	return reached, notFound
}

// mentions reports whether a file, or one that it may include, has one of the words.
func (d *drafter) mentions(file string, words ...string) bool {
	seen := distinct.Set[string]{}
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		if !seen.Add(queue[0]) {
			continue
		}
		text := d.text(queue[0])
		mayHave := slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
		if mayHave && outlineOf(withoutDeadBranches(text)).uses(words...) {
			return true
		}
		queue = append(queue, d.includes[queue[0]]...)
	}
	return false
}

// resolve finds a file as a compiler would, or else by adding the nearest folder that has it.
func (d *drafter) resolve(from string, names []string) string {
	for _, dir := range slices.Concat([]string{path.Dir(from)}, d.searched, d.Include) {
		for _, name := range names {
			if found, err := d.files.Spell(rootpath.Join(dir, name)); err == nil {
				return path.Clean(found)
			}
		}
	}
	best, bestDir := "", ""
	for _, file := range d.all {
		for _, name := range names {
			dir := "/" + file
			cut := len(dir) - len(name) - 1
			if cut >= 0 && strings.EqualFold(dir[cut:], "/"+name) &&
				(best == "" || shared(file, from) > shared(best, from)) {
				best, bestDir = file, rootpath.Normalize(strings.TrimPrefix(dir[:cut], "/"))
			}
		}
	}
	if best != "" && !slices.Contains(d.Include, bestDir) {
		d.Include = append(d.Include, bestDir)
	}
	return best
}

// shared returns the length of the start that two paths have in common.
func shared(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
