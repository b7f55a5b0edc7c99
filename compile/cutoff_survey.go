package compile

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// cutoffRules say which cut-offs are safe for what, with one compiler. What they do not list allows neither.
type cutoffRules struct {
	// flags judges each flag but -D and -I.
	flags safeList
	// directive judges a directive, active or not.
	directive func(source.Directive) cutoffs
	// name judges a name that the compiler may have a meaning for. It is only tested
	// if it is what #define, #undef, #ifdef, #ifndef or defined is about.
	name func(name string, onlyTested bool) cutoffs
	// pasted gives what is left if ## could make a name: all those that the rest of the rules would not pass.
	pasted safeList
	// text judges a whole file, as [source.Plain] gives it. It may be nil.
	text func(code []byte) cutoffs
	// countsFiles reports whether a job's result shows how many files were included. It may be nil.
	countsFiles func(*Job) bool
	// rewrites reports whether the preprocessor's output may lack a token that no #define names.
	rewrites func(token []byte) bool
}

// safeList gives the cut-offs that are safe for some words. A word that ends in * stands for all that start so.
type safeList []struct {
	allowed cutoffs
	words   string // separated by spaces
}

func (l safeList) find(word string) cutoffs {
	for _, row := range l {
		for listed := range strings.FieldsSeq(row.words) {
			if start, open := strings.CutSuffix(listed, "*"); word == listed || open && strings.HasPrefix(word, start) {
				return row.allowed
			}
		}
	}
	return neither
}

// survey is what the cut-offs need to know of one text. All of it follows from the text's
// code, so a verdict still holds after the very edits that byCode ignores.
type survey struct {
	allowed     cutoffs
	pastes      bool // it has ##
	macros      map[string][]definition
	pragmaWords []string
	sections    [][]byte // the code between directives
	// pieces has the words that are part of a name in cutoffRules.pasted, each with the names in whose
	// parentheses it stands. ## can reach a word only if one of those is a macro's, or is inMacro.
	pieces map[string][]string
}

// definition is a #define or an #undef.
type definition struct {
	text     []byte
	under    *condition
	isNumber bool // it makes the macro one number
}

// condition is an #if, #elif or #else, with those that come before it in deciding whether its branch is active.
type condition struct {
	text  []byte
	outer *condition
}

// inMacro stands for the body of a macro.
const inMacro = "#"

// surveyCache holds surveys by content, so that a header is looked at once for all its jobs.
var surveyCache struct {
	sync.Mutex
	surveys map[surveyKey]*survey
	size    int
}

type surveyKey struct {
	compiler Compiler
	content  depgraph.Hash
}

// surveyFile returns nil if there is no such file.
func surveyFile(c Compiler, files *depgraph.Snapshot, name string) *survey {
	const capacity, overhead = 16 << 20, 512
	dep := files.Observe(depgraph.Bytes, name)
	if dep.Missing() {
		return nil
	}
	if ext := path.Ext(name); ext == ".slang-module" || ext == ".md" { // precompiled, and code within Markdown
		return &survey{}
	}
	key, cache := surveyKey{c, dep.Hash}, &surveyCache
	cache.Lock()
	s := cache.surveys[key]
	cache.Unlock()
	if s != nil {
		return s
	}
	data, err := files.Read(name)
	if err != nil || files.Observe(depgraph.Bytes, name) != dep { // it changed before it was read
		return &survey{}
	}
	s = surveyText(c, source.Text(data))
	cache.Lock()
	defer cache.Unlock()
	if cache.surveys == nil || cache.size > capacity {
		cache.surveys, cache.size = map[surveyKey]*survey{}, 0
	}
	cache.surveys[key] = s
	cache.size += len(data) + overhead
	return s
}

func surveyText(c Compiler, text []byte) *survey {
	code, ok := source.Plain(text)
	if !ok {
		return &survey{}
	}
	s := surveyor{survey: &survey{allowed: both, macros: map[string][]definition{}, pieces: map[string][]string{}}, rules: c.cutoffRules()}
	if s.rules.text != nil {
		s.allowed = s.rules.text(code)
	}
	done := 0
	for d := range source.Directives(code) {
		s.addSection(code[done:d.Start])
		s.addDirective(d, code)
		done = d.End
	}
	s.addSection(code[done:])
	return s.survey
}

// surveyor fills in a survey.
type surveyor struct {
	*survey
	rules   *cutoffRules
	callees [][]byte // the name before each parenthesis that is open
	last    []byte   // the name that a parenthesis would belong to
	under   *condition
	outside []*condition // under, as it was before each #if that is open
}

func (s *surveyor) addSection(section []byte) {
	section = bytes.TrimRight(section, " \n")
	if len(section) > 0 {
		s.sections = append(s.sections, section)
	}
	for t := range source.Tokens(section) {
		s.judge(t, false)
		switch {
		case t.Kind == source.Identifier:
			s.last = t.Text
			s.addPiece(t, s.callees...)
		case t.Is("("):
			s.callees = append(s.callees, s.last)
		case t.Is(")"):
			s.last = pop(&s.callees)
		}
	}
}

