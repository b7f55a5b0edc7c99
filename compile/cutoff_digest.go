package compile

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"math/bits"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// digestTokens hashes a job's settings and preprocessed text, and the source that made that text.
//
// The text alone is not enough. dxc warns of a && b || c unless a macro made it, Slang
// ends a struct at a line break that it does not print, and glslang prints 1 . f as 1.f.
// So the digest also covers every section that may be active, and every definition of
// every macro that those use. That leaves out unused macros, the conditions of #if,
// and sections that are shown to be inactive.
func digestTokens(job *Job, output []byte, surveys []*survey) (digest [sha256.Size]byte, ok bool) {
	settings := *job
	settings.Defines, settings.Include = nil, nil
	d := digester{
		hash: sha256.New(), rewrites: job.Compiler.cutoffRules().rewrites,
		shown: newTextFilter(len(output)), definitions: map[string][][]byte{}, hashed: map[string]bool{},
	}
	d.hash.Write(settings.AppendKey(nil))
	for line := range bytes.Lines(output) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("#line ")) {
			d.write(line)
			d.shown.add(line)
		} else if bytes.Contains(line, []byte(`"<built-in:`)) { // a header inside dxc, which no survey has seen
			return digest, false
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
	d.addUsedMacros()
	d.hash.Sum(digest[:0])
	return digest, true
}

type digester struct {
	hash        hash.Hash
	rewrites    func(token []byte) bool
	shown       textFilter          // of the preprocessed text
	definitions map[string][][]byte // of each macro, in all branches
	used        [][]byte            // names of macros that are yet to be hashed
	hashed      map[string]bool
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
		if d.scan(section, depth == 0 && opened == closed) {
			d.write(bytes.TrimPrefix(section, []byte("\n")))
		} else {
			d.used = d.used[:before]
		}
		depth = max(0, depth+opened-closed)
	}
}

// scan notes the macros that some code uses, and reports whether it may be active. It is not
// if it has a stretch that would pass through the preprocessor as it is, and that the output lacks.
func (d *digester) scan(code []byte, mayBeInactive bool) (mayBeActive bool) {
	var stretch window
	depth, afterMacro := 0, false // depth counts only within a macro's arguments
	for t := range source.Tokens(code) {
		isMacro := t.Kind == source.Identifier && d.definitions[string(t.Text)] != nil
		if isMacro {
			d.used = append(d.used, t.Text)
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

func (d *digester) addUsedMacros() {
	for i := 0; i < len(d.used); i++ { // scan adds to them
		if name := d.used[i]; !d.hashed[string(name)] {
			d.hashed[string(name)] = true
			for _, definition := range d.definitions[string(name)] {
				d.write(definition)
				d.scan(definition, false)
			}
		}
	}
}

// textFilter is a Bloom filter of all the runs of 3 and of 8 bytes in a text, with its spaces
// left out. It can show that the text lacks something, and errs only the other way.
type textFilter struct {
	set  []uint64
	last window
}

// window is the end of a stretch of text.
type window struct {
	bytes  uint64
	length int
}

func (w *window) push(c byte) { w.bytes, w.length = w.bytes<<8|uint64(c), w.length+1 }

const shortRun = 1<<(3*8) - 1

// newTextFilter has two sizes only, so that an edit seldom changes where it errs.
func newTextFilter(length int) textFilter {
	const small, large = 1 << 11, 1 << 16 // words
	if length < 4*small {
		return textFilter{set: make([]uint64, small)}
	}
	return textFilter{set: make([]uint64, large)}
}

func (f *textFilter) bit(run uint64) (word *uint64, mask uint64) {
	const golden = 0x9E3779B97F4A7C15
	index, _ := bits.Mul64(run*golden, uint64(len(f.set))*64)
	return &f.set[index/64], 1 << (index % 64)
}

func (f *textFilter) add(text []byte) {
	for _, c := range text {
		if c == ' ' {
			continue
		}
		f.last.push(c)
		for _, run := range [...]uint64{f.last.bytes, f.last.bytes & shortRun} {
			word, mask := f.bit(run)
			*word |= mask
		}
	}
}

// mayHave adds a token to a stretch, and reports whether the text may still hold that stretch.
func (f *textFilter) mayHave(stretch *window, token []byte) bool {
	for _, c := range token {
		stretch.push(c)
		run := stretch.bytes
		if stretch.length < 8 {
			run &= shortRun
		}
		if word, mask := f.bit(run); stretch.length >= 3 && *word&mask == 0 {
			return false
		}
	}
	return true
}
