package source

import (
	"bytes"
	"slices"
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
		{"#version 450\nint a;", "// c\n#version 450\n// d\nint  a;\n", true},
		{"#version 450\n", "#version 450 //--------------\n", false},
		{"#version 450\n", "#version /**/ 450\n", false},
		{"#include <a>\n#endif", " #include <a> // c\n#endif // d\n", true},
		{"#include <a>\n", "#include /**/ <a>\n", false},
		{"#warning a /* b */\n", "#warning a /* b\n*/\n", false},
		{"if (a) /**/;", "if (a) /*\n*/;", false},
		{"F(a\nb)", "F(a\n  b)", false},
		{"F(a\n\tb)", "F(a // c\n\n  b)", true},
		{"a =+ b;", "a = + b;", false},
		{"", "// c", false},
		{"a b", "a\fb", false},
		{"//a \\\n//b\nint a;\nint b;", "//a \\\n//b\nint a; // c\nint b;", true},
		{"//a \\ \nint a;\nint b;", "//a \\ \nint a; // c\nint b;", false},
		{"#error don't\nint a;", "#error don't\n// c\nint a;", true},
		{"#error don't /* a\n*/", "#error don't /* a\n*/ // c", false},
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
	f.Add([]byte("/**/#version 310 es //\nf(a,\n 'b' /*\n*/) // c \\\n//\n#define A \\\n 1"))
	f.Fuzz(func(t *testing.T, text []byte) {
		blank := Blank(text)
		if len(blank) != len(text) || bytes.Count(blank, []byte("\n")) != bytes.Count(text, []byte("\n")) {
			t.Errorf("blanking moved something: %q", blank)
		}
		if code := Code(text); len(code) > len(text)+1 {
			t.Errorf("the code is longer than the text: %q", code)
		}
		code, plain := Plain(text)
		if !plain {
			return
		}
		// Otherwise a text that is in doubt could pass for the code of another.
		if again, plain := Plain(code); !plain || !bytes.Equal(again, code) {
			t.Errorf("the code %q has the code %q", code, again)
		}
		same := func(a, b Token) bool { return bytes.Equal(a.Text, b.Text) && a.Kind == b.Kind && a.First == b.First }
		if !slices.EqualFunc(slices.Collect(Tokens(text)), slices.Collect(Tokens(code)), same) {
			t.Errorf("the code %q has other tokens", code)
		}
	})
}
