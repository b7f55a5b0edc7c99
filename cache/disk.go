package cache

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// DefaultLimit is the size that a disk cache is held to.
const DefaultLimit = 2 << 30

const (
	block     = 4096      // what a small file takes on disk
	touchStep = time.Hour // how exactly a file's time tells its last use
)

// Disk is a cache in a folder: actions/1/1f… and blobs/a/a9…, a file for each entry.
type Disk struct {
	Dir      string
	Limit    int64 // in bytes
	ReadOnly bool
	Now      func() time.Time

	written atomic.Int64
	err     atomic.Pointer[error]
}

// NewDisk returns the cache in dir, which is made on the first write.
func NewDisk(dir string) *Disk { return &Disk{Dir: dir, Limit: DefaultLimit, Now: time.Now} }

func (d *Disk) path(kind string, name [32]byte) string {
	text := hex.EncodeToString(name[:])
	return filepath.Join(d.Dir, kind, text[:1], text)
}

// Get returns the value of an action.
func (d *Disk) Get(_ context.Context, key Key) ([]byte, bool) {
	return unseal(key, d.read(d.path("actions", key)))
}

// Put sets the value of an action.
func (d *Disk) Put(_ context.Context, key Key, value []byte) {
	d.write(d.path("actions", key), seal(key, value))
}

// GetBlob returns a blob.
func (d *Disk) GetBlob(_ context.Context, digest Digest) ([]byte, bool) {
	blob := d.read(d.path("blobs", digest))
	return blob, DigestOf(blob) == digest
}

// PutBlob stores a blob, unless it is there and whole.
func (d *Disk) PutBlob(ctx context.Context, blob []byte) {
	digest := DigestOf(blob)
	if _, ok := d.GetBlob(ctx, digest); !ok {
		d.write(d.path("blobs", digest), blob)
	}
}

// Keeps reports whether what was put, since Err was last called, was written.
func (d *Disk) Keeps() bool { return !d.ReadOnly && d.err.Load() == nil }

// Err returns the first failure to write since it was last called.
func (d *Disk) Err() error {
	if err := d.err.Swap(nil); err != nil {
		return fmt.Errorf("cannot write to the cache: %w", *err)
	}
	return nil
}

func (d *Disk) read(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > MaxBytes {
		return nil
	}
	data := make([]byte, info.Size())
	n, _ := io.ReadFull(file, data) // a short read fails verification
	if now := d.Now(); !d.ReadOnly && now.Sub(info.ModTime()) > touchStep {
		_ = os.Chtimes(path, now, now) // at worst it is trimmed early
	}
	return data[:n]
}

// write goes straight to the entry's name. Readers verify, so a rename would only cost time.
func (d *Disk) write(path string, data []byte) {
	if d.ReadOnly {
		return
	}
	err := os.WriteFile(path, data, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
	}
	if err != nil {
		d.err.CompareAndSwap(nil, &err)
	}
	d.written.Add(onDisk(int64(len(data))))
}

func onDisk(size int64) int64 { return (size + block - 1) / block * block }

type entry struct {
	path string
	size int64
	used time.Time
}

// entries lists only files that are named as ours are, whatever else the folder holds.
func (d *Disk) entries() (list []entry, total int64) {
	for _, kind := range []string{"actions", "blobs"} {
		_ = filepath.WalkDir(filepath.Join(d.Dir, kind), func(path string, file fs.DirEntry, err error) error {
			if err != nil || !file.Type().IsRegular() {
				return nil //nolint:nilerr // another process may be trimming
			}
			name, _ := hex.DecodeString(file.Name())
			if info, err := file.Info(); err == nil && len(name) == 32 && path == d.path(kind, [32]byte(name)) {
				list = append(list, entry{path, onDisk(info.Size()), info.ModTime()})
				total += onDisk(info.Size())
			}
			return nil
		})
	}
	return list, total
}

// Usage counts the entries and the bytes that they take.
func (d *Disk) Usage() (count int, size int64) {
	list, size := d.entries()
	return len(list), size
}

// Trim removes the entries that were used longest ago, down to size bytes.
func (d *Disk) Trim(size int64) error {
	list, total := d.entries()
	slices.SortFunc(list, func(a, b entry) int { return a.used.Compare(b.used) })
	var failures error
	for _, e := range list {
		if total <= size {
			break
		}
		if err := os.Remove(e.path); err == nil || errors.Is(err, fs.ErrNotExist) {
			total -= e.size
		} else if failures == nil {
			failures = err
		}
	}
	return failures
}

// Tidy holds the cache to its limit; call it after writing. It lists the cache
// only once a tenth of the limit has been written since the last time, by all
// processes together, and then leaves that tenth free.
func (d *Disk) Tidy() error {
	written := d.written.Swap(0)
	if written == 0 {
		return nil
	}
	lock := flock.New(filepath.Join(d.Dir, "written.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	counter := filepath.Join(d.Dir, "written")
	text, _ := os.ReadFile(counter)
	before, err := strconv.ParseInt(string(text), 10, 64)
	if written += before; err != nil || written > d.Limit/10 {
		if err := d.Trim(d.Limit - d.Limit/10); err != nil {
			return err
		}
		written = 0
	}
	return os.WriteFile(counter, strconv.AppendInt(nil, written, 10), 0o666)
}
