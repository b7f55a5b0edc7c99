package cache

import (
	"crypto/sha256"
	"io"
	"os"
)

// DigestOfFile names a blob that may be too large to hold in memory.
func DigestOfFile(path string) (digest Digest, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return Digest{}, 0, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	return Digest(hash.Sum(nil)), size, err
}
