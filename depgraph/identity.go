package depgraph

import (
	"crypto/sha256"
	"path/filepath"

	"github.com/shaderbuild/shaderbuild/internal/base/disk"
)

// Identity is the [Kind] of a dependency on which file or folder a path leads to.
const Identity Kind = 64

// Identify returns the one name that all paths to a file or folder share, whatever
// links, ".." and letter case they use. It starts at the root if both are on one drive.
func (s *Snapshot) Identify(name string) (string, error) {
	found := s.identity(name)
	if found.err != nil {
		return "", found.err
	}
	return found.paths[0], nil
}

func (s *Snapshot) identity(name string) *search {
	found := slot(s, s.searches, Dep{Kind: Identity, Path: name})
	found.once.Do(func() {
		identity, err := s.identify(name)
		found.paths, found.err = []string{identity}, err
		if err == nil {
			found.hash = sha256.Sum256([]byte(identity))
		}
	})
	return found
}

func (s *Snapshot) identify(name string) (string, error) {
	root, err := disk.RealPath(s.root)
	if err != nil {
		return "", err
	}
	resolved, err := disk.RealPath(s.OSPath(name))
	if err != nil {
		return "", err
	}
	if relative, err := filepath.Rel(root, resolved); err == nil {
		resolved = relative
	}
	return s.spell(Normalize(resolved)) // macOS keeps the letter case that it was given
}

// StampOf returns the stamp of a file. Anything else is [io/fs.ErrNotExist].
func StampOf(path string) (Stamp, error) { return stampOf(path) }
