package compile

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// A mirror is a temporary folder with the files that a job may need, in the
// layout of the project. An executable that runs there gets the same text as the
// library would, cannot meet a file that is being saved, and reads nothing that
// we do not know of.
//
// Patterns only suggest which names to copy. Each name is looked for in every
// folder that the compiler could search, so whichever file it would pick is
// there. A name that the patterns miss makes the compiler fail and say it.
type mirror struct {
	original *Job
	read     *reader
	top      string // holds everything
	root     string // stands for the project's root

	dirs, names []string
	tried       map[string]bool
	copied      []string
	computed    bool // some include takes its name from a macro
	leaks       bool // the compiler may look at files that we do not know of
}

// mirrorDepth is how many times a path may go up from the project's root.
const mirrorDepth = 16

func newMirror(job *Job, read *reader) (*mirror, error) {
	top, err := os.MkdirTemp("", "shaderbuild-")
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(top); err == nil { // slangc prints resolved paths
		top = resolved
	}
	m := &mirror{original: job, read: read, top: top, tried: map[string]bool{}}
	m.root = filepath.Join(top, strings.Repeat("_/", mirrorDepth))
	m.want(&m.dirs, depgraph.Dir(job.Source))
	for _, dir := range job.Include {
		m.want(&m.dirs, dir)
	}
	for _, d := range job.Defines {
		m.wantNamedIn(d.Value)
	}
	return m, os.MkdirAll(m.root, 0o777)
}

func (m *mirror) want(list *[]string, name string) {
	if name = depgraph.Normalize(name); !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}

// place gives the name by which the compiler reaches a path.
func (m *mirror) place(name string) string {
	if !depgraph.IsAbs(name) {
		return name
	}
	return filepath.ToSlash(m.top) + "/abs/" + strings.Replace(strings.TrimLeft(name, "/"), ":", "", 1)
}

// job returns the job with its absolute paths moved into the mirror.
func (m *mirror) job() *Job {
	job := *m.original
	job.Source, job.Include = m.place(job.Source), slices.Clone(job.Include)
	for i, dir := range job.Include {
		job.Include[i] = m.place(dir)
	}
	return &job
}

// replacer turns the mirror's paths back into the project's.
func (m *mirror) replacer() *strings.Replacer {
	var pairs []string
	add := func(from, to string) { pairs = append(pairs, filepath.ToSlash(from), to, filepath.FromSlash(from), to) }
	for _, dir := range m.dirs {
		if depgraph.IsAbs(dir) {
			add(m.place(dir), dir)
		}
	}
	for up := range mirrorDepth {
		add(filepath.Join(m.root, strings.Repeat("../", up))+"/", strings.Repeat("../", up))
	}
	return strings.NewReplacer(pairs...)
}

var (
	directiveLine = source.Pattern(`(?m)^[ \t]*#[ \t]*(include|define|if|elif).*$`)
	quotedName    = source.Pattern(`"([^"\n]+)"|<([^<>\s]+)>|'([^'\n]+)'|header name: (.+)`)
	slangImport   = source.Pattern(`\b(?:import|__include|implementing)\s+"?([^\s";]+)"?\s*;`)
)

// wantNamedIn takes up the quoted names in a directive or a compiler's message.
func (m *mirror) wantNamedIn(text string) {
	for _, match := range quotedName().FindAllStringSubmatch(text, -1) {
		m.want(&m.names, strings.TrimSpace(strings.Join(match[1:], "")))
	}
}

func (m *mirror) wantUsedBy(text []byte) {
	code := string(source.Blank(text))
	for _, line := range directiveLine().FindAllString(code, -1) {
		m.wantNamedIn(line)
		if strings.Contains(line, "include") && !quotedName().MatchString(line) {
			m.computed = true
			m.leaks = m.leaks || strings.Contains(line, "__has_include") // it fails without a word
		}
	}
	if m.original.Compiler != Slangc {
		return
	}
	for _, match := range slangImport().FindAllStringSubmatch(code, -1) {
		module := strings.TrimSuffix(match[1], ".slang")
		for _, name := range []string{module, strings.ReplaceAll(module, ".", "/")} {
			for _, name := range []string{name, strings.ReplaceAll(name, "_", "-")} {
				m.want(&m.names, name+".slang-module")
				m.want(&m.names, name+".slang")
			}
		}
	}
}

