package build

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// Clean removes the outputs that builds of the project wrote. It returns those
// that it removed, and those that it kept because they were altered since.
func Clean(ctx context.Context, root string, overrides manifest.Overrides) (removed, kept []string, err error) {
	snapshot := depgraph.NewSnapshot(root, nil)
	document, err := manifest.Open(snapshot, overrides)
	if err != nil {
		return nil, nil, err
	}
	if _, err := os.Stat(depgraph.OSPath(root, depgraph.Join(document.Out, stateDir))); errors.Is(err, os.ErrNotExist) {
		return nil, nil, nil
	}
	unlock, _, err := lockOutput(ctx, root, document.Out)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	l, err := readLedger(root, document.Out)
	if err != nil {
		return nil, nil, err
	}
	ours := map[string]bool{}
	for _, entry := range l.Files {
		if now := snapshot.Observe(depgraph.Binary, entry.Path); !now.Missing() {
			ours[entry.Path] = ours[entry.Path] || now == entry.dep()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if ours[name] {
			removed = append(removed, name)
		} else {
			kept = append(kept, name)
		}
	}
	if removed, err = remove(snapshot, removed); err == nil && len(kept) == 0 {
		_, err = remove(snapshot, []string{l.path})
	}
	return removed, kept, err
}
