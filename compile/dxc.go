package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/spirv"
)

var dxcBackend = backend{
	check:      checkDXC,
	args:       dxcArgs,
	outputArgs: func(binary, _ string) []string { return []string{"-Vi", "-Fo", binary} },
	needsExecutable: func(j *Job) bool { // response files and further outputs are the executable's work
		return slices.ContainsFunc(j.Flags, func(flag string) bool { return strings.HasPrefix(flag, "@") || strings.HasPrefix(flag, "-F") })
	},
	parseLog:  parseClangLog,
	finish:    finishDXC,
	load:      loadDXC,
	libraries: []string{"libdxcompiler.so", "libdxcompiler.dylib", "dxcompiler.dll"},
	related:   []string{"dxcompiler"},
	install:   map[string]string{"windows": dxcReleases, "linux": dxcReleases},
}

const dxcReleases = "unpack a release from https://github.com/microsoft/DirectXShaderCompiler/releases"

// defaultShaderModel has every stage, and leaves the payload qualifiers of 6.7 optional.
const defaultShaderModel = "6.6"

var dxcProfiles = map[spirv.Stage]string{
	spirv.Vertex: "vs", spirv.TessellationControl: "hs", spirv.TessellationEvaluation: "ds", spirv.Geometry: "gs",
	spirv.Fragment: "ps", spirv.Compute: "cs", spirv.Task: "as", spirv.Mesh: "ms",
}

func checkDXC(j *Job) *Unsupported {
	if j.Language != HLSL {
		return &Unsupported{"compiler", fmt.Sprintf("dxc compiles only HLSL, and this is %s", j.Language),
			fmt.Sprintf(`use compiler = %q, or language = "hlsl" if that is what the file holds`, j.Language.Compiler())}
	}
	return checkShaderModel(j)
}

func checkShaderModel(j *Job) *Unsupported {
	least := "6.0"
	if j.Stage.IsRayTracing() {
		least = "6.3"
	} else if j.Stage == spirv.Task || j.Stage == spirv.Mesh {
		least = "6.5"
	}
	if len(j.ShaderModel) == len(least) && j.ShaderModel < least {
		return &Unsupported{"shader_model", fmt.Sprintf("a %v shader needs shader model %s or later", j.Stage, least), "raise it, or remove it"}
	}
	return nil
}

func dxcArgs(j *Job) []string {
	// A library holds every entry point of the file. With no -E its jobs are all one, and compile once.
	profile := cmp.Or(dxcProfiles[j.Stage], "lib") + "_" + strings.ReplaceAll(cmp.Or(j.ShaderModel, defaultShaderModel), ".", "_")
	args := append(make([]string, 0, 32), "-spirv", "-fspv-target-env="+j.compilerTarget().String(), "-T", profile)
	args = when(!j.Stage.IsRayTracing(), args, "-E", j.Entry)
	args = j.shiftArgs(args)
	args = when(j.Layout != "", args, "-fvk-use-"+string(j.Layout)+"-layout")
	args = when(j.RowMajor, args, "-Zpr")
	args = when(j.flipsY(), args, "-fvk-invert-y")
	args = when(j.Optimize == OptimizeNone, args, "-O0")
	args = when(j.Optimize == OptimizeSpeed, args, "-O3")
	args = when(j.Optimize == OptimizeSize, args, "-Oconfig=-Os")
	args = when(j.Debug, args, "-Zi")
	args = when(j.WarningsAsErrors, args, "-WX")
	args = append(j.searchArgs(args), j.Flags...)
	if strings.HasPrefix(j.Source, "/") { // dxc also takes options that start with a slash
		args = append(args, "--")
	}
	return append(args, j.sourceArg())
}

// finishDXC mends debug info. dxc records its own spelling of the command line,
// which differs between the paths, and it reads source text from the disk behind our back.
func finishDXC(j *Job, m *spirv.Module, files *reader) (*spirv.Module, error) {
	if !m.HasDebugInfo() {
		return m, nil
	}
	replaced := false
	return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
		switch in.Op() {
		case spirv.OpModuleProcessed:
			if text, _ := in.Text(1); strings.HasPrefix(text, "dxc-cl-option:") {
				return
			}
		case spirv.OpString:
			if text, _ := in.Text(2); strings.HasPrefix(text, " -") && strings.Contains(text, " -spirv") && strings.Contains(text, " -T ") {
				in = spirv.NewInst(spirv.OpString, append([]uint32{in[1]}, spirv.StringWords(strings.Join(dxcArgs(j), " "))...)...)
			}
		case spirv.OpSource:
			name, _ := m.Def(in.Word(3)).Text(2)
			text, ok := files.readBefore(name)
			if replaced = ok && (j.Debug || len(in) > 4); replaced {
				writeSource(w, in[1:4], string(text))
				return
			}
		case spirv.OpSourceContinued:
			if replaced {
				return
			}
		}
		w.Copy(in)
	})
}

// writeSource writes an OpSource, cut between characters into as many instructions as it needs.
func writeSource(w *spirv.Writer, operands []uint32, text string) {
	const piece = 4 * (spirv.MaxInstructionWords - 8)
	text = strings.ReplaceAll(text, "\x00", " ")
	for op := spirv.OpSource; op == spirv.OpSource || text != ""; op, operands = spirv.OpSourceContinued, nil {
		end := min(len(text), piece)
		for end < len(text) && end > piece-3 && text[end]&0xC0 == 0x80 {
			end--
		}
		w.Emit(op, slices.Concat(operands, spirv.StringWords(text[:end]))...)
		text = text[end:]
	}
}
