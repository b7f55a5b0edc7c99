// Package source knows the little about shader text that all three languages
// share: its encoding, its tokens and its directives. It evaluates nothing.
package source

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a file as a compiler should see it: UTF-8 without a byte order mark, with LF line ends.
// If the file is that already, the result is data itself, so do not write to it.
func Text(data []byte) []byte {
	text := bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(text) {
		text, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // bad input is replaced, not refused
	}
	for _, lineEnd := range []string{"\r\n", "\r"} {
		if bytes.IndexByte(text, '\r') >= 0 {
			text = bytes.ReplaceAll(text, []byte(lineEnd), []byte("\n"))
		}
	}
	return slices.Clip(text)
}

// Pattern returns a regular expression that is compiled on first use, to keep start-up short.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// comments calls visit for each comment. It reports whether the text is plain,
// so that every compiler is sure to find the same ones.
func comments(text []byte, visit func(start, end int)) (plain bool) {
	plain = !bytes.ContainsAny(text, "\r\x00\x1a") && !bytes.Contains(text, []byte("??/"))
	until := func(from int, delimiter string) int {
		if at := bytes.Index(text[from:], []byte(delimiter)); at >= 0 {
			return from + at
		}
		return len(text)
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\'':
			plain = false
		case '"':
			plain = plain && (i == 0 || text[i-1] != 'R') // a raw string
			for i++; i < len(text) && text[i] != '"' && text[i] != '\n'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			plain = plain && i < len(text) && text[i] == '"'
		case '/':
			var end int
			switch rest := text[i+1:]; {
			case bytes.HasPrefix(rest, []byte("/")):
				end = until(i, "\n")
			case bytes.HasPrefix(rest, []byte("*")):
				end = until(i+2, "*/")
				plain = plain && end < len(text) && !bytes.Contains(text[i+2:end+1], []byte("/*"))
				end = min(end+2, len(text))
			default:
				plain = plain && !bytes.HasPrefix(rest, []byte(`\`))
				continue
			}
			plain = plain && !continuesLine(text[i:end]) && !inHeaderName(text[max(0, i-512):i])
			visit(i, end)
			i = end - 1
		}
	}
	return plain
}

func continuesLine(comment []byte) bool {
	for line := range bytes.Lines(comment) {
		if bytes.HasSuffix(bytes.TrimSpace(line), []byte(`\`)) {
			return true
		}
	}
	return false
}

// inHeaderName reports whether text ends inside the brackets of an include.
func inHeaderName(text []byte) bool {
	line := text[bytes.LastIndexByte(text, '\n')+1:]
	return bytes.Contains(line, []byte("include")) && bytes.LastIndexByte(line, '<') > bytes.LastIndexByte(line, '>')
}

// Blank returns the text with its comments turned into spaces, so that offsets and lines stay.
func Blank(text []byte) []byte {
	blank := bytes.Clone(text)
	for l := newLexer(text); l.next(); {
		for i := l.Start; l.Kind == Comment && i < l.End; i++ {
			if blank[i] != '\n' {
				blank[i] = ' '
			}
		}
	}
	return blank
}

// GLSL ES allows no comment before its #version.
var versionES = Pattern(`version[ \t]+\d+[ \t]+es`)

// Code returns the text without comments, indentation and empty lines. Two
// files with the same Code give a compiler the same tokens and directives. If
// that is in any doubt, the text comes back as it is.
func Code(text []byte) []byte {
	stripped, done := make([]byte, 0, len(text)), 0
	plain := comments(text, func(start, end int) {
		stripped, done = append(append(stripped, text[done:start]...), ' '), end
	})
	if !plain || versionES().Match(text) {
		return text
	}
	stripped = append(stripped, text[done:]...)
	code := make([]byte, 0, len(stripped))
	continued := false
	for line := range bytes.Lines(stripped) {
		trimmed := bytes.Trim(line, " \t\n")
		continues := bytes.HasSuffix(trimmed, []byte(`\`))
		if continued || continues { // here even a space or an empty line counts
			code = append(code, line...)
		} else if len(trimmed) > 0 {
			code = append(append(code, trimmed...), '\n')
		}
		continued = continues
	}
	return code
}

// Line returns the number of the line that holds an offset.
func Line(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
