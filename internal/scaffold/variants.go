package scaffold

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/manifest"
)

func definesKey(defines []compile.Define) string {
	var key []byte
	for _, d := range defines {
		key = append(append(append(append(key, d.Name...), '='), d.Value...), 0)
	}
	return string(key)
}

// variantLines describes distinct sets of macros exactly. A macro whose values go with
// every combination of the others is permuted, and what remains is listed as rows.
// One with a single value is a plain define, unless it must be part of the variant's name.
func variantLines(variants [][]compile.Define, namesAll bool) (lines []string) {
	var fixed []compile.Define
	var permuted []string
	for _, macro := range slices.Clone(variants[0]) {
		values, rest, ok := factorOut(variants, macro.Name)
		switch {
		case !ok:
			continue
		case len(values) == 1 && !namesAll:
			fixed = append(fixed, macro)
		default:
			permuted = append(permuted, macro.Name+" = "+list(values, macroValue))
		}
		variants = rest
	}
	if fixed != nil {
		lines = append(lines, "defines = "+inline(fixed))
	}
	if permuted != nil {
		lines = append(lines, "permute = { "+strings.Join(permuted, ", ")+" }")
	}
	if len(variants) > 1 {
		lines = append(lines, rowLines(variants)...)
	}
	return lines
}

// factorOut reports whether variants are the values of a macro times some other variants, and returns both.
func factorOut(variants [][]compile.Define, macro string) (values []string, rest [][]compile.Define, ok bool) {
	labels, seen := map[string]string{}, distinct.Set[string]{}
	for _, defines := range variants {
		at := slices.IndexFunc(defines, func(d compile.Define) bool { return d.Name == macro })
		if at < 0 {
			return nil, nil, false
		}
		value := defines[at].Value
		label := manifest.Value{Text: value}.Label()
		if other, taken := labels[label]; !taken {
			labels[label], values = value, append(values, value)
		} else if other != value { // they would have one name
			return nil, nil, false
		}
		others := slices.Concat(defines[:at], defines[at+1:])
		if seen.Add(definesKey(others)) {
			rest = append(rest, others)
		}
	}
	return values, rest, len(values)*len(rest) == len(variants)
}

func rowLines(variants [][]compile.Define) (lines []string) {
	slices.SortFunc(variants, func(a, b []compile.Define) int { return strings.Compare(definesKey(a), definesKey(b)) })
	rows := map[string][]compile.Define{}
	for _, defines := range variants {
		var words []string
		for _, d := range defines {
			label := manifest.Value{Text: d.Value}.Label()
			if !strings.HasPrefix(label, d.Name+"_") { // MODE=MODE_FAST says it once
				words = append(words, d.Name)
			}
			words = append(words, label)
		}
		name := strings.Join(words, "_")
		for n := 2; rows[name] != nil; n++ {
			name = fmt.Sprint(strings.Join(words, "_"), "_", n)
		}
		rows[name] = defines
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		key := name
		if name == "" {
			key = `""`
		}
		lines = append(lines, "variants."+key+" = "+inline(rows[name]))
	}
	return lines
}
