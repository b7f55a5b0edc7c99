package compile

import "math/bits"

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
