package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

func readTarget(n node) spirv.Target {
	text := n.text()
	target, err := spirv.ParseTarget(text)
	if err != nil && text != "" {
		n.fail("", "%v", err)
	}
	return target
}

func readVersion(n node) spirv.Version {
	text := n.text()
	version, err := spirv.ParseVersion(text)
	if err != nil && text != "" {
		n.fail("", "%v", err)
	}
	return version
}

var (
	shaderModel = source.Pattern(`^6[._]\d\d?$`)
	moduleName  = source.Pattern(`^\w[\w-]{0,99}$`)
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
	if name != "" && (!moduleName().MatchString(name) || isDeviceName(name)) {
		n.fail("use up to 100 letters, digits, _ and -, and no name that Windows reserves",
			"%q cannot be the name of a module, which is also a file name", name)
	}
	n.in.moduleNames[name] = true
	return name
}

// includeDir is a folder of the search path, with the depth of the import that gave it.
type includeDir struct {
	path  string
	depth int
}

func readInclude(n node) change {
	var dirs []includeDir
	for _, item := range n.items() {
		dirs = append(dirs, includeDir{n.in.spellFolder(item.path()), n.in.depth})
	}
	return func(s *settings) { s.include = append(s.include, dirs...) }
}

var macroHead = source.Pattern(`^([A-Za-z_]\w*)(\( *(?:(?:[A-Za-z_]\w* *, *)*(?:[A-Za-z_]\w*|\.\.\.) *)?\))?$`)

// IsMacro reports whether a text is the name of a macro, with or without a list of parameters.
func IsMacro(text string) bool { return macroHead().MatchString(text) }

// cutParameters splits "WIDE(x)" into "WIDE" and "(x)".
func cutParameters(macro string) (name, parameters string) {
	name, _, _ = strings.Cut(macro, "(")
	return name, strings.ReplaceAll(macro[len(name):], " ", "")
}

// addMacro reads a macro into a table of them by name.
func (n node) addMacro(macros map[string]Value) {
	if !IsMacro(n.key.last()) {
		n.fail(`use letters, digits and _ only, and no digit first; with parameters write "WIDE(x)"`,
			"%q cannot be the name of a macro", n.key.last())
	}
	name, parameters := cutParameters(n.key.last())
	if _, twice := macros[name]; twice {
		n.fail("remove one of them", "the macro %s is defined twice", name)
	}
	value := n.macroValue()
	if value.isDefined() {
		value.parameters = parameters
	}
	macros[name] = value
}

func readDefines(n node) change {
	values := map[string]Value{}
	for _, field := range n.fields() {
		field.addMacro(values)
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
		if len(distinct.Items(axes[name])) < len(axes[name]) {
			field.fail("list each value once", "%v has a value twice", field.key)
		}
	}
	return func(s *settings) {
		for name, values := range axes {
			s.permute[name] = distinct.Items(append(s.permute[name], values...))
			s.permutedIn[name] = n.key.Child(name)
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

func readExclude(n node) change {
	var list []*exclusion
	for _, item := range n.items() {
		x := &exclusion{key: n.key, values: map[string][]Value{}}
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
				field.fail("write shift = { t = 0, s = 128, b = 256, u = 384, space1 = { t = 64 } }",
					"%q is not a register class or a space", name)
			}
		}
	}
	read(n, compile.AllSpaces)
	return func(s *settings) { maps.Copy(s.shifts, shifts) }
}

func readFlags(n node) change {
	flags := map[string][]string{}
	readers := map[string]func(node){}
	read := func(list node) {
		for _, item := range list.items() {
			flags[list.key.last()] = append(flags[list.key.last()], item.text())
		}
	}
	for _, c := range Tools {
		readers[string(c)] = read
	}
	for _, format := range n.in.formats[len(Formats):] {
		readers[format.flagsKey()] = read
	}
	n.decode(readers)
	return func(s *settings) {
		for name, list := range flags {
			s.flags[name] = append(s.flags[name], list...)
		}
	}
}
