package mend

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// A narrow type has 8 or 16 bits. In a shader that has its storage extension and not its arithmetic, glslang's
// constructor takes the argument for one of the 32-bit type, and converts nothing. So float16_t(3) gives a random
// constant, and float16_t(i) an invalid instruction. float16_t(float(3)) is right, and a macro can say that.

// narrowType is one such scalar with its vectors.
type narrowType struct {
	narrow, wide string   // the prefixes of the vectors, such as "f16" and ""
	scalar, as   string   // such as "float16_t" and "float"
	arithmetic   []string // the extensions that bring it, beside those that bring every type's
}

const explicitTypes = "GL_EXT_shader_explicit_arithmetic_types"

var narrowTypes = []narrowType{
	{"f16", "", "float16_t", "float", []string{explicitTypes + "_float16", "GL_AMD_gpu_shader_half_float"}},
	{"i16", "i", "int16_t", "int", []string{explicitTypes + "_int16", "GL_AMD_gpu_shader_int16"}},
	{"u16", "u", "uint16_t", "uint", []string{explicitTypes + "_int16", "GL_AMD_gpu_shader_int16"}},
	{"i8", "i", "int8_t", "int", []string{explicitTypes + "_int8"}},
	{"u8", "u", "uint8_t", "uint", []string{explicitTypes + "_int8"}},
}

// MayLackArithmetic reports whether a source may ask for a storage extension.
func MayLackArithmetic(text []byte) bool { return bytes.Contains(text, []byte("bit_storage")) }

// withoutArithmetic maps each narrow type that some extensions leave without arithmetic to its 32-bit type.
func withoutArithmetic(enabled map[string]bool) map[string]string {
	wide := map[string]string{}
	for _, t := range narrowTypes {
		if enabled[explicitTypes] ||
			slices.ContainsFunc(t.arithmetic, func(name string) bool { return enabled[name] }) {
			continue
		}
		wide[t.scalar] = t.as
		for _, vector := range []string{"vec2", "vec3", "vec4"} {
			wide[t.narrow+vector] = t.wide + vector
		}
	}
	return wide
}

// Constructors returns, by name, the macros that put the narrow constructors of a preprocessed source right. It leaves
// out a type whose every argument is a variable or a constant of the right kind, unless all is set.
func Constructors(text []byte, all bool) (macros map[string]string) {
	var code []source.Token
	enabled := map[string]bool{}
	wide := withoutArithmetic(enabled)
	calls := map[int]string{} // the 32-bit type, by the position in code of the narrow one
	add := func(t source.Token) {
		if last := len(code) - 1; t.Is("(") && last >= 0 && wide[string(code[last].Text)] != "" {
			calls[last] = wide[string(code[last].Text)]
		}
		code = append(code, t)
	}
	for d := range source.DirectivesAmong(text, add) {
		if d.Name == "extension" && len(d.Args) == 3 {
			enabled[string(d.Args[0].Text)] = !d.Args[2].Is("disable")
			wide = withoutArithmetic(enabled)
		}
	}
	if len(calls) == 0 {
		return nil
	}
	known := constantsOf(code)
	macros = map[string]string{}
	for at, as := range calls {
		argument := code[at+2:]
		if kinds := known.kindsOf(argument[:itemEnd(argument)]); all || !kinds.suit(kindOfType(as)) {
			name := string(code[at].Text)
			macros[name+"(x)"] = name + "(" + as + "(x))"
		}
	}
	return macros
}

// kinds is what an expression is made of.
type kinds uint8

const (
	floating kinds = 1 << iota
	integer
	unknown  // a truth value, a struct or the result of a call
	variable // so it is no constant
)

// suit reports whether an argument is proven to be a variable, or a constant of a kind.
func (k kinds) suit(wanted kinds) bool {
	return k&variable != 0 || k == wanted || wanted == floating && k == floating|integer
}

func kindOfType(name string) kinds {
	switch strings.TrimRight(name, "234") {
	case "float", "vec":
		return floating
	case "int", "uint", "ivec", "uvec":
		return integer
	}
	return unknown
}

