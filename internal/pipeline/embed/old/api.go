package old

import (
	"strings"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// handle is an entry point as a program names it: a value, or a function of its permuted macros.
type handle struct {
	*manifest.Family
	variants []int // by combination, with the last axis counting fastest: the index among all entries, or -1
	excludes bool
}

// handles groups the entries of modules by family.
func handles(modules []*Module) (list []*handle) {
	byFamily := map[*manifest.Family]*handle{}
	index := 0
	for _, m := range modules {
		for _, e := range m.entries {
			combination, count := 0, 1
			for i, axis := range e.Family.Axes {
				combination, count = combination*len(axis.Values)+e.Choice[i], count*len(axis.Values)
			}
			h := byFamily[e.Family]
			if h == nil {
				h = &handle{Family: e.Family, variants: make([]int, count)}
				for i := range h.variants {
					h.variants[i] = -1
				}
				byFamily[e.Family], list = h, append(list, h)
			}
			h.variants[combination] = index
			index++
		}
	}
	for _, h := range list {
		for _, variant := range h.variants {
			h.excludes = h.excludes || variant < 0
		}
	}
	return list
}

// isSwitch reports whether an axis is chosen with a bool.
func isSwitch(axis manifest.Axis) bool {
	return len(axis.Values) == 2 && axis.Values[0].IsBool && axis.Values[1].IsBool
}

// onAt returns the position of true among the values of a switch.
func onAt(axis manifest.Axis) int {
	if axis.Values[0].Text == "1" {
		return 0
	}
	return 1
}

// camel turns bloom_frag into BloomFrag and MAX_LIGHTS into MaxLights, and leaves PSMain.
func camel(name string) string {
	var text string
	for word := range strings.SplitSeq(name, "_") {
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		if word != "" {
			text = join(text, strings.ToUpper(word[:1])+word[1:])
		}
	}
	return text
}

// join keeps numbers apart, so that 1_10 and 11_0 differ.
func join(a, b string) string {
	if a != "" && b != "" && a[len(a)-1] <= '9' && b[0] <= '9' {
		return a + "_" + b
	}
	return a + b
}

// typeName is camel, made to start with a letter.
func typeName(name string) string {
	if name = camel(name); name == "" || name[0] <= '9' {
		return "X" + name
	}
	return name
}

func valueName(value manifest.Value) string {
	if name := camel(value.Label()); name != "" {
		return name
	}
	return "Empty"
}

func parameterName(macro string) string {
	name := typeName(macro)
	return strings.ToLower(name[:1]) + name[1:]
}

// scope hands out the identifiers of one generated file.
type scope struct {
	language string
	reserved map[string]bool
	owners   map[string]owner
	problems diag.List
}

type owner struct {
	what string
	key  manifest.Key
}

func newScope(language, reserved string) *scope {
	s := &scope{language: language, reserved: map[string]bool{}, owners: map[string]owner{}}
	for word := range strings.FieldsSeq(reserved) {
		s.reserved[word] = true
	}
	return s
}

// claim returns the identifier for a name inside parent, or at the top if parent is "".
func (s *scope) claim(parent, name, what string, key manifest.Key) string {
	if s.reserved[name] {
		name += "_"
	}
	if other, taken := s.owners[parent+"."+name]; taken {
		s.problems = append(s.problems, diag.Errorf(key.Place(), "%s and %s would both be %s in %s", what, other.what, name, s.language).
			WithHint("rename one of them (an entry point, with name), or embed fewer modules with modules").WithNote(other.key.Place(), "the other one is here"))
	}
	s.owners[parent+"."+name] = owner{what, key}
	return name
}
