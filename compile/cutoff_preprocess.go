package compile

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

var (
	// shaderc preprocesses every file as a vertex shader for no SPIR-V version, so these macros differ from a compile's.
	stageMacro = source.Pattern(`GL_[A-Z_]+_SHADER|GL_ARB_bindless_texture`)
	// Slang's preprocessor acts on these and prints nothing for them.
	consumedDirective = source.Pattern(`#[ \t]*(pragma|lang|version|extension)\w*[ \t]*\w*`)
)

// Preprocess returns the text that the job's compiler would parse, and where it looked for it.
// It gives up where equal text would not prove an equal result.
func (r *Runner) Preprocess(ctx context.Context, tool *Tool, job *Job, files Files) (text []byte, probes []Probe, ok bool) {
	raw, read, err := r.preprocess(ctx, tool, job, files)
	if err != nil || raw.Failed || strings.TrimSpace(raw.Log) != "" {
		return nil, nil, false
	}
	if refuse := job.Compiler.backend().refuse; refuse != nil && refuse(job, read) != nil {
		return nil, nil, false
	}
	blind := func(text []byte) bool {
		return job.Compiler == Glslc && stageMacro().Match(text) || job.Compiler == Slangc &&
			slices.ContainsFunc(consumedDirective().FindAll(text, -1), func(line []byte) bool { return !bytes.HasSuffix(line, []byte("once")) })
	}
	for _, text := range read.texts() {
		if blind(text) {
			return nil, nil, false
		}
	}
	return raw.Output, read.probes(), !slices.ContainsFunc(job.Defines, func(d Define) bool { return blind([]byte(d.Value)) })
}
