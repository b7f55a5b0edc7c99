//go:build unix

package atomicfile

import "os"

// largeFile is the size from which freeing a file's space takes longer than the rest of replacing it.
const largeFile = 1 << 20

// replace keeps a large old file open, so that its space is freed after the rename and not in it.
func replace(from, to string) error {
	if info, err := os.Lstat(to); err == nil && info.Mode().IsRegular() && info.Size() > largeFile {
		if old, err := os.Open(to); err == nil {
			defer func() { go old.Close() }()
		}
	}
	return os.Rename(from, to)
}
