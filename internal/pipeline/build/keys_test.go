package build_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/valuehash"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/depfile"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/internal/watch"
	"github.com/shaderbuild/shaderbuild/manifest"
)

var everywhere = flag.Bool("keys.everywhere", false, "edit each setting in every table that takes it")

// keysManifest has every kind of output. The module extra is in no generated code, so a build can pass over it.
const keysManifest = `
include = ["${HEADERS}"]
pack = true
split = true
shift = { t = 0, s = 8, b = 16, u = 24 }
permute.MODE = [0, 1]
format.own.run = ["spirv-cross", "{in}"]
profile.more.defines.EXTRA = 8
vars.HEADERS = "first"
profile.on = {}
shader.lit.source = "lit.hlsl"
shader.lit.name = "{entry}"
shader.lit.entries = { VS = "vertex", PS = { stage = "fragment" } }
shader.post = { source = "post.frag.hlsl", module = "extra", formats = ["spirv", "msl", "own"], variants = ["modes"] }
rows.modes."" = {}
pipeline.draw.stages = ["VS", "PS"]
pipeline.depth.stages = ["VS"]
set.frame.number = 0
constants = { source = "first/v.h", names = "V" }
embed.c = { path = "gen/c.h", modules = ["shaders"], structs = true }
embed.cpp = { path = "gen/cpp.h", modules = ["shaders"], structs = true }
embed.go = { path = "gen/go.go", modules = ["shaders"], structs = true }
`

const keysHeader = `#ifndef EXTRA
#define EXTRA 0
#endif
struct Light { float3 colour; float3 place; float power[2]; };
cbuffer Frame : register(b0) { float4x4 view; float4 tint; Light light; };
Texture2D image : register(t1);
SamplerState smooth : register(s2);
float4 shade(float2 uv) { return image.Sample(smooth, uv) * view[1] * tint * light.power[1] * (V + MODE + EXTRA); }
`

var keysFiles = map[string]string{
	"first/v.h": "#define V 1\n" + keysHeader,
	"other/v.h": "#define V 2\n" + keysHeader,
	"lit.hlsl": "#include <v.h>\nfloat4 VS(float4 p : POSITION) : SV_Position { return mul(view, p) + MODE; }\n" +
		"float4 PS(float4 p : SV_Position) : SV_Target { return shade(p.xy); }\n",
	"post.frag.hlsl": "#include <v.h>\n" +
		"float4 main(float4 p : SV_Position) : SV_Target { return shade(p.yx); }\n",
	"engine.toml": "shader.engine = { source = \"post.frag.hlsl\", name = \"engine\" }\n",
}

// tableNames has, for the tables whose names a user chooses, one that keysManifest heeds.
var tableNames = map[string]string{
	"shader": "lit", "entries": "PS", "module": "extra", "stage": "fragment", "profile": "on", "pipeline": "draw",
	"vars": "HEADERS", "format": "own", "set": "frame", "counts": "textures",
}

func tableName(key string) string { return cmp.Or(tableNames[key], "edited") }

// sampleValues has values for the keys where one that is made up from the schema would not build, or change nothing.
var sampleValues = map[string][]any{
	"HEADERS":  {"other"},
	"compiler": {"dxc", "glslc"},
	"defines":  {tomlTable{"EXTRA": 5}},
	"permute":  {tomlTable{"MODE": []any{0, 1, 2}}, tomlTable{"MODE": []any{1, 0}}},
	"exclude":  {[]any{tomlTable{"MODE": 1}}},
	"variants": {
		tomlTable{"row": tomlTable{"EXTRA": 3}},
		tomlTable{"row": tomlTable{"settings": tomlTable{"debug": true}}},
	},
	"rows": {tomlTable{"modes": tomlTable{"": tomlTable{"EXTRA": 2}}}},
	"blob": {"{format}/{name}.blob", "{format}/{stem}.blob"},
	"array": {
		tomlTable{"path": "{format}/{name}.h"},
		tomlTable{"path": "{format}/{module}.c", "header": "{format}/{module}.h", "size": "{name}_n"},
		tomlTable{"path": "{format}/{name}.h", "size": "n", "element": "uint8_t", "size_type": "int"},
		tomlTable{"path": "{format}/{stem}.h", "name": "{stem}", "blob": true},
	},
	"blob_order":   {"MODE"},
	"names":        {"EXTRA"},
	"number":       {1},
	"enabled":      {false, true},
	"include":      {[]any{"other", "first"}},
	"import":       {"engine.toml"},
	"source":       {"post.frag.hlsl", "gen/data.c"},
	"stages":       {[]any{"VS"}},
	"pipelines":    {[]any{"draw"}},
	"modules":      {[]any{"shaders", "extra"}},
	"types":        {tomlTable{"vec4": "Vec4"}},
	"flags":        {tomlTable{"glslc": []any{"-DEXTRA=4"}, "dxc": []any{"-DEXTRA=4"}}},
	"formats":      {"dxil", []any{"spirv", "dxil"}, []any{"spirv", "msl"}},
	"name":         {"{shader}_{entry}"},
	"module":       {"other"},
	"split":        {false, "{format}/{name}.bin"},
	"shader_model": {"6.5"},
	"target":       {"vulkan1.1"},
	"shift":        {tomlTable{"t": 40, "s": 8, "b": 16, "u": 24}},
	"run":          {[]any{"spirv-cross", "--es", "{in}"}},
	"from":         {"msl"},
	"download":     {tomlTable{}},
}

