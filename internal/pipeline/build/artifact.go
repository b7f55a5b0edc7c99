package build

import (
	"sync"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/link"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// artifact is a compiler's output. What is worked out from it is kept, so that a relink costs little.
type artifact struct {
	digest          cache.Digest
	module          *spirv.Module
	named, stripped func() (*prepared, error)
}

type prepared struct {
	unit        *link.Unit
	entries     []spirv.EntryPoint
	reflections []spirv.Reflection
}

// newArtifact returns nil for a blob that is not SPIR-V.
func newArtifact(digest cache.Digest, blob []byte) *artifact {
	module, err := spirv.Parse(blob)
	if err != nil {
		return nil
	}
	return &artifact{
		digest: digest, module: module,
		named:    sync.OnceValues(func() (*prepared, error) { return prepare(module, nil) }),
		stripped: sync.OnceValues(func() (*prepared, error) { return prepare(module.StripNames()) }),
	}
}

func (a *artifact) bytes() []byte { return spirv.Bytes(a.module.Words()) }

func prepare(module *spirv.Module, err error) (*prepared, error) {
	if err != nil {
		return nil, err
	}
	unit, err := link.Prepare(module)
	if err != nil {
		return nil, err
	}
	reflections, err := unit.Reflect()
	return &prepared{unit, unit.EntryPoints(), reflections}, err
}

// artifacts loads each blob once, however many jobs gave it.
type artifacts struct {
	mu       sync.Mutex
	byDigest map[cache.Digest]*artifact
}

func (a *artifacts) get(digest cache.Digest, load func() ([]byte, bool)) *artifact {
	a.mu.Lock()
	found := a.byDigest[digest]
	a.mu.Unlock()
	if found != nil {
		return found
	}
	blob, ok := load()
	if !ok {
		return nil
	}
	found = newArtifact(digest, blob)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byDigest[digest] = found
	return found
}
