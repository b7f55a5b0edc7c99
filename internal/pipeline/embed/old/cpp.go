package old

import (
	_ "embed"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

//go:embed runtime.h.txt
var cppRuntime string

// cppReserved lists keywords, macros of common system headers, and the names that the generated code uses.
const cppReserved = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
	char32_t class compl concept const consteval constexpr constinit const_cast continue contract_assert co_await
	co_return co_yield decltype default delete do double dynamic_cast else enum explicit export extern false float for
	friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private
	protected public register reinterpret_cast requires return short signed sizeof static static_assert static_cast
	struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual
	void volatile wchar_t while xor xor_eq
	assert errno offsetof stdin stdout stderr linux unix i386 near far small min max interface pascal cdecl
	None True False Always Status Bool Success Above Below Complex Convex Opposite
	std detail entry_points Stage DescriptorType Span Binding PushConstantRange SpecConstant VertexInput Module EntryPoint`

const cppSelection = `
// It is not constexpr, so asking for such a variant in a constant expression does not compile.
[[noreturn]] inline void the_shader_manifest_excludes_this_variant(const char* name) {
	std::fprintf(stderr, "the shader manifest excludes this variant of %s\n", name);
	std::abort();
}

constexpr const EntryPoint& pick(std::int32_t index, const char* name) {
	if (index < 0) the_shader_manifest_excludes_this_variant(name);
	return entries[index];
}
`

var cppSyntax = syntax{
	quote: quoteCpp,
	table: "inline constexpr %[2]s %[1]s[] = {%[3]s};\n", refer: "{%s, %d}", none: "{}",
	entry: "\t{%s, %s, %s, {%d, %d}, %s, %s, {%d, %d, %d}, %s, %s, &%s, {%d, %d, %d, %d, %d, %d}},\n",
	stage: "Stage{%#x}", binding: "{%d, %d, DescriptorType{%d}, %d, %s}", word: "std::uint32_t", text: "const char*",
}

// quoteCpp uses octal escapes, which end after three digits whatever follows.
func quoteCpp(s string) string {
	text := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?' {
			text = fmt.Appendf(text, `\%03o`, c)
		} else {
			text = append(text, c)
		}
	}
	return string(append(text, '"'))
}

// cppName keeps an entry point's name, unless it has the form that macros and the implementation use.
func cppName(name string) string {
	if name == strings.ToUpper(name) || strings.HasPrefix(name, "_") || strings.Contains(name, "__") {
		return typeName(name)
	}
	return name
}

func generateCpp(config manifest.Embed, modules []*Module) ([]File, error) {
	names := newScope("C++", cppReserved)
	for part := range strings.SplitSeq(config.Scope, "::") {
		if names.reserved[part] && part != "detail" {
			return nil, diag.Errorf(config.Key.Place(), "%q is reserved in C++, and cannot name a namespace", part).WithHint("choose another namespace")
		}
	}
	var moduleNames []string
	count := 0
	for _, m := range modules {
		moduleNames = append(moduleNames, names.claim("", cppName(manifest.Identifier(m.name)+"_module"), "the module "+m.name, config.Key))
		count += len(m.entries)
	}

	header := fmt.Appendf(nil, "// %s\n#pragma once\n\n#include <cstddef>\n#include <cstdint>\n#include <cstdio>\n#include <cstdlib>\n#include <vector>\n\nnamespace %s {\n%s",
		Marker, config.Scope, cppRuntime)
	var files []File
	if config.Source == "" {
		header = appendCppData(header, modules, moduleNames, "inline constexpr")
	} else {
		// The header then holds nothing that an edit to a shader changes.
		include, err := filepath.Rel(path.Dir(config.Source), config.Path)
		if include = filepath.ToSlash(include); err != nil || strings.Contains(include, `"`) {
			return nil, diag.Errorf(config.Key.Place(), "%s cannot include %s", config.Source, config.Path).WithHint("put the two in one folder, with no quotes in their names")
		}
		source := fmt.Appendf(nil, "// %s\n#include \"%s\"\n\nnamespace %s {\n", Marker, include, config.Scope)
		files = append(files, File{config.Source, append(appendCppData(source, modules, moduleNames, "const"), "\n} // namespace\n"...)})
		for _, name := range moduleNames {
			header = fmt.Appendf(header, "\nextern const Module %s;\n", name)
		}
		header = fmt.Appendf(header, "\nnamespace detail {\nextern const EntryPoint entries[%d];\n}\n", count)
	}
	header = fmt.Appendf(header, "\nnamespace detail {%s}\n\n// Every variant of every entry point, by module and name.\ninline constexpr Span<EntryPoint> entry_points{detail::entries, %d};\n", cppSelection, count)
	for i, h := range handles(modules) {
		name := names.claim("", cppName(h.Name), "the entry point "+h.Name, h.Key)
		if len(h.Axes) == 0 {
			header = fmt.Appendf(header, "\ninline constexpr const EntryPoint& %s = detail::entries[%d];\n", name, h.variants[0])
		} else {
			header = appendCppSelector(header, names, name, h, fmt.Sprint("variants", i))
		}
	}
	return append(files, File{config.Path, append(header, "\n} // namespace\n"...)}), names.problems.Err()
}

