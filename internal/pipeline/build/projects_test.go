package build_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

// siblings returns two projects with one manifest, which share an output folder. Each has a copy of a.comp too.
func siblings(t *testing.T, manifest string) (game, editor *project) {
	const table = "shader.a = { source = 'a.comp', defines.N = 1 }\n"
	manifest = "out = '../bin'\n" + strings.ReplaceAll(manifest, "TABLE", table)
	game = newProject(t, map[string]string{
		"engine/shaderbuild.toml": table, "game/shaderbuild.toml": manifest, "editor/shaderbuild.toml": manifest,
		"engine/a.comp": storesN, "game/a.comp": storesN, "editor/a.comp": storesN,
	})
	editor = new(*game)
	editor.Root = filepath.Join(game.Root, "editor")
	game.Root = filepath.Join(game.Root, "game")
	game.build(1)
	editor.build(0)
	return game, editor
}

func TestProjectsThatImportOneModuleTakeTurnsToUpdateIt(t *testing.T) {
	game, editor := siblings(t, "import = ['../engine/shaderbuild.toml']\n")
	for i, p := range []*project{game, editor, editor, game} {
		p.write(map[string]string{"../engine/a.comp": strings.Replace(storesN, "N", "N"+strings.Repeat("+N", i+1), 1)})
		testkit.Contains(t, strings.Join(p.build(1).Written, " "), "bin/shaders.spv")
	}
	editor.write(map[string]string{
		"shaderbuild.toml": "strip = true\nout = '../bin'\nshader.a = { source = '../engine/a.comp', defines.N = 2 }\n",
	})
	testkit.Contains(t, editor.try().Diagnostics.Error(), "game wrote this file")
}

func TestProjectsWithCopiesOfOneSourceDoNotReplaceEachOthersModule(t *testing.T) {
	game, _ := siblings(t, "TABLE")
	game.write(map[string]string{"a.comp": strings.Replace(storesN, "N", "N + 1", 1)})
	testkit.Contains(t, game.try().Diagnostics.Error(), "editor wrote this file")
}

func TestAModuleThatAnotherProjectAlsoBuildsWithAProfileIsNotReplaced(t *testing.T) {
	game, editor := siblings(t, "import = ['../engine/shaderbuild.toml']\nprofile.late.defines.LATER = 2\n")
	editor.Overrides.Profiles = []string{"late"}
	editor.build(1)
	game.write(map[string]string{"../engine/a.comp": strings.Replace(storesN, "N", "N + 1", 1)})
	testkit.Contains(t, game.try().Diagnostics.Error(), "editor wrote this file")
}
