// Package cache keeps bytes by key, on disk or on an HTTP server. It knows
// nothing of shaders.
//
// Every read is verified, so an entry that is damaged, half written or put under
// the wrong name is a miss. That is the whole concurrency contract: any number of
// processes may read, write and trim at once, and the worst outcome is a miss.
package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
)

// MaxBytes is the size of the largest entry.
const MaxBytes = 256 << 20

// Key names an action. Its value may be replaced.
type Key [sha256.Size]byte

// Digest is the SHA-256 of a blob, and its name.
type Digest [sha256.Size]byte

// Store is a cache. Writing can fail without harm, so the methods report no
// errors; Err tells afterwards whether the store had trouble.
type Store interface {
	Get(ctx context.Context, key Key) (value []byte, ok bool)
	Put(ctx context.Context, key Key, value []byte)
	GetBlob(ctx context.Context, digest Digest) (blob []byte, ok bool)
	PutBlob(ctx context.Context, blob []byte)
	Err() error
}

// DigestOf names a blob.
func DigestOf(blob []byte) Digest { return sha256.Sum256(blob) }

// seal ties a value to its key: SHA-256(key, value), then the value.
func seal(key Key, value []byte) []byte {
	hash := sha256.New()
	hash.Write(key[:])
	hash.Write(value)
	return slices.Concat(hash.Sum(nil), value)
}

func unseal(key Key, sealed []byte) ([]byte, bool) {
	if len(sealed) < sha256.Size || !bytes.Equal(seal(key, sealed[sha256.Size:]), sealed) {
		return nil, false
	}
	return sealed[sha256.Size:], true
}
