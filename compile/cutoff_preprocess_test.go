package compile_test

import (
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

func TestPreprocessGivesUpWhereTextHidesSomething(t *testing.T) {
	files := map[string]string{
		"plain.hlsl":  "#pragma once\nfloat4 main() : SV_Target { return 1; }",
		"pragma.hlsl": "#pragma pack_matrix(row_major)\nfloat4 main() : SV_Target { return 1; }",
		"stage.frag":  "#version 450\n#ifdef GL_FRAGMENT_SHADER\nconst int x = 1;\n#endif\nvoid main() {}",
	}
	for c, blind := range map[compile.Compiler]compile.Job{compile.Glslc: {Source: "stage.frag", Language: compile.GLSL}, compile.Slangc: {Source: "pragma.hlsl"}} {
		t.Run(string(c), func(t *testing.T) {
			testkit.Need(t, string(c))
			p := newProject(t, c, files)
			p.needWorker()
			text, _, ok := p.workers.Preprocess(t.Context(), p.tool, p.complete(compile.Job{Source: "plain.hlsl"}), depgraph.NewSnapshot(p.dir, nil))
			equal(t, "preprocessing a plain file", ok, true)
			testkit.Contains(t, string(text), "SV_Target")
			_, _, ok = p.workers.Preprocess(t.Context(), p.tool, p.complete(blind), depgraph.NewSnapshot(p.dir, nil))
			equal(t, "preprocessing "+blind.Source, ok, false)
		})
	}
}
