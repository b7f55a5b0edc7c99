package compile

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// digestTokens hashes a job's settings and preprocessed text, and the source that made that text.
//
// The text alone is not enough. dxc warns of a && b || c unless a macro made it, Slang
// ends a struct at a line break that it does not print, and glslang prints 1 . f as 1.f.
// So the digest also covers every section that may be active, the definitions of the macros
// that those use, and the conditions that choose among those definitions. That leaves out
// unused macros, other conditions, and sections that are shown to be inactive.
func digestTokens(job *Job, output []byte, surveys []*survey) (digest [sha256.Size]byte, ok bool) {
	rules := job.Compiler.cutoffRules()
	d := digester{
		hash: sha256.New(), rewrites: rules.rewrites, shown: newTextFilter(len(output)),
		definitions: map[string][]definition{}, hashed: map[use]bool{}, decided: map[*condition]bool{},
	}
	settings := *job
	settings.Defines, settings.Include = nil, nil
	d.hash.Write(settings.AppendKey(nil))
	countsFiles := rules.countsFiles != nil && rules.countsFiles(job)
	for line := range bytes.Lines(output) {
		line = bytes.TrimSpace(line)
		_, file, _ := bytes.Cut(line, []byte(`"`))
		switch {
		case !bytes.HasPrefix(line, []byte("#line ")):
			d.write(line)
			d.shown.add(line)
		case bytes.HasPrefix(file, []byte("<built-in:")): // a header inside dxc, which no survey has seen
			return digest, false
		case countsFiles:
			d.write(file)
		}
	}
	for _, s := range surveys {
		for name, definitions := range s.macros {
			d.definitions[name] = append(d.definitions[name], definitions...)
		}
	}
	d.hash.Write([]byte{0})
	for _, s := range surveys {
		d.addSections(s.sections)
	}
	d.hash.Write([]byte{0})
	for i := 0; i < len(d.used); i++ { // addMacro adds to them
		d.addMacro(d.used[i])
	}
	d.hash.Sum(digest[:0])
	return digest, true
}

type digester struct {
	hash        hash.Hash
	rewrites    func(token []byte) bool
	shown       textFilter              // of the preprocessed text
	definitions map[string][]definition // of each macro, in all branches
	used        []use
	hashed      map[use]bool
	decided     map[*condition]bool // hashed
}

// use is a macro that the digest must cover.
type use struct {
	name        string
	inCondition bool // so the output does not show its value
}

func (d *digester) write(lines []byte) {
	if len(lines) > 0 {
		d.hash.Write(lines)
		d.hash.Write([]byte("\n"))
	}
}

func (d *digester) addSections(sections [][]byte) {
	depth := 0 // inside parentheses, a section may be an argument that a macro drops
	for _, section := range sections {
		opened, closed := bytes.Count(section, []byte("(")), bytes.Count(section, []byte(")"))
		before := len(d.used)
		if d.scan(section, depth == 0 && opened == closed, false) {
			d.write(bytes.TrimPrefix(section, []byte("\n")))
		} else {
			d.used = d.used[:before]
		}
		depth = max(0, depth+opened-closed)
	}
}

// scan notes the macros that some code uses, and reports whether it may be active. It is not
// if it has a stretch that would pass through the preprocessor as it is, and that the output lacks.
func (d *digester) scan(code []byte, mayBeInactive, inCondition bool) (mayBeActive bool) {
	var stretch window
	depth, afterMacro := 0, false // depth counts only within a macro's arguments
	for t := range source.Tokens(code) {
		isMacro := t.Kind == source.Identifier && d.definitions[string(t.Text)] != nil
		if isMacro {
			d.used = append(d.used, use{string(t.Text), inCondition})
		}
		switch {
		case !mayBeInactive:
		case depth > 0 || afterMacro && t.Is("("):
			depth += nesting(t)
		case isMacro || t.Kind == source.String || d.rewrites(t.Text):
			stretch, afterMacro = window{}, true
		default:
			afterMacro = false
			if !d.shown.mayHave(&stretch, t.Text) {
				return false
			}
		}
	}
	return true
}

func (d *digester) addMacro(u use) {
	if d.hashed[u] {
		return
	}
	d.hashed[u] = true
	definitions := d.definitions[u.name]
	// Where each gives one number, the output shows all that the choice among them can change.
	choiceShows := !u.inCondition && !slices.ContainsFunc(definitions, func(def definition) bool { return !def.isNumber })
	for _, def := range definitions {
		d.write(def.text)
		d.scan(def.text, false, u.inCondition)
		for c := def.under; !choiceShows && c != nil && !d.decided[c]; c = c.outer {
			d.decided[c] = true
			d.write(c.text)
			d.scan(c.text, false, true)
		}
	}
}
