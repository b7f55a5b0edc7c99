package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"runtime"
	"time"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// toolState is a compiler as a build found it.
type toolState struct {
	Pin      string
	Files    []string
	Content  depgraph.Hash // of Files; zero if it was not found
	Identity depgraph.Hash // Content, and for a wrapper the version that it reports
}

type tool struct {
	*compile.Tool
	toolState
	version string // once it has been asked
}

// FindTool locates a compiler as a project in root pins it.
func FindTool(root string, c compile.Compiler, pin string) (*compile.Tool, error) {
	if pin != "" {
		pin = depgraph.OSPath(root, pin)
	}
	return compile.Find(c, pin)
}

// locate finds a compiler and tells it from any other. Without ask, a wrapper is not run.
func (r *run) locate(c compile.Compiler, pin string, ask bool) (*tool, error) {
	found, err := FindTool(r.Root, c, pin)
	t := &tool{Tool: found, toolState: toolState{Pin: pin}}
	if err != nil {
		return t, err
	}
	hashes := make([]byte, sha256.Size*len(found.Files))
	forEach(len(found.Files), runtime.GOMAXPROCS(0), func(i int) {
		hash := r.others.Observe(depgraph.Binary, depgraph.Normalize(found.Files[i])).Hash
		copy(hashes[i*sha256.Size:], hash[:])
	})
	t.toolState.Files, t.Content = found.Files, sha256.Sum256(hashes)
	if found.Opaque && ask {
		if t.version, err = found.Version(r.ctx); err != nil {
			return t, err
		}
	}
	t.Identity = sha256.Sum256(append(hashes, t.version...))
	return t, nil
}

func (r *run) toolsChanged(ask bool) bool {
	for c, before := range r.last.Tools {
		if now, _ := r.locate(c, before.Pin, ask); now.Content != before.Content || ask && now.Identity != before.Identity {
			return true
		}
	}
	return false
}

func (r *run) findTools() error {
	var problems diag.List
	r.next.Tools = map[compile.Compiler]toolState{}
	for _, c := range compile.Compilers {
		user := r.plan.users[c]
		if user == nil {
			continue
		}
		pin := r.plan.Tools[c]
		t, err := r.locate(c, pin.Path, true)
		r.next.Tools[c] = t.toolState
		if err != nil {
			problems = append(problems, missingTool(err, user, pin))
			continue
		}
		if old := r.tools[c]; old != nil && old.Identity == t.Identity && old.Executable == t.Executable {
			t = old // its workers stay
		} else if old != nil {
			r.runner.Close()
		}
		r.tools[c] = t
		if err := r.checkVersion(t, pin); err != nil {
			problems = append(problems, diag.From(err)...)
		}
	}
	return problems.Err()
}

// WarmUp readies a worker for each compiler, so that the first edit after a
// build from the cache does not wait for one to start.
func (b *Builder) WarmUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for c, t := range b.tools {
		if b.plan != nil && b.plan.users[c] != nil && b.runner.Tuned(ctx, t.Tool) == nil {
			// A compiler builds its tables in its first job, whatever comes of it.
			_, _ = b.runner.Compile(ctx, t.Tool, &b.plan.users[c].Job, depgraph.NewSnapshot(b.Root, nil))
		}
	}
}

func missingTool(err error, user *manifest.Entry, pin manifest.Tool) diag.Diagnostic {
	c := user.Job.Compiler
	at, hint := user.Family.Key, fmt.Sprintf("%s; or set path under [tool.%s]", c.Install(), c)
	if pin.Path != "" {
		at, hint = pin.Key, "correct path, or remove it to search PATH and VULKAN_SDK"
	}
	if user.Job.Language == compile.HLSL {
		for _, other := range compile.Compilers {
			job := user.Job
			job.Compiler = other
			if _, err := compile.Find(other, ""); err == nil && other != c && job.Check() == nil {
				hint += fmt.Sprintf("; %s is installed and also compiles most HLSL, with compiler = %q", other, other)
			}
		}
	}
	problem := diag.Errorf(at.Place(), "%v", err).WithHint("%s", hint)
	problem.In = describeEntry(user)
	return problem
}

func (r *run) checkVersion(t *tool, pin manifest.Tool) (err error) {
	if pin.Version == "" {
		return nil
	}
	if t.version == "" {
		if t.version, err = t.Version(r.ctx); err != nil {
			return err
		}
	}
	return CheckPin(t.Tool, t.version, pin)
}

// CheckPin compares what a compiler says of its version with the manifest: "1.9" accepts 1.9.2607, and not 1.90 or 11.9.
func CheckPin(t *compile.Tool, version string, pin manifest.Tool) error {
	if pin.Version != "" && !regexp.MustCompile(`(^|[^\d.])`+regexp.QuoteMeta(pin.Version)+`($|\D)`).MatchString(version) {
		return diag.Errorf(pin.Key.Place(), "%s is pinned to version %s, but %s says: %s", t.Compiler, pin.Version, t.Executable, version).
			WithHint("install that version and set path, or change version")
	}
	return nil
}
