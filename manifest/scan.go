package manifest

import (
	"bytes"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Declared is an entry point that a source file marks as one.
type Declared struct {
	Function  string
	Stage     spirv.Stage // 0 if StageName is not one
	StageName string
	Line      int
}

var (
	attribute   = source.Pattern(`[\[,]\s*[Ss]hader\s*\(\s*"(\w*)"\s*\)`)
	stagePragma = source.Pattern(`(?m)^[ \t]*#[ \t]*pragma[ \t]+shader_stage[ \t]*\([ \t]*(\w+)`)
	conditional = source.Pattern(`^[ \t]*#[ \t]*(if|el|endif)\w*[ \t]*(.*?)\s*$`)
	trailingID  = source.Pattern(`(\w+)\s*$`)
)

// Scan finds the [shader("...")] attributes of a file, and GLSL's #pragma
// shader_stage. It passes over comments and #if 0, and evaluates nothing else.
func Scan(text []byte) (found []Declared) {
	code := blankDisabled(source.Blank(text))
	line, counted := 1, 0
	add := func(function string, match []int) {
		line, counted = line+bytes.Count(code[counted:match[0]], []byte("\n")), match[0]
		name := string(code[match[2]:match[3]])
		d := Declared{function, spirv.ParseStage(name), name, line}
		// The two branches of an #if may declare the same one.
		if IsIdentifier(function) && !slices.ContainsFunc(found, func(o Declared) bool { return o.Function == function && o.Stage == d.Stage }) {
			found = append(found, d)
		}
	}
	if match := stagePragma().FindSubmatchIndex(code); match != nil {
		add("main", match)
		return found
	}
	for _, match := range attribute().FindAllSubmatchIndex(code, -1) {
		add(functionAfter(code[match[1]:]), match)
	}
	return found
}

// blankDisabled blanks, in place, what lies under #if 0, and the bodies of macros.
func blankDisabled(code []byte) []byte {
	depth, inMacro := 0, false // depth counts the conditionals open since #if 0
	for line := range bytes.Lines(code) {
		trimmed := bytes.TrimSpace(line)
		blank := depth > 0
		if inMacro || bytes.HasPrefix(trimmed, []byte("#define")) {
			blank, inMacro = true, bytes.HasSuffix(trimmed, []byte(`\`))
		} else if bytes.HasPrefix(trimmed, []byte("#")) {
			if m := conditional().FindSubmatch(line); m != nil {
				switch word := string(m[1]); {
				case word == "if" && (depth > 0 || string(m[2]) == "0"):
					depth++
				case word == "endif" && depth > 0, word == "el" && depth == 1:
					depth--
				}
				blank = true
			}
		}
		if blank {
			copy(line, bytes.Repeat([]byte(" "), len(bytes.TrimSuffix(line, []byte("\n")))))
		}
	}
	return code
}

// functionAfter returns the name of the function that an attribute belongs to,
// given the code from inside its brackets. It is the word before the last
// parentheses that come before the body; earlier ones belong to macros.
func functionAfter(code []byte) (name string) {
	const longestSignature, longestName = 1 << 14, 1 << 10
	depth := 1
	for i, c := range code[:min(len(code), longestSignature)] {
		switch c {
		case '(', '[':
			if c == '(' && depth == 0 {
				if m := trailingID().FindSubmatch(code[max(0, i-longestName):i]); m != nil {
					name = string(m[1])
				}
			}
			depth++
		case ')', ']':
			depth = max(depth-1, 0)
		case '{', ';':
			if depth == 0 {
				return name
			}
		}
	}
	return name
}
