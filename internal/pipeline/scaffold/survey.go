package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// kind is what files must have in common to share a table.
type kind struct {
	language compile.Language
	override bool   // the extension says another language, or none
	entries  string // as TOML, or "" if the files tell
	module   string // for shaders that cannot share the default one
}

var (
	glslVersion      = source.Pattern(`(?m)^\s*#\s*version\b`)
	hlslSigns        = source.Pattern(`(?i):\s*SV_|\bfloat[234]\b|\[numthreads|\[shader\(`)
	needsMaintenance = source.Pattern(`local_size_[xyz]_id`)
	vulkanMemory     = source.Pattern(`use_vulkan_memory_model`)
)

func (d *drafter) surveyFolders() error {
	groups := map[kind][]string{}
	var kinds []kind
	var unsure []string
	for _, file := range d.all {
		language, stage := manifest.ByExtension(file)
		if language == "" || d.Folders != nil && !slices.ContainsFunc(d.Folders, func(dir string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }) {
			continue
		}
		code := d.code(file)
		k := kind{language: language}
		if language == compile.GLSL && !glslVersion().Match(code) {
			if stage == 0 || !hlslSigns().Match(code) {
				unsure = append(unsure, file)
				continue
			}
			k.language, k.override = compile.HLSL, true
		}
		if len(manifest.Scan(code)) == 0 && (stage == 0 || k.language != compile.GLSL && !definesMain().Match(code)) {
			if k.entries = guessEntries(file, code, k.language); k.entries == "" {
				unsure = append(unsure, file)
				continue
			}
		}
		if needsMaintenance().Match(code) {
			k.module = "specialized"
		} else if vulkanMemory().Match(code) {
			k.module = "vulkan_memory"
		}
		if groups[k] == nil {
			kinds = append(kinds, k)
		}
		groups[k] = append(groups[k], file)
	}
	for _, k := range kinds {
		d.addTable(k, groups[k])
	}

	included := d.followIncludes()
	for _, file := range unsure {
		if !included[file] {
			d.doubt(diag.Place{File: file}, `if it is not a header, add a [shader.NAME] table with source and entries = { FUNCTION = "STAGE" }`,
				"left out, because nothing tells its entry points and their stages")
		}
	}
	return nil
}

func (d *drafter) addTable(k kind, files []string) {
	t := &table{name: string(k.language), files: files, sources: d.patterns(files)}
	if len(files) == 1 {
		t.name, _, _ = strings.Cut(path.Base(files[0]), ".")
	}
	if k.override {
		t.lines = append(t.lines, fmt.Sprintf("language = %q", k.language))
	}
	if k.entries != "" {
		t.lines = append(t.lines, "entries = "+k.entries)
	}
	switch k.module {
	case "specialized":
		t.lines = append(t.lines, `module = "specialized"  # workgroup sizes set by constants share a module only from Vulkan 1.3 on`, `target = "vulkan1.3"`)
	case "vulkan_memory":
		t.lines = append(t.lines, `module = "vulkan_memory"  # a module has one memory model`)
	}
	if c := k.language.Compiler(); !d.Installed(c) {
		if k.language == compile.HLSL && d.Installed(compile.Glslc) {
			t.lines = append(t.lines, `compiler = "glslc"  # dxc was not found; it knows more HLSL, so remove this once you have it`)
		} else {
			d.doubt(diag.Place{}, c.Install(), "these shaders need %s, which is not installed", c)
		}
	}
	d.tables = append(d.tables, t)
}

// patterns returns one glob if it matches just these files, and otherwise the files.
func (d *drafter) patterns(files []string) []string {
	base := path.Dir(files[0])
	var extensions []string
	deep := false
	for _, file := range files {
		for base != "." && base != "/" && !strings.HasPrefix(file, base+"/") {
			base = path.Dir(base)
		}
		extensions = append(extensions, strings.ToLower(path.Ext(file)[1:]))
		deep = deep || path.Dir(file) != path.Dir(files[0])
	}
	slices.Sort(extensions)
	pattern := "*." + extensions[0]
	if extensions = slices.Compact(extensions); len(extensions) > 1 {
		pattern = "*.{" + strings.Join(extensions, ",") + "}"
	}
	if deep {
		pattern = "**/" + pattern
	}
	pattern = path.Join(base, pattern)
	if matches, _ := d.files.Glob(pattern); len(files) > 1 && slices.Equal(matches, files) {
		return []string{pattern}
	}
	return files
}

var (
	definesMain = source.Pattern(`\bmain\s*\(`)
	// Attributes, the return type, the name, the parameters and the semantic of a definition.
	definition = source.Pattern(`(?m)^((?:\s*\[.*\])*)\s*(\w[\w<>, ]*?)\s+(\w+)\s*\(([^{};]*)\)\s*(:\s*\w+)?\s*\{`)
	stageWord  = source.Pattern(`(?:^|_)((?i:[vpfghdc]s))(?:_|$)|(?:^|[a-z0-9])([VPFGHDC]S)(?:[A-Z][a-z]|$)|^([vpfghdc]s)[A-Z]|(?i:^(vertex|fragment|pixel|compute|vert|frag)_?(?:main|shader)?$)`)
)

// signs tell a stage from a function's signature.
var signs = []struct {
	pattern func() *regexp.Regexp
	stage   spirv.Stage
}{
	{source.Pattern(`(?is)numthreads.*outputtopology|outputtopology.*numthreads`), spirv.Mesh},
	{source.Pattern(`(?i)numthreads`), spirv.Compute},
	{source.Pattern(`(?i)maxvertexcount`), spirv.Geometry},
	{source.Pattern(`(?i)patchconstantfunc`), spirv.TessellationControl},
	{source.Pattern(`(?i)SV_DomainLocation`), spirv.TessellationEvaluation},
	{source.Pattern(`(?i)SV_Target|SV_Depth`), spirv.Fragment},
	{source.Pattern(`(?i)SV_VertexID|:\s*POSITION|\bout\b[^,]*SV_Position|\)\s*:\s*SV_Position`), spirv.Vertex},
}

func stageInName(name string) spirv.Stage {
	if match := stageWord().FindStringSubmatch(name); match != nil {
		return spirv.ParseStage(strings.Join(match[1:], ""))
	}
	return 0
}

// guessEntries finds entry points by their signatures and names, and returns them as TOML.
func guessEntries(file string, code []byte, language compile.Language) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	_, fileStage := manifest.ByExtension(file)
	var entries []string
	for _, match := range definition().FindAllSubmatch(code, -1) {
		function := string(match[3])
		stage := spirv.Stage(0)
		for _, sign := range signs {
			if stage == 0 && sign.pattern().Match(match[0]) {
				stage = sign.stage
			}
		}
		// A name alone counts only for a function that the file does not call.
		if called := len(regexp.MustCompile(`\b`+function+`\s*\(`).FindAll(code, 2)) > 1; !called {
			stage = cmp.Or(stage, stageInName(function))
		}
		if function == "main" {
			stage = cmp.Or(stage, fileStage, stageInName(stem))
		}
		if stage != 0 && manifest.IsIdentifier(function) && (language != compile.GLSL || function == "main") &&
			!slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, function+" ") }) {
			entries = append(entries, fmt.Sprintf("%s = %q", function, stage))
		}
	}
	if entries == nil {
		return ""
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