// constants has the names that may be those of constants. It knows no scopes, so one name may have several kinds.
type constants map[string]kinds

func constantsOf(code []source.Token) constants {
	known := constants{}
	for at, t := range code {
		if t.Is("const") {
			known.declare(code[at+1:])
		}
	}
	return known
}

// declare reads what follows const, such as "float a = 1, b[2] = {a, a};".
func (c constants) declare(code []source.Token) {
	var kind kinds
	for more := true; more; {
		end := itemEnd(code)
		equals := slices.IndexFunc(code[:end], func(t source.Token) bool { return t.Is("=") })
		if equals < 1 { // it is a parameter
			return
		}
		// Without the lengths of arrays, the last two words are the type and the name.
		words := namesOutsideBrackets(code[:equals])
		if len(words) > 1 {
			kind = kindOfType(words[len(words)-2])
		}
		if len(words) > 0 && c.kindsOf(code[equals+1:end])&variable == 0 {
			name := words[len(words)-1]
			c[name] |= kind
			if c[name] != kind {
				c[name] = unknown
			}
		}
		more = end < len(code) && code[end].Is(",")
		code = code[min(end+1, len(code)):]
	}
}

func (c constants) kindsOf(expression []source.Token) (k kinds) {
	for i, t := range expression {
		text := string(t.Text)
		isMember := i > 0 && expression[i-1].Is(".")
		switch {
		case isMember && text == "length": // which is constant for an array that is not
			return unknown
		case t.Kind == source.Number && !strings.ContainsAny(text, "xX") && strings.ContainsAny(text, ".eEfF"):
			k |= floating
		case t.Kind == source.Number:
			k |= integer
		case isMember, t.Kind == source.Punctuation && !strings.ContainsAny(text, "<>=!?"):
		case t.Kind != source.Identifier,
			text == "true",
			text == "false",
			isBuiltInConstant(text),
			isCalled(expression[i+1:]):
			k |= unknown
		case c[text] != 0:
			k |= c[text]
		default:
			k |= variable
		}
	}
	return k
}

func isBuiltInConstant(name string) bool {
	isVariable := strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "Index") || strings.HasSuffix(name, "Coord")
	return strings.HasPrefix(name, "gl_") && !isVariable
}

// isCalled reports whether the name before some tokens is that of a function or a constructor, such as int[2](1, 2).
func isCalled(after []source.Token) bool {
	for len(after) > 0 && after[0].Is("[") {
		after = after[min(itemEnd(after[1:])+2, len(after)):]
	}
	return len(after) > 0 && after[0].Is("(")
}

// nesting returns 1 for a bracket that opens, and -1 for one that closes.
func nesting(t source.Token) int {
	switch string(t.Text) {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// itemEnd returns the position of the comma, the semicolon or the bracket that ends an item of a list.
func itemEnd(code []source.Token) int {
	depth := 0
	for at, t := range code {
		if depth += nesting(t); depth < 0 || depth == 0 && (t.Is(",") || t.Is(";")) {
			return at
		}
	}
	return len(code)
}

func namesOutsideBrackets(code []source.Token) (names []string) {
	depth := 0
	for _, t := range code {
		if depth += nesting(t); depth == 0 && t.Kind == source.Identifier {
			names = append(names, string(t.Text))
		}
	}
	return names
}

// HasWrongConversion reports whether an instruction that only changes a width takes another kind of number.
func HasWrongConversion(m *spirv.Module) bool {
	scalarOf := func(id spirv.ID) spirv.Op {
		t := m.Def(m.Def(id).Type())
		if t.Op() == spirv.OpTypeVector {
			t = m.Def(t.Word(2))
		}
		return t.Op()
	}
	for _, in := range m.All() {
		switch in.Op() {
		case spirv.OpFConvert, spirv.OpSConvert, spirv.OpUConvert:
			if scalarOf(in.Word(3)) != scalarOf(in.Result()) {
				return true
			}
		}
	}
	return false
}
