package build

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
)

// stateDir, inside the output folder, holds the lock and the ledger. They are
// not in the cache, which builds of one project need not share or keep.
const stateDir = ".shaderbuild"

const ledgerVersion = 1

// ledger lists the files that a project's builds wrote, so that nothing else is ever removed.
type ledger struct {
	Version int           `json:"version"`
	Files   []ledgerEntry `json:"files"`

	path string
	tag  string // tells projects apart that share an output folder
}

type ledgerEntry struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Module string `json:"module,omitempty"`
}

func (e ledgerEntry) dep() depgraph.Dep {
	dep := depgraph.Dep{Kind: depgraph.Binary, Path: e.Path}
	if hash, err := hex.DecodeString(e.SHA256); err == nil {
		copy(dep.Hash[:], hash)
	}
	return dep
}

func (l *ledger) add(path string, hash depgraph.Hash, module string) {
	l.Files = append(l.Files, ledgerEntry{path, hex.EncodeToString(hash[:]), module})
}

func (l ledger) joined(other ledger) ledger {
	have := make(map[ledgerEntry]bool, len(l.Files))
	for _, entry := range l.Files {
		have[entry] = true
	}
	l.Files = slices.Concat(l.Files, slices.DeleteFunc(slices.Clone(other.Files), func(e ledgerEntry) bool { return have[e] }))
	return l
}

// readLedger returns an empty ledger if there is none, or only a damaged one.
func readLedger(root, out string) (ledger, error) {
	// The way from the output folder back to the project survives moving both.
	back, err := filepath.Rel(depgraph.OSPath(root, out), root)
	if err != nil {
		back = root
	}
	hash := sha256.Sum256([]byte(filepath.ToSlash(back) + "\x00" + out))
	l := ledger{tag: hex.EncodeToString(hash[:4])}
	l.path = depgraph.Join(out, stateDir+"/outputs-"+l.tag+".json")
	data, _ := os.ReadFile(depgraph.OSPath(root, l.path))
	if json.Unmarshal(data, &l) != nil {
		l.Files = nil
	}
	if l.Version > ledgerVersion {
		return l, fmt.Errorf("a later release of shaderbuild wrote %s; update, or delete that file", l.path)
	}
	return l, nil
}

func (l ledger) write(root string) (depgraph.Dep, error) {
	l.Version = ledgerVersion
	data, _ := json.Marshal(l) // strings always encode
	batch := atomicfile.Batch{Tag: l.tag}
	return depgraph.Dep{Kind: depgraph.Binary, Path: l.path, Hash: sha256.Sum256(data)}, batch.Write(depgraph.OSPath(root, l.path), data)
}

// lockOutput takes the output folder for this process. It reports whether another had it.
func lockOutput(ctx context.Context, root, out string) (unlock func(), waited bool, err error) {
	dir := depgraph.OSPath(root, depgraph.Join(out, stateDir))
	if err := atomicfile.Write(dir+"/.gitignore", []byte("*\n")); err != nil {
		return nil, false, err
	}
	lock := flock.New(dir+"/lock", flock.SetPermissions(0o666))
	free, err := lock.TryLock()
	if err == nil && !free {
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	return func() { _ = lock.Close() }, !free, err
}

// lock keeps a build that read older sources from writing after one that read newer ones.
func (r *run) lock() error {
	if r.Check {
		return nil
	}
	unlock, waited, err := lockOutput(r.ctx, r.Root, r.plan.Out)
	if err != nil {
		r.next.retry = true
		return err
	}
	if r.unlock = unlock; waited {
		return errWaited
	}
	return nil
}
