package compile

import (
	"bytes"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

var dxcCutoffs = cutoffRules{
	flags: safeList{
		// These read a macro that the preprocessed text does not show.
		{byCode, "-rootsig-define -binding-table-define"},
		// These steer the language, the optimizer or the container, which see no source text.
		{both, `-HV -enable-16bit-types -flegacy-macro-expansion -flegacy-resource-reservation -no-legacy-cbuf-layout
			-O0 -O1 -O2 -O3 -Od -Oconfig=* -Vd -Zpr -Zpc -Zsb -Ges -Gis -Gfa -Gfp -denorm -ffinite-math-only -fno-finite-math-only
			-all-resources-bound -all_resources_bound -res-may-alias -res_may_alias -auto-binding-space -default-linkage
			-export-shaders-only -exports -pack-optimized -pack-prefix-stable -enable-payload-qualifiers -disable-payload-qualifiers
			-enable-lifetime-markers -disable-lifetime-markers -validator-version -force-rootsig-ver -nologo
			-Qstrip_reflect -Qstrip_debug -Qstrip_priv -Qstrip_rootsignature
			-fvk-* -fspv-extension=* -fspv-target-env=* -fspv-reflect -fspv-entrypoint-name=* -fspv-use-* -fspv-preserve-*
			-fspv-flatten-resource-arrays -fspv-reduce-load-size -fspv-enable-maximal-reconvergence -fspv-max-id`},
		// These turn no warning on. Some that are off, such as -Wdocumentation, read comments.
		{both, "-WX -no-warnings -Wno-*"},
	},
	directive: judgeDXCDirective,
	name:      judgeDXCName,
	pasted:    safeList{{byTokens, "__LINE__"}, {byCode, "__has_builtin"}, {neither, "_Pragma while"}},
	text: func(code []byte) cutoffs {
		return both.onlyIf(!mayHaveEmptyBody(code))
	},
	rewrites: func(token []byte) bool { return bytes.HasPrefix(token, []byte("__")) },
}

func judgeDXCName(name string, onlyTested bool) cutoffs {
	// Besides those in capitals, these are the families of names that clang works out itself.
	families := safeList{{both, "__has_* __is_* __builtin_LINE __builtin_COLUMN __building_module __identifier __pragma _Pragma"}}
	if onlyTested || !looksBuiltIn(name) && families.find(name) == neither {
		return both
	}
	return safeList{
		{byTokens, "__LINE__"},    // the preprocessed text has its value
		{byCode, "__has_builtin"}, // only a compile knows the builtins
		// These depend on the settings, the files' names or the order of tokens.
		{both, "__SPIRV_* __VA_ARGS__ __FILE__ __COUNTER__ __has_include __has_feature __has_extension"},
		{both, otherCompilers},
	}.find(name)
}

func judgeDXCDirective(d source.Directive) cutoffs {
	switch {
	case d.Name == "line": // it changes what the files of warnings are called
		return byTokens
	// Where these are active they give a diagnostic, also when dxc only preprocesses.
	case d.Name == "warning", d.Name == "version", d.Name == "extension", d.Is("pragma", "message"):
		return both
	// These are printed, and turn no warning on.
	case d.Is("pragma", "pack_matrix"), d.Is("pragma", "dxc", "diagnostic", "ignored"),
		d.Is("pragma", "dxc", "diagnostic", "push"), d.Is("pragma", "dxc", "diagnostic", "pop"):
		return both
	// These are for other compilers and for editors, and dxc does nothing with them.
	case d.Name == "pragma" && len(d.Args) > 0 && !d.Args[0].Is("once"):
		return safeList{{both, "warning region endregion def unroll nounroll clang GCC PSSL_* argument option disablepc regcount texformat"}}.find(string(d.Args[0].Text))
	}
	return both.onlyIf(isCommon(d))
}

// mayHaveEmptyBody reports whether a semicolon could be the body of an if, for, while or switch.
// dxc's -Wempty-body then goes by lines and columns, even by the line on which a macro was defined.
func mayHaveEmptyBody(code []byte) bool {
	var file bodyScanner
	for t := range source.Tokens(code) {
		if !t.InDirective && file.doubts(t, false) {
			return true
		}
	}
	for d := range source.Directives(code) {
		if d.Name == "define" && macroMayHaveEmptyBody(splitMacro(d)) {
			return true
		}
	}
	return file.awaitsBody()
}

func macroMayHaveEmptyBody(m macro) bool {
	var scanner bodyScanner
	for i, t := range m.body {
		if i == 0 && t.Is(";") || scanner.doubts(t, m.isParameter(t)) {
			return true
		}
	}
	return scanner.awaitsBody()
}

// bodyScanner follows control statements through a file or a macro.
type bodyScanner struct {
	last        opener   // what the last token opens
	parentheses []opener // that are open, by the token before each
	braces      []opener
	afterHead   bool // the last token closed a control statement's parentheses
	afterDo     bool // the last token closed the braces of a do
}

type opener uint8

const (
	opensNothing opener = iota
	opensCondition
	opensFor
	opensDo
)

func (s *bodyScanner) awaitsHead() bool { return s.last == opensCondition || s.last == opensFor }
func (s *bodyScanner) awaitsBody() bool { return s.afterHead || s.awaitsHead() }

// doubts takes the next token, and reports whether that may be an empty body, or hides a statement's shape.
func (s *bodyScanner) doubts(t source.Token, mayBeEmpty bool) bool {
	if s.afterHead && (mayBeEmpty || t.Is(";")) || s.awaitsHead() && !t.Is("(") {
		return true
	}
	before, afterDo := s.last, s.afterDo
	s.last, s.afterHead, s.afterDo = opensNothing, false, false
	switch string(t.Text) {
	case "if", "switch":
		s.last = opensCondition
	case "while":
		if !afterDo {
			s.last = opensCondition
		}
	case "for":
		s.last = opensFor
	case "do":
		s.last = opensDo
	case "(":
		s.parentheses = append(s.parentheses, before)
	case ")":
		s.afterHead = slices.Contains([]opener{opensCondition, opensFor}, pop(&s.parentheses))
	case "{":
		s.braces = append(s.braces, before)
	case "}":
		s.afterDo = pop(&s.braces) == opensDo
	case ";": // in a macro's argument, or in a for that a macro spells
		return len(s.parentheses) > 0 && s.parentheses[len(s.parentheses)-1] != opensFor
	}
	return false
}
