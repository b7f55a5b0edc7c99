package depgraph

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// search is the answer to a Glob or a Spelling.
type search struct {
	once  sync.Once
	paths []string
	err   error
	hash  Hash
}

type listing struct {
	once    sync.Once
	entries []fs.DirEntry
	folded  map[string][]string // names by their form without letter case
	err     error
}

// Glob returns the files that match a pattern in any letter case, sorted.
// Wildcards pass over names that start with a dot, as editors' own files do.
func (s *Snapshot) Glob(pattern string) ([]string, error) {
	found := s.search(Glob, pattern)
	return found.paths, found.err
}

// Spell returns a path as the disk spells it, finding it in any letter case as
// Windows would. It is [fs.ErrNotExist] if nothing matches.
func (s *Snapshot) Spell(name string) (string, error) {
	found := s.search(Spelling, name)
	if found.err != nil {
		return "", found.err
	}
	return found.paths[0], nil
}

// Folders returns the folders in which a new file could match a glob. The snapshot must be idle.
func (s *Snapshot) Folders() []string { return slices.Sorted(maps.Keys(s.globbed)) }

func (s *Snapshot) noteGlobbed(dir string) string {
	slot(s, s.globbed, dir)
	return dir
}

func (s *Snapshot) search(kind Kind, name string) *search {
	found := slot(s, s.searches, Dep{Kind: kind, Path: name})
	found.once.Do(func() {
		if kind == Glob {
			found.paths, found.err = s.glob(name)
		} else {
			found.paths = make([]string, 1)
			found.paths[0], found.err = s.spell(name)
		}
		if !isAbsent(found.err) {
			found.hash = sha256.Sum256([]byte(strings.Join(found.paths, "\x00")))
		}
	})
	return found
}

func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func (s *Snapshot) list(dir string) *listing {
	l := slot(s, s.listings, dir)
	l.once.Do(func() {
		l.entries, l.err = os.ReadDir(s.OSPath(dir))
		l.folded = make(map[string][]string, len(l.entries))
		for _, entry := range l.entries {
			key := fold(entry.Name())
			l.folded[key] = append(l.folded[key], entry.Name())
		}
	})
	return l
}

func (s *Snapshot) spell(name string) (string, error) {
	dir := name[:len(filepath.VolumeName(name))]
	if IsAbs(name) {
		dir += "/"
	}
	for part := range strings.SplitSeq(name[len(dir):], "/") {
		if part != "." && part != ".." && part != "" {
			switch matches := s.list(Normalize(dir)).folded[fold(part)]; {
			case slices.Contains(matches, part):
			case len(matches) == 1:
				part = matches[0]
			case len(matches) > 1:
				return "", fmt.Errorf("%s could mean %s, which differ only in letter case", name, strings.Join(matches, " or "))
			default: // it may still be a short name, or lie in a folder that cannot be listed
				if _, err := os.Stat(s.OSPath(dir + part)); err != nil {
					return "", fs.ErrNotExist
				}
			}
		}
		dir += part + "/"
	}
	return Normalize(dir), nil
}

func (s *Snapshot) glob(pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(pattern)
	written := base
	base, err := s.spell(base)
	if err != nil {
		s.noteGlobbed(written)
		return nil, err
	}
	paths, err := doublestar.Glob(globFS{os.DirFS(s.OSPath(base)), s, base}, rest,
		doublestar.WithFilesOnly(), doublestar.WithCaseInsensitive(), doublestar.WithFailOnIOErrors())
	for i := range paths {
		paths[i] = Join(base, paths[i])
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// globFS sends a glob's listings through the snapshot, so that their folders are known.
type globFS struct {
	fs.FS
	snapshot *Snapshot
	base     string
}

func (g globFS) ReadDir(dir string) ([]fs.DirEntry, error) {
	l := g.snapshot.list(g.snapshot.noteGlobbed(Join(g.base, dir)))
	if isAbsent(l.err) {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(l.entries), func(e fs.DirEntry) bool { return e.Name()[0] == '.' }), l.err
}

func (g globFS) Stat(name string) (fs.FileInfo, error) {
	g.snapshot.noteGlobbed(Dir(Join(g.base, name)))
	info, err := fs.Stat(g.FS, name)
	if isAbsent(err) {
		err = fs.ErrNotExist
	}
	return info, err
}
