// Package watch builds again whenever something that the last build depended on changes.
//
// Events are only hints to look. Content decides whether to build, so the
// build's own outputs never start one. A slow poll looks too, and covers all
// that sends no event: network file systems, exhausted watch limits, overflows,
// and folders that were replaced from above.
package watch

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
)

const (
	// quiet lets the steps of one save, or a branch switch, pass before the build reads.
	quiet = time.Millisecond
	// maxDelay bounds the wait for quiet, for a folder in which something is always written.
	maxDelay = 200 * time.Millisecond
	// DefaultPoll is the shortest time between two looks without an event.
	DefaultPoll = time.Second
	// pollShare stretches that time, so that looking takes at most this part of it.
	pollShare = 300
	retryTime = 2 * time.Second
)

// Options are the settings of [Run].
type Options struct {
	Poll     time.Duration
	NoEvents bool // only poll
	Started  func()
	Finished func(*build.Report)
}

// Run builds, and builds again on every change, until ctx ends.
func Run(ctx context.Context, builder *build.Builder, options Options) {
	w := &watcher{builder: builder, Options: options}
	if !options.NoEvents {
		if w.events, _ = fsnotify.NewBufferedWatcher(1024); w.events != nil { // without it, the poll serves
			defer w.events.Close()
		}
	}
	for first := true; ctx.Err() == nil; first = false {
		options.Started()
		report := builder.Build(ctx)
		if ctx.Err() != nil {
			return
		}
		options.Finished(report)
		if first && len(report.Ran) == 0 {
			builder.WarmUp(ctx)
		}
		w.awaitChange(ctx)
	}
}

type watcher struct {
	Options
	builder *build.Builder
	events  *fsnotify.Watcher

	files, folders map[string]bool        // what matters, by its name in events
	watched        map[string]os.FileInfo // the folders as they were when their watch began
}

func (w *watcher) awaitChange(ctx context.Context) {
	var events chan fsnotify.Event
	var failures chan error
	if w.events != nil {
		events, failures = w.events.Events, w.events.Errors
	}
	var retry <-chan time.Time
	if w.builder.ShouldRetry() {
		retry = time.After(retryTime)
	}
	// Watches are set before looking, so that no change falls between the two.
	for resync := true; ; {
		start := time.Now()
		if resync {
			w.syncWatches()
		}
		if w.builder.Stale(ctx) {
			return
		}
		poll := time.After(max(w.Poll, pollShare*min(time.Since(start), 100*time.Millisecond)))
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return
			case <-retry:
				return
			case <-poll:
				waiting, resync = false, w.watchesLapsed()
			case <-failures: // an overflow: anything may have happened
				waiting, resync = false, true
			case event := <-events:
				if w.matters(event) {
					w.awaitQuiet()
					if w.builder.Stale(ctx) {
						return
					}
					waiting, resync = false, true // it may have made a folder on the way to a file
				}
			}
		}
	}
}

func (w *watcher) matters(event fsnotify.Event) bool {
	name := filepath.Clean(event.Name)
	return w.files[name] || w.folders[name] || w.folders[filepath.Dir(name)] && event.Op&^(fsnotify.Write|fsnotify.Chmod) != 0
}

func (w *watcher) awaitQuiet() {
	for deadline := time.After(maxDelay); ; {
		select {
		case <-w.events.Events:
		case <-time.After(quiet):
			return
		case <-deadline:
			return
		}
	}
}

// syncWatches watches the folders of the last build's dependencies, and no others.
// A save by rename would end a watch on a file.
func (w *watcher) syncWatches() {
	if w.events == nil {
		return
	}
	w.files, w.folders = map[string]bool{}, map[string]bool{}
	wanted, resolved := map[string]bool{}, map[string]string{}
	// Events come under the name that a folder was watched by, so each has only its real one.
	folder := func(name string) string {
		if resolved[name] == "" {
			existing := build.ExistingAncestor(w.builder.Path(name))
			if resolved[name], _ = filepath.EvalSymlinks(existing); resolved[name] == "" {
				resolved[name] = filepath.Clean(existing)
			}
			wanted[resolved[name]] = true
		}
		return resolved[name]
	}
	files, folders := w.builder.Dependencies()
	for _, name := range folders {
		w.folders[folder(name)] = true
	}
	for _, name := range files {
		dir, base := filepath.Split(name)
		name = filepath.Join(folder(dir), base)
		w.files[name] = true
		if info, err := os.Lstat(name); err == nil && info.Mode()&os.ModeSymlink != 0 {
			if target, err := filepath.EvalSymlinks(name); err == nil {
				w.files[target], wanted[filepath.Dir(target)] = true, true
			}
		}
	}

	active := map[string]bool{}
	for _, dir := range w.events.WatchList() {
		if active[dir] = wanted[dir] && !w.lapsed(dir); !active[dir] {
			_ = w.events.Remove(dir) // it may have ended by itself
		}
	}
	watched := make(map[string]os.FileInfo, len(wanted))
	for dir := range wanted {
		if watched[dir], _ = os.Stat(dir); !active[dir] {
			_ = w.events.Add(dir) // past the system's limit, the poll serves
		}
	}
	w.watched = watched
}

// lapsed reports whether a watched folder is gone, or another has its name.
func (w *watcher) lapsed(dir string) bool {
	now, err := os.Stat(dir)
	return err != nil || !os.SameFile(now, w.watched[dir])
}

func (w *watcher) watchesLapsed() bool {
	for dir := range w.watched {
		if w.lapsed(dir) {
			return true
		}
	}
	return false
}
