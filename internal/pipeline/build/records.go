package build

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
)

// The cache has two levels. A key holds a short list of records, newest first;
// the one whose dependencies hold names the blob with the SPIR-V.
//
// A job has records under two keys: its settings, and its preprocessed text.
const (
	settingsKey = 's'
	textKey     = 't'

	maxRecords = 8 // enough for a few branches
)

type record struct {
	_        struct{} `cbor:",toarray"`
	Deps     []depgraph.Dep
	Blob     cache.Digest
	Warnings diag.List
	Cost     time.Duration

	// Under a text key, what must be equal besides, unless it is zero.
	Settings depgraph.Hash // for imported modules, which also see the macros
	Lines    depgraph.Hash // for warnings: the text with its line numbers
}

// result is a job's outcome.
type result struct {
	record
	artifact *artifact // nil on failure; Warnings then holds the errors too
	volatile bool
}

// connect picks the shared cache. Credentials never go to an address from the
// manifest, which anyone who can commit could change.
func (r *run) connect() (err error) {
	switch url := r.plan.CacheURL; {
	case r.Remote != nil:
		r.remote = r.Remote
	case url == "":
		r.remote = nil
	case r.remote == nil || r.remoteURL != url:
		r.remote, err = cache.NewRemote(url, "")
		r.remoteURL = url
	}
	if err == nil && r.Upload && r.remote == nil {
		err = errors.New("--upload needs a shared cache: set SHADERBUILD_REMOTE, or url under [cache] in the manifest")
	}
	return err
}

// lookup finds a record that holds and that accept takes, on disk or else on
// the server. It also returns the records on disk.
func (s *scheduler) lookup(key cache.Key, accept func(*record) bool) (*result, []record) {
	search := func(store cache.Store, records []record) *result {
		for _, rec := range records {
			if _, changed := s.sources.FirstChange(rec.Deps); changed || !accept(&rec) {
				continue
			}
			if found := s.artifacts.get(rec.Blob, func() ([]byte, bool) { return s.loadBlob(store, rec.Blob) }); found != nil {
				return &result{record: rec, artifact: found}
			}
		}
		return nil
	}
	local := get[[]record](s.ctx, s.Cache, key)
	found := search(s.Cache, local)
	if found == nil && s.remote != nil {
		if found = search(s.remote, get[[]record](s.ctx, s.remote, key)); found != nil {
			s.Cache.PutBlob(s.ctx, found.artifact.bytes())
			s.addRecord(s.Cache, key, local, found.record)
		}
	}
	return found, local
}

func (s *scheduler) loadBlob(store cache.Store, digest cache.Digest) ([]byte, bool) {
	blob, ok := s.Cache.GetBlob(s.ctx, digest)
	if !ok && store != cache.Store(s.Cache) {
		return store.GetBlob(s.ctx, digest)
	}
	return blob, ok
}

func (a *record) sameInputs(b *record) bool {
	return slices.Equal(a.Deps, b.Deps) && a.Settings == b.Settings && a.Lines == b.Lines
}

// addRecord puts rec before the older ones. Two writers at once can lose a record, which costs a miss.
func (r *run) addRecord(store cache.Store, key cache.Key, older []record, rec record) {
	records := append([]record{rec}, slices.DeleteFunc(slices.Clone(older), func(o record) bool { return o.sameInputs(&rec) })...)
	put(r.ctx, store, key, records[:min(len(records), maxRecords)])
}

// upload sends a result to the server, unless it is there.
func (r *run) upload(key cache.Key, res *result) {
	if !r.Upload || r.Check || res.artifact == nil || res.volatile {
		return
	}
	r.uploads.Go(func() error {
		if !r.remote.HasBlob(r.ctx, res.Blob) {
			r.remote.PutBlob(r.ctx, res.artifact.bytes())
		}
		older := get[[]record](r.ctx, r.remote, key)
		if !slices.ContainsFunc(older, func(o record) bool { return o.sameInputs(&res.record) && o.Blob == res.Blob }) {
			r.addRecord(r.remote, key, older, res.record)
		}
		return nil
	})
}

// dependencies turns a compiler's probes into what its result depends on. A file
// counts without its comments, unless line numbers in it reach the result.
func (s *scheduler) dependencies(job *compile.Job, probes []compile.Probe, warnings diag.List, debugInfo bool) []depgraph.Dep {
	exact := debugInfo || slices.ContainsFunc(job.Defines, func(d compile.Define) bool { return usesLines([]byte(d.Value)) }) ||
		slices.ContainsFunc(job.Flags, func(flag string) bool { return usesLines([]byte(flag)) })
	for _, probe := range probes {
		if !probe.AnyCase && !exact {
			data, _ := s.sources.Read(probe.Path)
			exact = usesLines(data)
		}
	}
	cited := citedFiles(warnings)
	deps := make([]depgraph.Dep, len(probes))
	for i, probe := range probes {
		kind := depgraph.Code
		if probe.AnyCase {
			kind = depgraph.Spelling
		} else if exact || cited[foldedBase(probe.Path)] || path.Ext(probe.Path) == ".slang-module" {
			kind = depgraph.Bytes
		}
		deps[i] = s.sources.Observe(kind, probe.Path)
	}
	return deps
}

// usesLines reports whether a file reads or sets line numbers. A NUL means UTF-16, which is not searched.
func usesLines(text []byte) bool {
	return bytes.Contains(text, []byte("__LINE__")) || bytes.Contains(text, []byte("#line")) || bytes.IndexByte(text, 0) >= 0
}

// citedFiles goes by names alone, since compilers spell paths in their own ways.
func citedFiles(warnings diag.List) map[string]bool {
	cited := map[string]bool{}
	for _, d := range warnings {
		cited[foldedBase(d.File)] = true
		for _, note := range d.Notes {
			cited[foldedBase(note.File)] = true
		}
	}
	return cited
}

func foldedBase(name string) string { return strings.ToLower(path.Base(name)) }