// inertKeys are those that need change no output of this project, each with the reason.
var inertKeys = map[string]string{
	"url":                "it only says where results are kept",
	"download":           "TestPins has the archives that it needs",
	"version":            "it only checks the compiler",
	"grammar":            "it only lets newer SPIR-V be read, which the tests of grammars cover",
	"warnings_as_errors": "the shaders have no warnings",
	"language":           "the shaders are in one language",
	"PS":                 "an entry point compiles for one stage",
	"stage":              "an entry point compiles for one stage",
	"compiler":           "only glslc is always there",
	"from":               "spirv-cross takes only SPIR-V",
	"files":              "the tests of formats edit the files that a program reads",
	"shader_model":       "it changes no SPIR-V of these shaders",
	"textures":           "glslc has no arrays without a size in HLSL",
	"layout":             "glslc takes none",
	"blob_order":         "there is one macro; containers.txtar edits it",
}

// change edits the files of a project or its command line.
type change func(files map[string]string, options *build.Options)

func changeText(file, from, to string) change {
	return func(files map[string]string, _ *build.Options) {
		files[file] = strings.Replace(files[file], from, to, 1)
	}
}

func changeFlags(set func(*manifest.Overrides)) change {
	return func(_ map[string]string, options *build.Options) { set(&options.Overrides) }
}

// otherEdits are to what is not in the manifest.
var otherEdits = []keyEdit{
	{[]string{"a header"}, changeText("first/v.h", "V 1", "V 3")},
	{[]string{"a struct"}, changeText("first/v.h", "float3 place", "float2 spot")},
	{[]string{"a body"}, changeText("lit.hlsl", "p.xy", "p.zw")},
	{
		[]string{"-D"},
		changeFlags(func(o *manifest.Overrides) { o.Defines = []compile.Define{{Name: "EXTRA", Value: "9"}} }),
	},
	{[]string{"--var"}, changeFlags(func(o *manifest.Overrides) { o.Vars = map[string]string{"HEADERS": "other"} })},
	{[]string{"--profile"}, changeFlags(func(o *manifest.Overrides) { o.Profiles = []string{"on", "more"} })},
}

// keysProject is keysManifest in a folder. A new Builder starts for each of its builds, unless it is watched.
type keysProject struct {
	*project
	compiler compile.Compiler
	start    []keyEdit // made before any others
	session  *watch.Session
	report   *build.Report
}

func (trial *keysTrial) newProject(t *testing.T) *keysProject {
	p := &keysProject{project: newProject(t, nil), compiler: trial.compiler, start: trial.start}
	p.edit()
	return p
}

// edit writes the project with some edits, and returns its files.
func (p *keysProject) edit(edits ...keyEdit) map[string]string {
	table := tomlTable{"compiler": string(p.compiler)}
	_, err := toml.Decode(keysManifest, &table)
	testkit.Must(p.t, err)
	files := maps.Clone(keysFiles)
	p.Overrides = manifest.Overrides{Profiles: []string{"on"}}
	p.Only = ""
	for _, edit := range slices.Concat(p.start, edits) {
		if apply, isChange := edit.value.(change); isChange {
			apply(files, &p.Options)
		} else {
			edit.applyTo(table)
		}
	}
	text, err := toml.Marshal(table)
	testkit.Must(p.t, err)
	files[manifest.FileName] = string(text)
	p.write(files)
	return files
}

// after builds keysManifest with some edits, and returns all that a user sees, by name.
func (p *keysProject) after(edits ...keyEdit) map[string]string {
	files := p.edit(edits...)
	if ctx := context.Background(); p.session == nil {
		p.report = p.try()
	} else if p.report == nil || p.session.Stale(ctx) {
		p.report = p.session.Build(ctx).Report
	}

	seen := map[string]string{"diagnostics": strings.ReplaceAll(p.report.Diagnostics.Merged().Error(), p.Root, "")}
	if p.report.Failed() {
		return seen
	}
	rule, err := depfile.Rule("all", p.Root, p.report.Seen.Dependencies())
	testkit.Must(p.t, err)
	names := strings.Fields(string(bytes.ReplaceAll(rule, []byte(filepath.ToSlash(p.Root)), nil)))
	seen["depfile"] = fmt.Sprint(slices.Sorted(slices.Values(names)))
	testkit.Must(p.t, fs.WalkDir(os.DirFS(p.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, isSource := files[name]; err == nil && !entry.IsDir() && !isSource &&
			!strings.Contains(name, ".shaderbuild/") {
			seen[name] = string(testkit.Read(p.t, p.Root, name))
		}
		return err
	}))
	return seen
}

