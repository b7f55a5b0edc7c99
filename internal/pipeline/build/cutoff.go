package build

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
)

// preprocessed is what a job's text is known by.
type preprocessed struct {
	key    cache.Key     // of its tokens, and of the settings that act after the preprocessor
	lines  depgraph.Hash // of the text with its line numbers
	probes []compile.Probe
	older  []record
}

// preprocess returns nil if the job cannot be known by its text.
func (s *scheduler) preprocess(m *miss) *preprocessed {
	job := m.entry.Job
	if job.Debug { // the result holds the source itself
		return nil
	}
	text, probes, ok := s.runner.Preprocess(s.ctx, s.tools[job.Compiler].Tool, &job, s.sources)
	if !ok {
		return nil
	}
	job.Defines, job.Include = nil, nil
	tokens := job.AppendKey(make([]byte, 0, 512+len(text)))
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && !bytes.HasPrefix(line, []byte("#line ")) {
			tokens = append(append(tokens, '\n'), line...)
		}
	}
	return &preprocessed{key: s.key(textKey, job.Compiler, sha256.Sum256(tokens)), lines: sha256.Sum256(text), probes: probes}
}

// reuse returns the result of an earlier job with the same text, or nil.
func (s *scheduler) reuse(m *miss, text *preprocessed) *result {
	accept := func(rec *record) bool {
		return (rec.Settings == depgraph.Hash{} || rec.Settings == m.settings) && (rec.Lines == depgraph.Hash{} || rec.Lines == text.lines)
	}
	s.mu.Lock()
	res := s.offered[text.key]
	s.mu.Unlock()
	if res == nil || !accept(&res.record) {
		if lookup := func() { res, text.older = s.lookup(text.key, accept) }; s.remote == nil {
			lookup()
		} else {
			s.withoutSlot(lookup)
		}
	}
	if res == nil {
		return nil
	}
	deps := append(s.dependencies(&m.entry.Job, text.probes, res.Warnings, false), res.Deps...)
	return &result{record: record{Deps: deps, Blob: res.Blob, Warnings: res.Warnings, Cost: res.Cost}, artifact: res.artifact}
}

// offer stores a result under its text, with what it depends on beyond that text.
func (s *scheduler) offer(m *miss, text *preprocessed, res *result) {
	rec := res.record
	rec.Deps = nil
	cited := citedFiles(res.Warnings)
	for _, dep := range res.Deps {
		beyond := !slices.Contains(text.probes, compile.Probe{Path: dep.Path, AnyCase: dep.Kind == depgraph.Spelling})
		if beyond {
			rec.Settings = m.settings
		}
		if beyond || cited[foldedBase(dep.Path)] {
			rec.Deps = append(rec.Deps, dep)
		}
	}
	if len(res.Warnings) > 0 {
		if m.entry.Job.Compiler == compile.Slangc { // its text has no lines to compare
			return
		}
		rec.Lines = text.lines
	}
	offer := &result{record: rec, artifact: res.artifact}
	s.mu.Lock()
	s.offered[text.key] = offer
	s.mu.Unlock()
	s.addRecord(s.Cache, text.key, text.older, rec)
	s.upload(text.key, offer)
}