func (s *surveyor) addDirective(d source.Directive, code []byte) {
	s.allowed &= s.rules.directive(d)
	tested := d.Name == "define" || d.Name == "undef" || d.Name == "ifdef" || d.Name == "ifndef"
	isCondition := d.Name == "if" || d.Name == "elif"
	for i, t := range d.Args {
		isPasted := i+1 < len(d.Args) && d.Args[i+1].Is("##") || i > 0 && d.Args[i-1].Is("##")
		s.judge(t, tested || isPasted && !s.isPiece(t))
		tested = isCondition && (t.Is("defined") || tested && t.Is("("))
		if t.Kind == source.Identifier && d.Name == "pragma" {
			s.pragmaWords = append(s.pragmaWords, string(t.Text))
		} else if isCondition || d.Name == "include" || d.Name == "line" {
			s.addPiece(t, []byte(inMacro))
		}
	}
	text := code[d.Start:d.End]
	switch d.Name {
	case "if", "ifdef", "ifndef":
		s.outside = append(s.outside, s.under)
		s.under = &condition{text, s.under}
	case "elif", "else":
		s.under = &condition{text, s.under}
	case "endif":
		s.under = pop(&s.outside)
	case "define", "undef":
		s.addDefinition(d, text)
	}
}

func (s *surveyor) addDefinition(d source.Directive, text []byte) {
	if len(d.Args) == 0 {
		return
	}
	name, m := string(d.Args[0].Text), splitMacro(d)
	s.macros[name] = append(s.macros[name], definition{text, s.under, len(d.Args) == 2 && d.Args[1].Kind == source.Number})
	depth := 0
	for _, t := range m.body {
		if !m.isParameter(t) {
			s.addPiece(t, []byte(inMacro))
		}
		depth += nesting(t)
		s.allowed &= both.onlyIf(depth >= 0)
	}
	// Otherwise the parentheses in a file would not show where a macro's arguments are.
	s.allowed &= both.onlyIf(depth == 0)
}

func (s *surveyor) judge(t source.Token, onlyTested bool) {
	s.pastes = s.pastes || t.Is("##")
	if t.Kind == source.Identifier && (t.Text[0] == '_' || bytes.HasPrefix(t.Text, []byte("GL_"))) {
		s.allowed &= s.rules.name(string(t.Text), onlyTested)
	}
}

func (s *surveyor) isPiece(t source.Token) bool {
	for _, row := range s.rules.pasted {
		if t.Kind == source.Identifier && strings.Contains(row.words, string(t.Text)) {
			return true
		}
	}
	return false
}

func (s *surveyor) addPiece(t source.Token, callees ...[]byte) {
	const most = 64 // of so many names, one is taken to be a macro's
	if len(callees) == 0 || !s.isPiece(t) {
		return
	}
	known := s.pieces[string(t.Text)]
	for _, callee := range callees[:min(len(callees), most)] {
		if !slices.Contains(known, string(callee)) {
			known = append(known, string(callee))
		}
	}
	if max(len(known), len(callees)) >= most {
		known = []string{inMacro}
	}
	s.pieces[string(t.Text)] = known
}

// macro is what follows the name in a #define.
type macro struct{ parameters, body []source.Token }

func splitMacro(d source.Directive) macro {
	if len(d.Args) < 2 {
		return macro{}
	}
	rest, end := d.Args[1:], 0
	if rest[0].Is("(") && rest[0].Start == d.Args[0].End {
		end = slices.IndexFunc(rest, func(t source.Token) bool { return t.Is(")") }) + 1
	}
	return macro{rest[:end], rest[end:]}
}

func (m macro) isParameter(t source.Token) bool {
	return t.Is("__VA_ARGS__") || t.Kind == source.Identifier && slices.ContainsFunc(m.parameters, func(p source.Token) bool { return bytes.Equal(p.Text, t.Text) })
}

// pop takes the top off a stack. An empty one gives the zero value.
func pop[T any](stack *[]T) (top T) {
	if last := len(*stack) - 1; last >= 0 {
		top, *stack = (*stack)[last], (*stack)[:last]
	}
	return top
}

// nesting returns by how much a token changes the depth of parentheses.
func nesting(t source.Token) int {
	switch {
	case t.Is("("):
		return 1
	case t.Is(")"):
		return -1
	}
	return 0
}

// looksBuiltIn reports whether a name has the shape of __LINE__, as all the macros that compilers work out themselves do.
func looksBuiltIn(name string) bool {
	return len(name) > len("____") && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") && strings.ToUpper(name) == name
}

// otherCompilers are constants by which shared headers tell compilers apart.
const otherCompilers = "__SLANG* __HLSL__ __PSSL__ __SCE__ __GNUC__ __CUDACC__ __METAL_VERSION__ __OPENCL_VERSION__ __VERSION__"

// isCommon reports whether a directive is one that all compilers act on alike, whether they preprocess or compile.
// An active #error fails both.
func isCommon(d source.Directive) bool {
	switch d.Name {
	case "", "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error":
		return true
	}
	return d.Is("pragma", "once") && len(d.Args) == 1
}