func firstDifference(got, want map[string]string) string {
	for _, name := range slices.Sorted(maps.Keys(got)) {
		if _, wanted := want[name]; !wanted {
			return name + " is left over"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got[name] != want[name] && (name == "diagnostics" || name == "depfile") {
			return fmt.Sprintf("the %s:\n%s\nwant:\n%s", name, got[name], want[name])
		} else if got[name] != want[name] {
			return name + " differs"
		}
	}
	return ""
}

// keysTrial has what clean builds give for keysManifest, and for it with each of some edits.
type keysTrial struct {
	compiler compile.Compiler
	start    []keyEdit // what the project has beside keysManifest
	edits    []keyEdit
	base     map[string]string
	clean    []map[string]string
}

func newKeysTrial(t *testing.T, c compile.Compiler, edits []keyEdit, start ...keyEdit) *keysTrial {
	testkit.Need(t, string(c), "spirv-cross")
	trial := &keysTrial{compiler: c, start: start, edits: edits}
	trial.base = trial.newProject(t).after()
	if trial.base["depfile"] == "" {
		t.Fatal(trial.base["diagnostics"])
	}
	for _, edit := range edits {
		trial.clean = append(trial.clean, trial.newProject(t).after(edit))
	}
	return trial
}

// firstStale makes and takes back each edit, in a project that is built anew and in one that is watched.
// It describes the first outcome that is not that of a clean build, or returns "".
func (trial *keysTrial) firstStale(t *testing.T) string {
	plain, watched := trial.newProject(t), trial.newProject(t)
	watched.Cache = cache.NewDisk(plain.Cache.Dir)
	builder := build.New(watched.Options)
	defer builder.Close()
	watched.session = watch.NewSession(builder, nil, nil)
	for _, p := range []*keysProject{plain, watched} {
		if stale := firstDifference(p.after(), trial.base); stale != "" {
			return fmt.Sprintf("at first, watched: %v: %s", p == watched, stale)
		}
		for i, edit := range trial.edits {
			if p == watched && strings.HasPrefix(edit.key(), "-") { // a watcher keeps its flags
				continue
			}
			if stale := firstDifference(p.after(edit), trial.clean[i]); stale != "" {
				return fmt.Sprintf("after %v, watched: %v: %s", edit, p == watched, stale)
			}
			if stale := firstDifference(p.after(), trial.base); stale != "" {
				return fmt.Sprintf("without %v again, watched: %v: %s", edit, p == watched, stale)
			}
		}
	}
	return ""
}

func TestAnEditToAnyKeyEqualsACleanBuild(t *testing.T) {
	for _, c := range []compile.Compiler{compile.Glslc, compile.DXC} {
		t.Run(string(c), func(t *testing.T) {
			audit := startKeyAudit(t)
			trial := newKeysTrial(t, c, slices.Concat(otherEdits, editsOfSchema(t, *everywhere)))
			audit.check(t)
			tested := map[string]bool{}
			for i, edit := range trial.edits {
				builds := trial.clean[i]["depfile"] != ""
				tested[edit.key()] = tested[edit.key()] || builds && !maps.Equal(trial.clean[i], trial.base)
			}
			for key, changes := range tested {
				if !changes && inertKeys[key] == "" {
					t.Errorf("no edit to %s builds and changes an output; add one to sampleValues", key)
				}
			}
			if stale := trial.firstStale(t); stale != "" {
				t.Error(stale)
			}
			t.Logf("%d edits to %d keys", len(trial.edits), len(tested))
		})
	}
}

// without leaves the fields of some names out of every key, and returns what the trial then finds.
// One setting is in several values on its way from the manifest to an output, under one name or a few.
func (trial *keysTrial) without(t *testing.T, names ...string) string {
	valuehash.Omit(func(_ reflect.Type, field string) bool { return slices.Contains(names, strings.ToLower(field)) })
	defer valuehash.Omit(func(reflect.Type, string) bool { return false })
	return trial.firstStale(t)
}

func TestAKeyThatLacksAFieldIsCaught(t *testing.T) {
	all := slices.Concat(otherEdits, editsOfSchema(t, false))
	for key, fields := range map[string][]string{
		"entry_name": {"entryname"}, "split": {"split", "file", "starts"}, "namespace": {"scope"}, "strip": {"strip"},
		"a body": {"code"}, "-D": {"defines"},
	} {
		edits := slices.DeleteFunc(slices.Clone(all), func(e keyEdit) bool { return e.key() != key })
		if newKeysTrial(t, compile.Glslc, edits).without(t, fields...) == "" {
			t.Errorf("an edit to %s is not stale without %v in the keys", key, fields)
		}
	}
}
