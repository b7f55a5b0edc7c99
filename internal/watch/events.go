package watch

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/watch/live"
)

const (
	// quiet lets the steps of one save, or a branch switch, pass before the build reads.
	quiet = time.Millisecond
	// maxDelay bounds the wait for quiet, for a folder in which something is always written.
	maxDelay = 200 * time.Millisecond
)

// events turns the system's file events into a signal that something which matters may have changed.
type events struct {
	signal  chan struct{}
	watcher *fsnotify.Watcher // nil if there are no events
	osPath  func(string) string
	budget  int                    // how many files may be in the folders that are watched
	watched map[string]os.FileInfo // the folders as they were when their watch began

	mu       sync.Mutex
	interest interest
	hints    map[string]bool
}

// interest is what matters, by the folded names that it has in events.
type interest struct {
	files   map[string]string // to their names in the build
	folders map[string]bool
	live    string
}

// fold makes names equal that Windows or macOS takes for one. An event has the
// name that is on the disk, which may not be the one that a shader asked for.
func fold(name string) string { return disk.Fold(filepath.Clean(name)) }

func newEvents(osPath func(string) string, on bool) *events {
	e := &events{signal: make(chan struct{}, 1), osPath: osPath, budget: math.MaxInt, hints: map[string]bool{}}
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		e.budget = 2000 // kqueue keeps a descriptor open for each
	}
	if on {
		e.watcher, _ = fsnotify.NewWatcher() // without it, the poll serves
	}
	if e.watcher == nil {
		return e
	}
	// fsnotify can send while it holds its own lock, so each channel has a reader that never calls it.
	go func() {
		for range e.watcher.Errors { // an overflow: anything may have happened
			e.raise()
		}
	}()
	go func() {
		for event := range e.watcher.Events {
			e.note(event)
		}
	}()
	return e
}

func (e *events) close() {
	if e.watcher != nil {
		_ = e.watcher.Close() // we are ending anyway
	}
}

func (e *events) raise() {
	select {
	case e.signal <- struct{}{}:
	default:
	}
}

func (e *events) note(event fsnotify.Event) {
	name := fold(event.Name)
	dir, base := filepath.Dir(name), filepath.Base(name)
	e.mu.Lock()
	defer e.mu.Unlock()
	file, isFile := e.interest.files[name]
	if isFile {
		e.hints[file] = true
	}
	cameOrWent := event.Op&^(fsnotify.Write|fsnotify.Chmod) != 0
	if isFile || e.interest.folders[name] || e.interest.folders[dir] && cameOrWent ||
		dir == e.interest.live && strings.HasPrefix(base, live.WantPrefix) {
		e.raise()
	}
}

// take follows a signal. It waits for quiet, and returns the files that had events.
func (e *events) take() []string {
	for deadline, waiting := time.After(maxDelay), true; waiting; {
		select {
		case <-e.signal:
		case <-time.After(quiet):
			waiting = false
		case <-deadline:
			waiting = false
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	defer clear(e.hints)
	return slices.Collect(maps.Keys(e.hints))
}

// watch watches the folders of a build's dependencies, and no others. A save by rename would end a watch on a file.
func (e *events) watch(deps build.Dependencies) {
	if e.watcher == nil {
		return
	}
	interest, wanted := e.interestOf(deps)
	e.mu.Lock()
	e.interest = interest
	e.mu.Unlock()

	watched := make(map[string]os.FileInfo, len(wanted))
	for _, dir := range withinBudget(wanted, e.budget) {
		watched[dir], _ = os.Stat(dir)
		os.SameFile(watched[dir], watched[dir]) // on Windows it reads the folder's id at its first call, by name
	}
	active := map[string]bool{}
	for _, dir := range e.watcher.WatchList() {
		active[dir] = os.SameFile(watched[dir], e.watched[dir])
		if !active[dir] {
			_ = e.watcher.Remove(dir) // it may have ended by itself
		}
	}
	for dir := range watched {
		if !active[dir] {
			_ = e.watcher.Add(dir) // past the system's limit, the poll serves
		}
	}
	e.watched = watched
}

// interestOf also returns the folders to watch, those with the build's files first.
func (e *events) interestOf(deps build.Dependencies) (in interest, wanted []string) {
	in = interest{files: map[string]string{}, folders: map[string]bool{}}
	resolved, seen := map[string]string{}, distinct.Set[string]{}
	// Events come under the name that a folder was watched by, so each has only its real one.
	folder := func(name string) string {
		if resolved[name] == "" {
			existing := disk.ExistingAncestor(name)
			actual, _ := disk.RealPath(existing)
			resolved[name] = cmp.Or(actual, filepath.Clean(existing))
		}
		if seen.Add(resolved[name]) {
			wanted = append(wanted, resolved[name])
		}
		return resolved[name]
	}
	if deps.Live != "" {
		in.live = fold(folder(deps.Live))
	}
	for _, name := range deps.Files {
		dir, base := filepath.Split(e.osPath(name))
		path := filepath.Join(folder(dir), base)
		in.files[fold(path)] = name
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
			target, _ := disk.RealPath(path)
			in.files[fold(filepath.Join(folder(filepath.Dir(cmp.Or(target, path))), filepath.Base(target)))] = name
		}
	}
	for _, name := range deps.Folders {
		in.folders[fold(folder(e.osPath(name)))] = true
	}
	return in, wanted
}

// withinBudget leaves out the folders whose files would take the total past budget. The poll serves for those.
func withinBudget(folders []string, budget int) []string {
	if budget == math.MaxInt {
		return folders
	}
	return slices.DeleteFunc(folders, func(dir string) bool {
		files, _ := os.ReadDir(dir)
		if 1+len(files) > budget {
			return true
		}
		budget -= 1 + len(files)
		return false
	})
}

// lapsed reports whether a watched folder is gone, or another has its name.
func (e *events) lapsed() bool {
	for dir, before := range e.watched {
		if now, err := os.Stat(dir); err != nil || !os.SameFile(now, before) {
			return true
		}
	}
	return false
}
