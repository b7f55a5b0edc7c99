package depgraph

import (
	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
)

// Identify returns the one name that all paths to a file or folder share, whatever
// links, ".." and letter case they use. It starts at the root if both are on one drive.
func (s *Snapshot) Identify(name string) (string, error) {
	found := s.search(Identity, name)
	return found.path, found.err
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
	return s.spell(rootpath.Normalize(rootpath.From(root, resolved))) // macOS keeps the letter case that it was given
}
