package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// settings is the outcome of the cascade for one entry point.
type settings struct {
	job          compile.Job // the fields that one setting gives directly
	name, module string
	strip, split bool
	defines      map[string]Value
	permute      map[string][]Value
	exclude      []*exclusion
	shifts       map[compile.Shift]uint32 // with By left 0
	flags        map[compile.Compiler][]string
	setAt        map[string]Key // where each setting was last given
}

// A change is one decoded setting.
type change func(*settings)

// A layer is the settings of one table.
type layer struct {
	key     Key
	names   []string
	changes []change
}

func cascade(layers ...*layer) *settings {
	s := &settings{
		job: compile.Job{Target: defaultTarget}, module: defaultModule,
		defines: map[string]Value{}, permute: map[string][]Value{}, shifts: map[compile.Shift]uint32{},
		flags: map[compile.Compiler][]string{}, setAt: map[string]Key{},
	}
	for _, l := range layers {
		if l == nil {
			continue
		}
		for i, apply := range l.changes {
			apply(s)
			s.setAt[l.names[i]] = l.key.child(l.names[i])
		}
	}
	return s
}

// decodeLayer reads a table of settings that may also have the keys of own.
func decodeLayer(n node, own map[string]func(node)) *layer {
	l := &layer{key: n.key}
	for name, field := range n.fields() {
		if read := own[name]; read != nil {
			read(field)
		} else if read := settingReader(name); read != nil {
			l.names, l.changes = append(l.names, name), append(l.changes, read(field))
		} else if name == "out" || name == "source" || name == "entries" {
			field.fail("out goes at the top level, above the first [table], or in a profile; source and entries go in a [shader.NAME] table",
				"%s is not allowed %s", name, n.key.table())
		} else {
			field.unknown(slices.AppendSeq(slices.Clone(Settings), maps.Keys(own)))
		}
	}
	return l
}

// Settings lists the keys that cascade.
var Settings = []string{
	"compiler", "language", "target", "shader_model", "include", "defines", "permute", "exclude", "shift", "layout",
	"matrix", "invert_y", "optimize", "debug", "strip", "warnings_as_errors", "flags", "name", "split", "module",
}

// replace makes the reader of a setting that replaces what was there.
func replace[T any](read func(node) T, field func(*settings) *T) func(node) change {
	return func(n node) change {
		value := read(n)
		return func(s *settings) { *field(s) = value }
	}
}

func oneOf[T ~string](options ...T) func(node) T {
	return func(n node) T {
		names := make([]string, len(options))
		for i, option := range options {
			names[i] = string(option)
		}
		return T(n.choice(names...))
	}
}

func settingReader(name string) func(node) change {
	switch name {
	case "compiler":
		return replace(oneOf(compile.Compilers...), func(s *settings) *compile.Compiler { return &s.job.Compiler })
	case "language":
		return replace(oneOf(compile.HLSL, compile.GLSL, compile.Slang), func(s *settings) *compile.Language { return &s.job.Language })
	case "target":
		return replace(readTarget, func(s *settings) *spirv.Target { return &s.job.Target })
	case "shader_model":
		return replace(readShaderModel, func(s *settings) *string { return &s.job.ShaderModel })
	case "layout":
		return replace(oneOf(compile.LayoutDX, compile.LayoutGL, compile.LayoutScalar), func(s *settings) *compile.Layout { return &s.job.Layout })
	case "matrix":
		return replace(func(n node) bool { return n.choice("row", "column") == "row" }, func(s *settings) *bool { return &s.job.RowMajor })
	case "optimize":
		return replace(oneOf(compile.OptimizeNone, compile.OptimizeSpeed, compile.OptimizeSize), func(s *settings) *compile.Optimize { return &s.job.Optimize })
	case "invert_y":
		return replace(node.flag, func(s *settings) *bool { return &s.job.InvertY })
	case "debug":
		return replace(node.flag, func(s *settings) *bool { return &s.job.Debug })
	case "warnings_as_errors":
		return replace(node.flag, func(s *settings) *bool { return &s.job.WarningsAsErrors })
	case "strip":
		return replace(node.flag, func(s *settings) *bool { return &s.strip })
	case "split":
		return replace(node.flag, func(s *settings) *bool { return &s.split })
	case "name":
		return replace(readNameTemplate, func(s *settings) *string { return &s.name })
	case "module":
		return replace(readModuleName, func(s *settings) *string { return &s.module })
	case "include":
		return readInclude
	case "defines":
		return readDefines
	case "permute":
		return readPermute
	case "exclude":
		return readExclude
	case "shift":
		return readShift
	case "flags":
		return readFlags
	}
	return nil
}

