package build

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/actions"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// toolState is a compiler as a build found it.
type toolState struct {
	Toolchain     actions.Toolchain
	Path, Version string // as the manifest pins them
	Files         []string
	Identity      depgraph.Hash // of Files, and for a wrapper of the version that it reports; zero if it was not found
}

// sighting is the outcome of looking for a compiler.
type sighting struct {
	toolState
	tool    *compile.Tool
	version string // once it has been asked
	err     error
	user    *manifest.Entry // one that needs it
}

// sightings are those of one view, in which each compiler is looked for once.
type sightings map[actions.Toolchain]*sighting

func (s sightings) states() (states []toolState) {
	for _, chain := range slices.SortedFunc(maps.Keys(s), compareToolchains) {
		states = append(states, s[chain].toolState)
	}
	return states
}

func compareToolchains(a, b actions.Toolchain) int {
	return cmp.Or(cmp.Compare(a.Compiler, b.Compiler), cmp.Compare(a.Format, b.Format))
}

// toolbox finds compilers, and keeps them from build to build so that their workers stay.
type toolbox struct {
	options     *Options
	stopWorkers func()
	kept        sightings
}

func newToolbox(options *Options, stopWorkers func()) *toolbox {
	return &toolbox{options, stopWorkers, sightings{}}
}

// FindTool locates a compiler as a project in root pins it.
func FindTool(root string, c compile.Compiler, pin string) (*compile.Tool, error) {
	return compile.Find(c, pinnedPath(root, pin))
}

func pinnedPath(root, pin string) string {
	if pin == "" {
		return ""
	}
	return depgraph.OSPath(root, pin)
}

// locate finds a compiler and tells it from any other.
func (t *toolbox) locate(v *view, chain actions.Toolchain, path, version string) *sighting {
	if s := v.tools[chain]; s != nil && s.Path == path && s.Version == version {
		return s
	}
	s := &sighting{toolState: toolState{Toolchain: chain, Path: path, Version: version}}
	v.tools[chain] = s
	s.tool, s.err = compile.FindFor(v.ctx, chain.Compiler, chain.Format, pinnedPath(t.options.Root, path), t.options.Cache)
	if s.err == nil && s.tool.Opaque {
		s.version, s.err = s.tool.Version(v.ctx)
	}
	if s.err != nil {
		return s
	}
	hashes := make([]byte, sha256.Size*len(s.tool.Files))
	_ = parallel.Each(len(s.tool.Files), func(i int) error {
		hash := v.others.Observe(depgraph.Binary, depgraph.Normalize(s.tool.Files[i])).Hash
		copy(hashes[i*sha256.Size:], hash[:])
		return nil
	})
	s.Files, s.Identity = s.tool.Files, sha256.Sum256(append(hashes, s.version...))
	return s
}

// changed reports whether looking for the compilers again finds others.
func (t *toolbox) changed(v *view, before []toolState) bool {
	return slices.ContainsFunc(before, func(s toolState) bool { return t.locate(v, s.Toolchain, s.Path, s.Version).Identity != s.Identity })
}

// samePins reports whether a manifest pins the compilers as they were pinned before.
func (t *toolbox) samePins(pins map[compile.Compiler]manifest.Tool, before []toolState) bool {
	return !slices.ContainsFunc(before, func(s toolState) bool {
		pin := pins[s.Toolchain.Compiler]
		return pin.Path != s.Path || pin.Version != s.Version
	})
}

// find returns the compilers that some modules need.
func (t *toolbox) find(v *view, pins map[compile.Compiler]manifest.Tool, modules []*plan.Module) (map[actions.Toolchain]actions.Compiler, error) {
	users := map[actions.Toolchain]*manifest.Entry{}
	for _, m := range slices.Backward(modules) {
		for _, job := range slices.Backward(m.Jobs) {
			users[actions.ToolchainOf(job.Job)] = job.Entry
		}
	}
	compilers := map[actions.Toolchain]actions.Compiler{}
	var problems diag.List
	for _, chain := range slices.SortedFunc(maps.Keys(users), compareToolchains) {
		pin := pins[chain.Compiler]
		s := t.locate(v, chain, pin.Path, pin.Version)
		if s.err != nil {
			problems = append(problems, missingTool(s.err, users[chain], pin))
			continue
		}
		s = t.keep(s)
		s.user = users[chain]
		problems = append(problems, diag.From(s.checkVersion(v, pin))...)
		compilers[chain] = actions.Compiler{Tool: s.tool, Identity: s.Identity}
	}
	return compilers, problems.Err()
}

// keep returns the compiler that is in use already if it is the same, for any format, since workers go by it.
func (t *toolbox) keep(found *sighting) *sighting {
	before, use := t.kept[found.Toolchain], found
	for _, s := range t.kept {
		if s.Identity == found.Identity && s.tool.Executable == found.tool.Executable && !s.tool.Changed() {
			use = s
		}
	}
	if before != nil && before != use {
		t.stopWorkers()
	}
	t.kept[found.Toolchain] = use
	return use
}

func (s *sighting) checkVersion(v *view, pin manifest.Tool) (err error) {
	if pin.Version != "" && s.version == "" {
		s.version, err = s.tool.Version(v.ctx)
	}
	return cmp.Or(err, CheckPin(s.tool, s.version, pin))
}

// CheckPin compares what a compiler says of its version with the manifest.
func CheckPin(t *compile.Tool, version string, pin manifest.Tool) error {
	if err := t.CheckVersion(version, pin.Version); err != nil {
		return diag.Errorf(pin.Key.Place(), "%v", err).WithHint("install that version and set path, or change version")
	}
	return nil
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
	problem.In = plan.Describe(user)
	return problem
}
