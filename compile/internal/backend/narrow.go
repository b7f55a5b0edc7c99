package backend

import (
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile/internal/inputs"
	"github.com/shaderbuild/shaderbuild/compile/internal/mend"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// MayNeedMacros reports whether glslang may have got a constructor of a narrow type wrong in what it gave.
// Only the preprocessed source can tell, for [Task.WithMacros].
func (t Task) MayNeedMacros(raw Raw, read *inputs.Reader) bool {
	if t.Compiler != Glslc || t.Language != GLSL || t.Preprocess || raw.Failed && !isInvalid(raw) {
		return false
	}
	for _, file := range read.Found() {
		if mend.MayLackArithmetic(file.Text) {
			return true
		}
	}
	return false
}

// WithMacros returns the task with the macros that put those constructors right, and whether it needs any.
func (t Task) WithMacros(raw Raw, preprocessed []byte) (Task, bool) {
	macros := mend.Constructors(preprocessed, isInvalid(raw))
	job := *t.Job
	job.Defines = slices.Clone(job.Defines)
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		job.Defines = append(job.Defines, Define{Name: name, Value: macros[name]})
	}
	t.Job = &job
	return t, len(macros) > 0
}

// isInvalid reports whether the code has a wrong conversion, or may have had one before the optimizer refused it.
func isInvalid(raw Raw) bool {
	if raw.Failed {
		return strings.Contains(raw.Log, "failed to optimize")
	}
	m, err := spirv.ParsePartly(raw.Output)
	return err == nil && mend.HasWrongConversion(m)
}