func readTarget(n node) spirv.Target {
	text := n.text()
	target, err := spirv.ParseTarget(text)
	if err != nil && text != "" {
		n.fail("", "%v", err)
	}
	return target
}

var (
	shaderModel = source.Pattern(`^6[._]\d\d?$`)
	moduleName  = source.Pattern(`^\w[\w-]{0,99}$`)
	deviceName  = source.Pattern(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)
	spaceName   = source.Pattern(`^space(0|[1-9]\d{0,2})$`)
)

func readShaderModel(n node) string {
	text := n.text()
	if text != "" && !shaderModel().MatchString(text) {
		n.fail(`write it as "6.5"`, "%q is not a shader model of 6.0 or later", text)
	}
	return strings.Replace(text, "_", ".", 1)
}

func readModuleName(n node) string {
	name := n.text()
	if name != "" && (!moduleName().MatchString(name) || deviceName().MatchString(name)) {
		n.fail("use up to 100 letters, digits, _ and -, and no name that Windows reserves", "%q cannot be the name of a module, which is also a file name", name)
	}
	n.d.moduleNames[name] = true
	return name
}

func readInclude(n node) change {
	var dirs []string
	for _, item := range n.items() {
		dir := item.path()
		if spelled, err := n.d.files.Spell(dir); err == nil { // a folder that is missing may be made later
			dir = spelled
		}
		dirs = append(dirs, dir)
	}
	return func(s *settings) { s.job.Include = addNew(s.job.Include, dirs) }
}

func addNew[T comparable](list, more []T) []T {
	seen := make(map[T]bool, len(list)+len(more))
	return slices.DeleteFunc(slices.Concat(list, more), func(item T) bool {
		defer func() { seen[item] = true }()
		return seen[item]
	})
}

func readDefines(n node) change {
	values := map[string]Value{}
	for name, field := range n.fields() {
		field.identifierKey("a macro")
		values[name] = field.macroValue()
	}
	return func(s *settings) {
		maps.Copy(s.defines, values)
		for name := range values {
			delete(s.permute, name) // a later table may pin a permuted macro
		}
	}
}

func readPermute(n node) change {
	axes := map[string][]Value{}
	for name, field := range n.fields() {
		field.identifierKey("a macro")
		axes[name] = field.macroValues()
		if len(addNew(nil, axes[name])) < len(axes[name]) {
			field.fail("list each value once", "%v has a value twice", field.key)
		}
	}
	return func(s *settings) {
		for name, values := range axes {
			s.permute[name] = addNew(s.permute[name], values)
			delete(s.defines, name)
		}
	}
}

func (n node) macroValues() (values []Value) {
	for _, item := range n.oneOrMore() {
		values = append(values, item.macroValue())
	}
	return values
}

// exclusion matches the variants in which each of its macros has one of its values.
type exclusion struct {
	key    Key
	values map[string][]Value
}

func readExclude(n node) change {
	var list []*exclusion
	for _, item := range n.items() {
		x := &exclusion{n.key, map[string][]Value{}}
		for name, field := range item.fields() {
			x.values[name] = field.macroValues()
		}
		list = append(list, x)
	}
	return func(s *settings) { s.exclude = append(s.exclude, list...) }
}

func readShift(n node) change {
	shifts := map[compile.Shift]uint32{}
	registers := strings.Split(compile.Registers, "")
	var read func(n node, space int)
	read = func(n node, space int) {
		for name, field := range n.fields() {
			if slices.Contains(registers, name) {
				shifts[compile.Shift{Register: name[0], Space: space}] = field.number()
			} else if match := spaceName().FindStringSubmatch(name); match != nil && space == compile.AllSpaces {
				number, _ := strconv.Atoi(match[1])
				read(field, number)
			} else {
				field.fail("write shift = { t = 0, s = 128, b = 256, u = 384, space1 = { t = 64 } }", "%q is not a register class or a space", name)
			}
		}
	}
	read(n, compile.AllSpaces)
	return func(s *settings) { maps.Copy(s.shifts, shifts) }
}

func readFlags(n node) change {
	flags := map[compile.Compiler][]string{}
	n.byCompiler(func(c compile.Compiler, list node) {
		for _, item := range list.items() {
			flags[c] = append(flags[c], item.text())
		}
	})
	return func(s *settings) {
		for c, list := range flags {
			s.flags[c] = append(s.flags[c], list...)
		}
	}
}

func (n node) byCompiler(read func(compile.Compiler, node)) {
	readers := map[string]func(node){}
	for _, c := range compile.Compilers {
		readers[string(c)] = func(field node) { read(c, field) }
	}
	n.decode(readers)
}