// fill copies files until there is none left to try, and reports whether it added any.
func (m *mirror) fill() (added bool, err error) {
	before := len(m.copied)
	try := func(name string) {
		if err == nil && !m.tried[name] {
			m.tried[name] = true
			err = m.copy(name)
		}
	}
	try(m.original.Source)
	for i, flag := range m.original.Flags { // flags may name folders and files
		if dir, isInclude := strings.CutPrefix(flag, "-I"); isInclude && dir != "" || i > 0 && m.original.Flags[i-1] == "-I" {
			m.want(&m.dirs, dir)
			m.leaks = m.leaks || depgraph.IsAbs(dir)
		} else if name := strings.TrimPrefix(flag[strings.IndexByte(flag, '=')+1:], "@"); !strings.HasPrefix(name, "-") {
			m.wantNamedIn(name)
			try(depgraph.Normalize(name))
			m.leaks = m.leaks || strings.HasPrefix(flag, "@") // a response file can hold any flag
		}
	}
	for count := -1; count != len(m.tried) && err == nil; {
		count = len(m.tried)
		if m.computed {
			m.wantOtherSpellings()
		}
		for _, name := range m.names {
			for _, dir := range m.dirs {
				try(depgraph.Join(dir, name))
			}
			m.leaks = m.leaks || depgraph.IsAbs(name) && m.read.found[name] != ""
		}
	}
	return len(m.copied) > before, err
}

// wantOtherSpellings covers a name that a macro makes. It could lead to a file
// that is there for another name, in place of one that shadows it.
func (m *mirror) wantOtherSpellings() {
	for _, name := range m.copied {
		for _, dir := range m.dirs {
			if relative, err := filepath.Rel(dir, name); err == nil {
				m.want(&m.names, relative)
			}
		}
	}
}

func (m *mirror) copy(name string) error {
	text, found := m.read.read(name)
	if !found {
		return nil
	}
	target := m.place(name)
	if !depgraph.IsAbs(name) {
		target = filepath.ToSlash(m.root) + "/" + name
	}
	if !strings.HasPrefix(path.Clean(target), filepath.ToSlash(m.top)+"/") || strings.Count(name, "../") >= mirrorDepth {
		return fmt.Errorf("%s goes up more than the limit of %d folders", name, mirrorDepth-1)
	}
	if err := os.MkdirAll(depgraph.Dir(target), 0o777); err != nil {
		return err
	}
	// One file has many spellings, and each would otherwise bring more folders to search.
	if !slices.Contains(m.copied, path.Clean(name)) {
		m.copied = append(m.copied, path.Clean(name))
		m.want(&m.dirs, path.Dir(name))
		m.wantUsedBy(text)
	}
	if adapt := m.original.Compiler.backend().adapt; adapt != nil {
		if path.Clean(name) == path.Clean(m.original.Source) {
			name = m.original.Source
		}
		text = adapt(m.original, name, text)
	}
	return os.WriteFile(target, text, 0o666)
}

var plainName = source.Pattern(`^[\w.-]+$`)

// forgetUnread drops the files that the compiler's own list of what it opened does not mention.
// The list is only searched, because no compiler escapes names properly.
func (m *mirror) forgetUnread(list []byte) {
	if m.original.Compiler == Slangc || len(m.original.Flags) > 0 || len(list) == 0 {
		return
	}
	m.read.asked = slices.DeleteFunc(m.read.asked, func(name string) bool {
		base := path.Base(name)
		return m.read.found[name] != "" && name != m.original.Source && plainName().MatchString(base) && !bytes.Contains(list, []byte(base))
	})
}
