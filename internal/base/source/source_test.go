package source

import (
	"bytes"
	"testing"
)

func TestCode(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"int a;\n", "// top\n\n  int a; /* it's\nfine */\n", true},
		{"a/**/b\n", "a b\n", true},
		{"#define F(x) \\\n  x\n", "// c\n#define F(x) \\\n  x\n", true},
		{"a/**/b\n", "ab\n", false},
		{"#define F(x) x\n", "#define F/**/(x) x\n", false},
		{"#define A 1 /*\n*/ + 2\n", "#define A 1\n+ 2\n", false},
		{"#define A \\\n\nint b;\n", "#define A \\\nint b;\n", false},
		{"a\\\n b\n", "a\\\nb\n", false},
		{`s("//a");`, `s("//b");`, false},
		{`s("\"//a");`, `s("\"//b");`, false},
		{`c = '"'; s("//a");`, `c = '"'; s("//b");`, false},
		{"R\"(\" //a\n)\" \"", "R\"(\" //b\n)\" \"", false},
		{"#include <a//b.h>\n", "#include <a//c.h>\n", false},
		{"// c\nint a;\n", "// c \\\nint a;\n", false},
		{"// c\rint a;\n", "// c\rint b;\n", false},
		{"int a;", "int a; /* open", false},
		{"/* a */", "/* a /* b */", false}, // dxc warns
		{"#version 310 es\n", "// c\n#version 310 es\n", false},
	} {
		if same := bytes.Equal(Code([]byte(c.a)), Code([]byte(c.b))); same != c.same {
			t.Errorf("%q and %q: same code is %v, want %v", c.a, c.b, same, c.same)
		}
	}
}

func TestText(t *testing.T) {
	for _, saved := range []string{"é\n", "\xef\xbb\xbfé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got := string(Text([]byte(saved))); got != "é\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}

func FuzzComments(f *testing.F) {
	f.Add([]byte("a /* b */ \"c//\" // d\n#include <e>\n"))
	f.Add([]byte("/*/"))
	f.Fuzz(func(t *testing.T, text []byte) {
		blank := Blank(text)
		if len(blank) != len(text) || bytes.Count(blank, []byte("\n")) != bytes.Count(text, []byte("\n")) {
			t.Errorf("blanking moved something: %q", blank)
		}
		if code := Code(text); len(code) > len(text)+1 {
			t.Errorf("the code is longer than the text: %q", code)
		}
	})
}
