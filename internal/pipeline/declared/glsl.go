package declared

import (
	"bytes"
	"context"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/constants"
	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/steps"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// The extensions that let a shader step a pointer, and index an array of descriptors that has no size.
const steppingExtension, bindlessExtension = "GL_EXT_buffer_reference2", "GL_EXT_nonuniform_qualifier"

// NoText is a step on the SPIR-V of GLSL. It declines where the preprocessed text is needed, and so spares most
// shaders the preprocessor.
type NoText struct{}

// Name implements [steps.Step].
func (NoText) Name() string { return "declarations" }

// Program implements [steps.Step].
func (NoText) Program() steps.Program { return steps.Program{} }

// Do implements [steps.Step]. glslang lists a source's extensions in the module.
func (NoText) Do(_ context.Context, _ steps.Found, code []byte) steps.Output {
	for _, extension := range []string{steppingExtension, bindlessExtension} {
		if bytes.Contains(code, []byte(extension)) {
			return steps.Output{Declined: "it uses " + extension}
		}
	}
	return steps.Output{Code: []byte("\n")}
}

// glslFacts is what a GLSL source declares and its SPIR-V does not tell.
type glslFacts struct {
	// unsized has the arrays that are declared without a size. glslang makes one as long as the
	// highest constant index needs, unless some function happens to index it with a variable.
	unsized    map[string]bool
	references map[string]bufferReference // by the name of the block
}

// bufferReference is what decides the step of a pointer, beside the members that it points to.
type bufferReference struct {
	alignment uint32 // 0 if it is not known
	rules     string // "std140", "std430" or "scalar"
}

// rulesIn gives the layout rules that a declaration names, or else others.
func rulesIn(words []string, others string) string {
	for _, word := range words {
		if word == "std140" || word == "std430" || word == "scalar" {
			others = word
		}
	}
	return others
}

func readGLSL(text []byte) glslFacts {
	facts := glslFacts{map[string]bool{}, map[string]bufferReference{}}
	var scope constants.Scope
	scope.Read("", text)
	extensions := map[string]bool{}
	var statement []string // without what is in braces
	depth := 0
	rules := "std430" // of buffers that name none
	for token := range source.Tokens(text) {
		switch {
		case token.InDirective:
			extensions[string(token.Text)] = true
		case token.Is("{"):
			if depth == 0 && extensions[steppingExtension] {
				facts.noteBlock(statement, rules, &scope)
			}
			depth++
		case token.Is("}"):
			if depth--; depth == 0 {
				statement = nil
			}
		case depth > 0:
		case token.Is(";"):
			if len(statement) > 0 && statement[len(statement)-1] == "buffer" {
				rules = rulesIn(statement, rules)
			}
			for _, item := range constants.SplitList(statement) {
				if at := slices.Index(item, "["); at > 0 && slices.Equal(item[at:], []string{"[", "]"}) {
					facts.unsized[item[at-1]] = extensions[bindlessExtension]
				}
			}
			statement = nil
		default:
			statement = append(statement, string(token.Text))
		}
	}
	return facts
}

// noteBlock takes the words before a brace.
func (f glslFacts) noteBlock(words []string, rules string, scope *constants.Scope) {
	if !slices.Contains(words, "buffer_reference") {
		return
	}
	const defaultAlignment = 16
	name := words[len(words)-1]
	rules = rulesIn(words, rules)
	f.references[name] = bufferReference{defaultAlignment, rules}
	at := slices.Index(words, "buffer_reference_align")
	if at < 0 || at+2 >= len(words) {
		return
	}
	var expression []byte
	for depth, rest := 0, words[at+2:]; len(rest) > 0 &&
		(depth > 0 || rest[0] != "," && rest[0] != ")"); rest = rest[1:] {
		depth += map[string]int{"(": 1, ")": -1}[rest[0]]
		expression = append(expression, rest[0]...)
	}
	value, _ := scope.Evaluate(constants.Words(expression)) // without a value there is no stride
	f.references[name] = bufferReference{uint32(value.Int), rules}
}

func (f glslFacts) apply(r *spirv.Reflection) {
	for i := range r.Bindings {
		b := &r.Bindings[i]
		for j := range b.Aliases {
			if f.unsized[b.Aliases[j].Name] {
				b.Aliases[j].Count = 0
			}
		}
		if b.Aliases != nil {
			b.Type, b.Count = spirv.SharedDescriptor(b.Aliases)
		} else if f.unsized[b.Name] {
			b.Count = 0
		}
	}
	for i := range r.Pointees {
		p := &r.Pointees[i]
		hasTail := slices.ContainsFunc(p.Members, func(m spirv.Member) bool { return slices.Contains(m.Array, 0) })
		if reference := f.references[p.TypeName]; reference.alignment > 0 && p.Stride == 0 && !hasTail {
			p.Stride = round.Up(end(p.Members, reference.rules), reference.alignment)
		}
	}
}

// end gives where glslang takes some members to end. A struct at their end has its padding, except under "scalar".
func end(members []spirv.Member, rules string) uint32 {
	if len(members) == 0 {
		return 0
	}
	last := &members[len(members)-1]
	switch {
	case !last.IsStruct(), last.Array != nil && rules != "scalar":
		return last.Offset + last.Size
	case last.Array != nil:
		return last.Offset + last.Size - last.Stride(len(last.Array)-1) + end(last.Members, rules)
	case rules == "scalar":
		return last.Offset + end(last.Members, rules)
	case rules == "std140":
		return last.Offset + round.Up(end(last.Members, rules), max(16, alignment(last.Members)))
	}
	return last.Offset + round.Up(end(last.Members, rules), alignment(last.Members))
}

// alignment gives that of a struct under std430.
func alignment(members []spirv.Member) uint32 {
	widest := uint32(1)
	for i := range members {
		shape := members[i].Stored()
		if shape.Rows == 3 {
			shape.Rows = 4
		}
		widest = max(widest, shape.Rows*shape.Bytes, alignment(members[i].Members))
	}
	return widest
}
