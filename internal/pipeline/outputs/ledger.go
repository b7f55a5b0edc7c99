// Package outputs is the last stage. It holds the lock on the output folder,
// decides which files are ours, and swaps new files into place.
//
// A file belongs to each project whose ledger lists it as it is. We replace and remove only files
// that are ours alone, and remove them only while they are as we wrote them and no other build of
// the project makes them. A file that no ledger lists becomes ours when a build makes that path,
// provided that it has our marker, or that our reflection file describes it.
package outputs

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
)

// stateDir, inside the output folder, holds the lock and the ledgers. They are
// not in the cache, which builds of one project need not share or keep.
const stateDir = ".shaderbuild"

// StatePath returns the path of something that shaderbuild keeps beside the outputs in out.
func StatePath(out, name string) string { return rootpath.Join(out, stateDir+"/"+name) }

const (
	ledgerVersion = 1
	ledgerPrefix  = "outputs-"
)

// ledger lists the files that one project's builds wrote for one output folder.
type ledger struct {
	Version int `json:"version"`
	// Project is the way from the output folder to the manifest's, which survives moving both.
	Project string  `json:"project,omitempty"`
	Builds  []build `json:"builds,omitempty"` // none stands for one with no overrides
	Files   []entry `json:"files"`

	tag  string       // tells projects apart that share an output folder
	file depgraph.Dep // the ledger itself, as it was read
}

type entry struct {
	Path   string `json:"path"` // from the project's folder
	SHA256 string `json:"sha256"`
	Module string `json:"module,omitempty"`
	Inputs string `json:"inputs,omitempty"` // see [File]
}

func hexOf(hash depgraph.Hash) string { return hex.EncodeToString(hash[:]) }

func (e entry) dep() depgraph.Dep {
	dep := depgraph.Dep{Kind: depgraph.Binary, Path: e.Path}
	if hash, err := hex.DecodeString(e.SHA256); err == nil {
		copy(dep.Hash[:], hash)
	}
	return dep
}

// unaltered reports whether the file is as it was written.
func (e entry) unaltered(files *depgraph.Snapshot) bool {
	now := files.Observe(depgraph.Binary, e.Path)
	return !now.Missing() && now == e.dep()
}

// readLedger returns an empty ledger if there is none, or only a damaged one.
func readLedger(root, out string) (ledger, error) {
	hash := sha256.Sum256([]byte(rootpath.From(rootpath.OSPath(root, out), root) + "\x00" + out))
	tag := hex.EncodeToString(hash[:4])
	path := StatePath(out, ledgerPrefix+tag+".json")

	data, err := readFile(rootpath.OSPath(root, path))
	l := decodeLedger(data)
	l.tag = tag
	l.file = depgraph.Dep{Kind: depgraph.Binary, Path: path}
	realOut, _ := disk.RealPath(rootpath.OSPath(root, out)) // it exists before the ledger is written
	l.Project = rootpath.From(realOut, root)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, nil
	case l.Version > ledgerVersion:
		return l, fmt.Errorf("a later release of shaderbuild wrote %s; update, or delete that file", path)
	}
	l.file.Hash = sha256.Sum256(data)
	return l, err
}

func decodeLedger(data []byte) (l ledger) {
	if json.Unmarshal(data, &l) != nil {
		l.Files = nil
	}
	if len(l.Files) > 0 && len(l.Builds) == 0 {
		l.Builds = []build{{}}
	}
	return l
}

// write replaces the ledger's list, and returns the ledger's new state.
func (l ledger) write(root string, files []entry) (depgraph.Dep, error) {
	// In a fixed order, so that builds of different modules do not each take the other's for a change.
	slices.SortStableFunc(files, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	l.Version, l.Files = ledgerVersion, files
	data, _ := json.Marshal(l) // strings always encode
	l.file.Hash = sha256.Sum256(data)
	batch := atomicfile.Batch{Tag: l.tag}
	return l.file, batch.Write(rootpath.OSPath(root, l.file.Path), data)
}