func appendCppData(start []byte, modules []*Module, moduleNames []string, storage string) []byte {
	text := append(make([]byte, 0, len(start)+textSize(modules)), start...)
	for i, m := range modules {
		text = append(text, "\nnamespace detail {\n"...)
		for table, words := range m.tables("words", "is_id", "steps") {
			// Plain const: a compiler that need not be able to evaluate them is done sooner.
			text = append(appendWords(fmt.Appendf(text, "inline const std::uint32_t %s%d[] = {", table, i), words, ""), "};\n"...)
		}
		text = fmt.Appendf(text, "}\n\n%[1]s Module %[2]s{%[3]s, {detail::words%[4]d, %[5]d}, detail::is_id%[4]d, detail::steps%[4]d};\n",
			storage, moduleNames[i], quoteCpp(m.name), i, len(m.words))
	}
	text, rows := cppSyntax.appendEntries(append(text, "\nnamespace detail {\n"...), modules, moduleNames)
	return fmt.Appendf(text, "%s EntryPoint entries[] = {\n%s};\n}\n", storage, rows)
}

func appendCppSelector(text []byte, names *scope, name string, h *handle, table string) []byte {
	var parameters []string
	index := "0"
	for _, axis := range h.Axes {
		what := fmt.Sprintf("the macro %s of %s", axis.Macro, h.Name)
		parameter := names.claim(name, parameterName(axis.Macro), what, h.Key)
		kind, position := "bool", fmt.Sprintf("(%s ? %d : %d)", parameter, onAt(axis), 1-onAt(axis))
		if !isSwitch(axis) {
			kind, position = names.claim("", join(typeName(h.Name), camel(axis.Macro)), what, h.Key), "static_cast<int>("+parameter+")"
			var values []string
			for _, value := range axis.Values {
				label := valueName(value)
				if label[0] <= '9' {
					label = "_" + label
				}
				values = append(values, names.claim(kind, label, fmt.Sprintf("the value %q of %s", value.Text, what), h.Key))
			}
			text = fmt.Appendf(text, "\nenum class %s { %s };\n", kind, strings.Join(values, ", "))
		}
		if parameters = append(parameters, kind+" "+parameter); len(parameters) == 1 {
			index = position
		} else {
			index = fmt.Sprintf("(%s * %d + %s)", index, len(axis.Values), position)
		}
	}
	signature, lookup := strings.Join(parameters, ", "), "detail::"+table+"["+index+"]"
	text = fmt.Appendf(text, "\nnamespace detail {\ninline constexpr std::int32_t %s[] = {%s};\n}\n", table, numbers(h.variants))
	text = fmt.Appendf(text, "\nconstexpr const EntryPoint& %s(%s) {\n\treturn detail::pick(%s, %q);\n}\n", name, signature, lookup, h.Name)
	if h.excludes {
		has := names.claim("", "has_"+name, "the test for variants of "+h.Name, h.Key)
		text = fmt.Appendf(text, "\n// Whether %s has a variant. It aborts for one that the manifest excludes.\nconstexpr bool %s(%s) {\n\treturn %s >= 0;\n}\n", name, has, signature, lookup)
	}
	return text
}
