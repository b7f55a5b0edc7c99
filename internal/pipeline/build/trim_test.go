package build_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

// age dates the entries of a cache back, apart from some, and returns those that it has dated.
func age(t *testing.T, dir string, days int, except []string) (paths []string) {
	then := time.Now().AddDate(0, 0, -days)
	testkit.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains(except, path) {
			return err
		}
		paths = append(paths, path)
		return os.Chtimes(path, then, then)
	}))
	return paths
}

// Builds with nothing to do read only their summaries, which must answer for all else that they would need.
func TestTrimmingKeepsWhatEachCheckoutProfileAndModuleUses(t *testing.T) {
	testkit.Need(t, "glslc")
	const manifest = `shader.a = { source = "a.comp", defines.N = 1 }
shader.b = { source = "a.comp", defines.N = 2, module = "second" }
profile.other = { out = "other", defines.OTHER = 1, strip = true }
`
	first := newProject(t, map[string]string{"shaderbuild.toml": manifest, "a.comp": storesN})
	second := newProject(t, map[string]string{
		"shaderbuild.toml": manifest, "a.comp": strings.Replace(storesN, "N", "N + 7", 1),
	})
	second.Cache = first.Cache
	profiled := new(*first)
	profiled.Overrides.Profiles = []string{"other"}
	buildAll := func(compiles int) {
		for _, p := range []*project{first, second, profiled} {
			p.build(compiles)
		}
	}

	buildAll(2)
	inUse := age(t, first.Cache.Dir, 30, nil)
	const megabyte = 1 << 20
	first.Cache.PutBlob(t.Context(), make([]byte, 4*megabyte))
	unused := age(t, first.Cache.Dir, 10, inUse)
	buildAll(0)
	testkit.Must(t, first.Cache.Trim(2*megabyte))
	for _, path := range slices.Concat(inUse, unused) {
		if _, err := os.Stat(path); (err == nil) != slices.Contains(inUse, path) {
			t.Errorf("in use: %v; after trimming: %v", slices.Contains(inUse, path), err)
		}
	}
}
