package mend

import (
	"strings"
	"testing"
)

func FuzzConstructors(f *testing.F) {
	f.Add("const int N = 3, L[2] = int[2](4, 5); void f(const float x) { h = float16_t(L[N].length()); }")
	f.Add("#extension GL_EXT_shader_explicit_arithmetic_types_int8 : enable\nb = uint8_t(1.0); v = i16vec2(")
	f.Fuzz(func(t *testing.T, text string) {
		all := Constructors([]byte(text), true)
		for name, value := range Constructors([]byte(text), false) {
			if all[name] != value || !strings.HasPrefix(value, strings.TrimSuffix(name, "x)")) {
				t.Errorf("%s is %q, and among all %q", name, value, all[name])
			}
		}
	})
}
