package manifest

import (
	"cmp"
	"errors"
	"go/token"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// shader is a [shader.NAME] table.
type shader struct {
	*layer
	sources []string
	entries []entryPoint // nil if they are to be found in the source
}

type entryPoint struct {
	function string
	stage    spirv.Stage
	layer    *layer // or nil
	key      Key
}

func (d *Document) decode(data []byte) error {
	text := string(source.Text(data))
	var table map[string]any
	if _, err := toml.Decode(text, &table); err != nil {
		problem := diag.Errorf(diag.Place{File: FileName}, "%v", err)
		if parse, ok := errors.AsType[toml.ParseError](err); ok {
			problem.Line, problem.Column, problem.Message = parse.Position.Line, parse.Position.Col, parse.Message
		}
		if strings.Contains(problem.Message, "escape") || strings.Contains(problem.Message, "hexadecimal digits after") {
			problem.Hint = backslashHint
		} else if strings.Contains(problem.Message, "UTF-8") {
			problem.Hint = "save the manifest as UTF-8"
		}
		return diag.List{problem}
	}

	d.root = Key{lines: &lineFinder{text: text}}
	d.Tools, d.modules, d.stages = map[compile.Compiler]Tool{}, map[string]*layer{}, map[string]*layer{}
	d.moduleNames = map[string]bool{defaultModule: true}
	var out, profileOut string
	var profiles []string
	d.top = decodeLayer(node{table, d.root, d}, map[string]func(node){
		"out": func(n node) { out = n.path() },
		"profile": func(n node) {
			for name, field := range n.fields() {
				ownOut := ""
				l := decodeLayer(field, map[string]func(node){"out": func(n node) { ownOut = n.path() }})
				if profiles = append(profiles, name); name == d.overrides.Profile {
					d.profile, profileOut = l, ownOut
				}
			}
		},
		"module": d.decodeModules,
		"stage":  d.decodeStages,
		"shader": d.decodeShaders,
		"tool":   func(n node) { n.byCompiler(d.decodeTool) },
		"embed": func(n node) {
			n.decode(map[string]func(node){"go": d.decodeEmbed, "cpp": d.decodeEmbed})
		},
		"cache": func(n node) { n.decode(map[string]func(node){"url": d.decodeCacheURL}) },
	})
	d.Out = cmp.Or(d.overrides.Out, profileOut, out, defaultOut)
	if d.overrides.Profile != "" && d.profile == nil {
		d.fail(d.root, "", "there is no [profile.%s]; %s", d.overrides.Profile, Suggest(d.overrides.Profile, profiles))
	}
	for _, name := range slices.Sorted(maps.Keys(d.modules)) {
		if !d.moduleNames[name] {
			d.fail(d.modules[name].key, "", "no shader has module = %q; %s", name, Suggest(name, slices.Collect(maps.Keys(d.moduleNames))))
		}
	}
	return nil
}

func (d *Document) decodeModules(n node) {
	if !n.isTable() {
		n.fail("set module in each [shader.NAME] table", "at the top level, module holds [module.NAME] tables")
		return
	}
	for name, field := range n.fields() {
		d.modules[name] = decodeLayer(field, map[string]func(node){
			"module": func(n node) { n.fail("set it in a [shader.NAME] table", "a module cannot send its shaders to another") },
		})
	}
}

func (d *Document) decodeStages(n node) {
	for name, field := range n.fields() {
		stage := field.stageNamed(name)
		if other := d.stages[stage.String()]; other != nil && stage != 0 {
			field.fail("join the two tables", "[%v] and [%v] are the same stage", other.key, field.key)
		}
		d.stages[stage.String()] = decodeLayer(field, nil)
	}
}

func (d *Document) decodeShaders(n node) {
	for _, field := range n.fields() {
		var s shader
		before := len(d.problems)
		s.layer = decodeLayer(field, map[string]func(node){
			"source": func(n node) {
				for _, item := range n.oneOrMore() {
					s.sources = append(s.sources, item.path())
				}
			},
			"entries": func(n node) { s.entries = decodeEntries(n) },
		})
		if s.sources == nil && len(d.problems) == before {
			field.fail(`add source = "shaders/NAME.hlsl"`, "[%v] has no source", field.key)
		}
		d.shaders = append(d.shaders, s)
	}
}

func decodeEntries(n node) (entries []entryPoint) {
	const example = `write entries = { VSMain = "vertex", PSMain = { stage = "fragment" } }`
	if table, ok := n.value.(map[string]any); !ok {
		n.mismatch("a table", example)
		return nil
	} else if len(table) == 0 {
		n.fail(example+", or remove it", "%v is empty", n.key)
	}
	for function, field := range n.fields() {
		field.identifierKey("a function")
		e := entryPoint{function: function, key: field.key}
		readStage := func(n node) { e.stage = n.stageNamed(n.text()) }
		if field.isTable() {
			e.layer = decodeLayer(field, map[string]func(node){"stage": readStage})
		} else {
			readStage(field)
		}
		entries = append(entries, e)
	}
	return entries
}

func (d *Document) decodeTool(c compile.Compiler, n node) {
	tool := Tool{Key: n.key}
	n.decode(map[string]func(node){
		"path":    func(n node) { tool.Path = n.path() },
		"version": func(n node) { tool.Version = n.text() },
	})
	d.Tools[c] = tool
}

func (d *Document) decodeEmbed(n node) {
	e := Embed{Language: n.key.last(), Key: n.key}
	readers := map[string]func(node){
		"path": func(n node) { e.Path = n.path() },
		"modules": func(n node) {
			for _, item := range n.oneOrMore() {
				e.Modules = append(e.Modules, item.text())
			}
		},
	}
	scopeKey := "namespace"
	if e.Language == "go" {
		scopeKey = "package"
	} else {
		readers["source"] = func(n node) { e.Source = n.path() }
	}
	readers[scopeKey] = func(n node) { e.Scope = n.text() }
	before := len(d.problems)
	n.decode(readers)

	if folder := path.Base(path.Dir(e.Path)); e.Scope == "" && e.Language == "go" && token.IsIdentifier(folder) {
		e.Scope = folder
	}
	e.Scope = cmp.Or(e.Scope, "shaders")
	switch {
	case len(d.problems) > before:
	case e.Path == "":
		n.fail(`add path = "FILE"`, "[%v] has no path", n.key)
	case e.Language == "go" && (!token.IsIdentifier(e.Scope) || e.Scope == "_"),
		e.Language == "cpp" && slices.ContainsFunc(strings.Split(e.Scope, "::"), func(part string) bool { return !IsIdentifier(part) }):
		d.fail(n.key.child(scopeKey), "use an identifier that is not a keyword", "%q cannot be the name of a %s", e.Scope, scopeKey)
	}
	d.Embeds = append(d.Embeds, e)
}

func (d *Document) decodeCacheURL(n node) {
	d.CacheURL = n.text()
	if address, err := url.Parse(d.CacheURL); err != nil || address.User != nil {
		n.fail("an address with credentials goes in SHADERBUILD_REMOTE", "cache.url must be a plain address such as https://host/path")
	}
}
