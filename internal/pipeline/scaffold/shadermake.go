package scaffold

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// A config leaves these to ShaderMake's command line, so its defaults stand in.
var shaderMakeDefaults = []string{
	"# ShaderMake's defaults. Change them to match the options that your build passes it.",
	`target = "vulkan1.3"`,
	`shader_model = "6.5"`,
	"shift = { s = 100, t = 200, b = 300, u = 400 }",
	`flags.dxc = ["-enable-16bit-types"]`,
}

var (
	configWord = source.Pattern(`(?:"[^"]*"|\{[^}]*\}|[^\s"])+`)
	choices    = source.Pattern(`\{([^{}]*)\}`)
)

func (d *drafter) convertConfig() error {
	data, err := d.files.Read(d.Config)
	if err != nil {
		return diag.Errorf(diag.Place{File: d.Config}, "%v", err)
	}
	d.top = shaderMakeDefaults
	var problems diag.List
	var blocks []bool // for each open #if, whether it holds
	for i, line := range strings.Split(string(source.Text(data)), "\n") {
		at := diag.Place{File: d.Config, Line: i + 1}
		words := configWord().FindAllString(line, -1)
		if comment := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "//") }); comment >= 0 {
			words = words[:comment]
		}
		switch {
		case len(words) == 0:
		case words[0] == "#ifdef" && len(words) == 2:
			defined := slices.ContainsFunc(d.Defines, func(define compile.Define) bool { return define.Name == words[1] })
			if blocks = append(blocks, defined); !defined {
				d.doubt(at, "pass -D "+words[1]+" to init if your build defines it", "%s is taken as not defined", words[1])
			}
		case words[0] == "#if" && len(words) == 2 && (words[1] == "0" || words[1] == "1"):
			blocks = append(blocks, words[1] == "1")
		case words[0] == "#else" && len(blocks) > 0:
			blocks[len(blocks)-1] = !blocks[len(blocks)-1]
		case words[0] == "#endif" && len(blocks) > 0:
			blocks = blocks[:len(blocks)-1]
		case words[0][0] == '#':
			problems = append(problems, diag.Errorf(at, "expected #ifdef NAME, #if 0 or #if 1, or an #else or #endif that belongs to one"))
		case !slices.Contains(blocks, false):
			if err := d.convertLine(words); err != nil {
				problems = append(problems, diag.Errorf(at, "%v", err))
			}
		}
	}
	if len(blocks) > 0 {
		problems = append(problems, diag.Errorf(diag.Place{File: d.Config}, "an #if has no #endif"))
	}
	if problems != nil {
		return problems
	}
	d.followIncludes()
	return nil
}

// expand multiplies out the {a,b} lists in a word.
func expand(word string) (words []string, err error) {
	const limit = 10_000
	match := choices().FindStringSubmatchIndex(word)
	if match == nil {
		return []string{word}, nil
	}
	rest, err := expand(word[match[1]:])
	options := strings.Split(word[match[2]:match[3]], ",")
	if err != nil || len(rest)*len(options) > limit {
		return nil, fmt.Errorf("a word has more than the limit of %d combinations", limit)
	}
	for _, option := range options {
		for _, end := range rest {
			words = append(words, word[:match[0]]+strings.TrimSpace(option)+end)
		}
	}
	return words, nil
}

func (d *drafter) convertLine(words []string) error {
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], `"`, "")
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	profile, entry := flags.StringP("profile", "T", "", ""), flags.StringP("entryPoint", "E", "main", "")
	level, model := flags.IntP("optimization", "O", 3, ""), flags.StringP("shaderModel", "m", "", "")
	suffix, defines := flags.StringP("outputSuffix", "s", "", ""), flags.StringArrayP("define", "D", nil, "")
	flags.StringP("output", "o", "", "") // all outputs are in the one module
	if err := flags.Parse(words); err != nil {
		return err
	}
	stage := spirv.ParseStage(*profile)
	if flags.NArg() != 1 || stage == 0 && *profile != "lib" {
		return fmt.Errorf("expected a file, then -T with one of vs, ps, gs, hs, ds, cs, ms, as and lib")
	}
	lines, err := convertDefines(*defines)
	if err != nil {
		return err
	}
	if *level == 0 {
		lines = append(lines, `optimize = "none"`)
	} else if *level < 3 {
		lines = append(lines, fmt.Sprintf(`flags.dxc = ["-O%d"]`, *level))
	}
	if *model != "" {
		lines = append(lines, "shader_model = "+quote(strings.Replace(*model, "_", ".", 1)))
	}
	functions, err := expand(*entry)
	files, failure := expand(flags.Arg(0))
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	for _, file := range files {
		file = path.Clean(depgraph.Join(path.Dir(d.Config), file))
		stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
		t := &table{name: stem + *suffix, files: []string{file}, sources: []string{file}}
		name := "{shader}_{entry}"
		if stage != 0 {
			var entries []string
			for _, function := range functions {
				if !manifest.IsIdentifier(function) {
					return fmt.Errorf("%q is not the name of a function", function)
				}
				entries = append(entries, fmt.Sprintf("%s = %q", function, stage))
			}
			if t.lines = []string{"entries = { " + strings.Join(entries, ", ") + " }"}; len(functions) == 1 {
				if name = "{shader}"; functions[0] != "main" {
					t.name = stem + "_" + functions[0] + *suffix
				}
			}
		}
		if language, _ := manifest.ByExtension(file); language != compile.HLSL && language != compile.Slang {
			t.lines = append(t.lines, `language = "hlsl"`)
		}
		t.lines = append(append(t.lines, "name = "+quote(name)), lines...)
		d.tables = append(d.tables, t)
	}
	return nil
}

func convertDefines(args []string) (lines []string, err error) {
	var fixed, permuted []compile.Define
	for _, arg := range args {
		d := compile.ParseDefine(arg)
		values, err := expand(d.Value)
		switch {
		case err != nil:
			return nil, err
		case !manifest.IsIdentifier(d.Name):
			return nil, fmt.Errorf("%q is not the name of a macro", d.Name)
		case len(values) == 1:
			fixed = append(fixed, compile.Define{Name: d.Name, Value: values[0]})
		default:
			permuted = append(permuted, compile.Define{Name: d.Name, Value: list(values, macroValue)})
		}
	}
	if fixed != nil {
		lines = append(lines, "defines = "+inline(fixed, macroValue))
	}
	if permuted != nil {
		lines = append(lines, "permute = "+inline(permuted, func(spelled string) string { return spelled }))
	}
	return lines, nil
}
