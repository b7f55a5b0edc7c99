package build

import (
	"time"

	"github.com/shaderbuild/shaderbuild/diag"
)

// Report is the outcome of a build. Its paths are relative to the root, or absolute.
type Report struct {
	Diagnostics diag.List
	UpToDate    bool // nothing had changed since the last build
	Jobs        int  // variants of entry points
	Ran         []Ran
	Modules     []Module
	Written     []string
	Removed     []string
	Changes     []Change // with Watch, since the last build that succeeded
	Duration    time.Duration
}

// Failed reports whether the build did.
func (r *Report) Failed() bool { return r.Diagnostics.Failed() }

// Compiled counts the times that a compiler did more than preprocess.
func (r *Report) Compiled() (count int) {
	for _, job := range r.Ran {
		if !job.SameText {
			count++
		}
	}
	return count
}

// Ran is a job that missed the cache.
type Ran struct {
	Name        string
	Source      string
	Reason      string // with Explain
	SameText    bool   // its preprocessed text had been compiled before, so it was not compiled
	WhyNoWorker error  // why the executable ran, or nil if the library did
	Command     []string
	Duration    time.Duration
}

// Module is a linked module.
type Module struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	EntryPoints int    `json:"entry_points"`
	Bytes       int    `json:"bytes"`
	Unlinked    int    `json:"unlinked_bytes"` // of its inputs
}

// ChangeKind says what happened to an entry point.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Changed ChangeKind = "changed"
	Removed ChangeKind = "removed"
)

// Change is an entry point whose pipelines must be made again.
type Change struct {
	Module        string     `json:"module"`
	Name          string     `json:"name"`
	Kind          ChangeKind `json:"change"`
	LayoutChanged bool       `json:"layout_changed"`
}
