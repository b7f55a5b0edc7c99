package old

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/shaderbuild/shaderbuild/manifest"
)

//go:embed runtime.go.txt
var goRuntime string

// goReserved lists keywords, and the names that the generated code uses.
const goReserved = `break case chan const continue default defer else fallthrough for func go goto if import
	interface map package range return select struct switch type var panic pick position bool true false
	Stage DescriptorType Binding PushConstantRange SpecConstant VertexInput Module EntryPoint EntryPoints
	StageVertex StageTessellationControl StageTessellationEvaluation StageGeometry StageFragment StageCompute
	StageTask StageMesh StageRayGeneration StageAnyHit StageClosestHit StageMiss StageIntersection StageCallable
	DescriptorSampler DescriptorCombinedImageSampler DescriptorSampledImage DescriptorStorageImage
	DescriptorUniformTexelBuffer DescriptorStorageTexelBuffer DescriptorUniformBuffer DescriptorStorageBuffer
	DescriptorInputAttachment DescriptorAccelerationStructure DescriptorTensor`

const goSelection = `
func pick(index int32, name string) *EntryPoint {
	if index < 0 {
		panic("the shader manifest excludes this variant of " + name)
	}
	return &EntryPoints[index]
}

func position(on bool, onAt int) int {
	if on {
		return onAt
	}
	return 1 - onAt
}
`

var goSyntax = syntax{
	quote: strconv.QuoteToASCII,
	table: "var %s = []%s{%s}\n", refer: "%[1]s[:%[2]d:%[2]d]", none: "nil",
	entry: "\t{%s, %s, %s, PushConstantRange{%d, %d}, %s, %s, [3]uint32{%d, %d, %d}, %s, %s, %s, excerpt{%d, %d, %d, %d, %d, %d}},\n",
	stage: "%#x", binding: "{%d, %d, %d, %d, %s}", word: "uint32", text: "string",
}

// generateGo writes what gofmt would, since running it on megabytes takes seconds.
func generateGo(config manifest.Embed, modules []*Module) ([]File, error) {
	names := newScope("Go", goReserved)
	text := fmt.Appendf(make([]byte, 0, textSize(modules)), "// %s\n\n// Package %[2]s holds compiled shaders.\npackage %[2]s\n", Marker, config.Scope)
	var moduleNames []string
	for i, m := range modules {
		name := names.claim("", typeName(manifest.Identifier(m.name))+"Module", "the module "+m.name, config.Key)
		moduleNames = append(moduleNames, name)
		text = fmt.Appendf(text, "\n// %[1]s is the linked module %[2]q.\nvar %[1]s = &Module{%[2]q, words%[3]d[:], isID%[3]d[:], steps%[3]d[:]}\n", name, m.name, i)
	}
	selects := false
	for i, h := range handles(modules) {
		name := names.claim("", typeName(h.Name), "the entry point "+h.Name, h.Key)
		if len(h.Axes) == 0 {
			text = fmt.Appendf(text, "\n// %[1]s is the entry point %[2]q.\nvar %[1]s = &EntryPoints[%[3]d]\n", name, h.Name, h.variants[0])
		} else {
			text, selects = appendGoSelector(text, names, name, h, fmt.Sprint("variants_", i)), true
		}
	}
	if text = append(text, goRuntime...); selects {
		text = append(text, goSelection...)
	}

	text, rows := goSyntax.appendEntries(append(text, '\n'), modules, moduleNames)
	text = fmt.Appendf(text, "\n// EntryPoints lists every variant of every entry point, by module and name.\nvar EntryPoints = [...]EntryPoint{\n%s}\n", rows)
	for i, m := range modules {
		for table, words := range m.tables("words", "isID", "steps") {
			text = append(appendWords(fmt.Appendf(text, "\nvar %s%d = [...]uint32{", table, i), words, " "), "}\n"...)
		}
	}
	return []File{{config.Path, text}}, names.problems.Err()
}

// appendGoSelector writes the function that picks a variant. Values are structs,
// since Go would take any untyped number for an integer type.
func appendGoSelector(text []byte, names *scope, name string, h *handle, table string) []byte {
	var parameters []string
	index := ""
	for _, axis := range h.Axes {
		what := fmt.Sprintf("the macro %s of %s", axis.Macro, h.Name)
		parameter := names.claim(name, parameterName(axis.Macro), what, h.Key)
		kind, position := "bool", fmt.Sprintf("position(%s, %d)", parameter, onAt(axis))
		if !isSwitch(axis) {
			kind, position = names.claim("", join(name, camel(axis.Macro)), what, h.Key), parameter+".at"
			text = fmt.Appendf(text, "\n// %[1]s is a value of %[2]s. The zero value is the first.\ntype %[1]s struct{ at int }\n", kind, what)
			for at, value := range axis.Values {
				constant := names.claim("", join(kind, valueName(value)), fmt.Sprintf("the value %q of %s", value.Text, what), h.Key)
				text = fmt.Appendf(text, "\n// %[1]s sets %[2]s to %[3]s.\nvar %[1]s = %[4]s{%[5]d}\n", constant, axis.Macro, strconv.QuoteToASCII(value.Text), kind, at)
			}
		}
		parameters = append(parameters, parameter+" "+kind)
		if strings.Contains(index, "+") {
			index = "(" + index + ")"
		}
		if index != "" {
			index += fmt.Sprintf("*%d+", len(axis.Values))
		}
		index += position
	}
	signature, lookup := strings.Join(parameters, ", "), table+"["+index+"]"
	text = fmt.Appendf(text, "\nvar %s = [...]int32{%s}\n\n// %s returns a variant of the entry point %q.\n", table, numbers(h.variants), name, h.Name)
	has := ""
	if h.excludes {
		has = names.claim("", "Has"+name, "the test for variants of "+h.Name, h.Key)
		text = fmt.Appendf(text, "// It panics for one that the manifest excludes; see [%s].\n", has)
	}
	text = fmt.Appendf(text, "func %s(%s) *EntryPoint {\n\treturn pick(%s, %q)\n}\n", name, signature, lookup, h.Name)
	if h.excludes {
		text = fmt.Appendf(text, "\n// %[1]s reports whether [%[2]s] has a variant.\nfunc %[1]s(%[3]s) bool {\n\treturn %[4]s >= 0\n}\n", has, name, signature, lookup)
	}
	return text
}
