package compile_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

func TestDownloadedCompilerLoadsItsOwnLibraries(t *testing.T) {
	for _, c := range []compile.Compiler{compile.Glslc, compile.DXC} {
		t.Run(string(c), func(t *testing.T) {
			testkit.Need(t, string(c))
			installed, err := compile.Find(c, "")
			testkit.Must(t, err)
			sdk := t.TempDir()
			testkit.Write(t, sdk, map[string]string{"libdxcompiler.so": "another", "libshaderc.so.1": "another"})
			t.Setenv("LD_LIBRARY_PATH", sdk)
			tool, err := compile.Downloaded(c, installed.Executable, "linux-"+runtime.GOARCH)
			testkit.Must(t, err)
			if !slices.Equal(tool.Files, installed.Files) || tool.Library != installed.Library {
				t.Errorf("it is %q, with the library %q", tool.Files, tool.Library)
			}
			testkit.Must(t, tool.Try(t.Context(), compile.SPIRV))
		})
	}
}
