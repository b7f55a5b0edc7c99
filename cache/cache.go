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
	"encoding/binary"
	"hash/crc32"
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

// seal ties a value to its key: the key, a checksum of the value, then the value.
// The checksum guards against damage, not forgery: whoever can write an entry can also seal it.
func seal(key Key, value []byte) []byte { return slices.Concat(sealOf(key, value), value) }

// sealBytes is a multiple of 8, so that a value that was read is aligned for any number.
const sealBytes = len(Key{}) + 8

func sealOf(key Key, value []byte) []byte {
	sum := binary.LittleEndian.AppendUint32(key[:], crc32.ChecksumIEEE(value))
	return binary.LittleEndian.AppendUint32(sum, uint32(len(value)))
}

func unseal(key Key, sealed []byte) ([]byte, bool) {
	if len(sealed) < sealBytes || !bytes.Equal(sealOf(key, sealed[sealBytes:]), sealed[:sealBytes]) {
		return nil, false
	}
	return sealed[sealBytes:], true
}
