package compile

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

var slangcBackend = backend{
	check: checkSlangc,
	args:  slangcArgs,
	// Its depfile can leave files out, so every file that it was shown counts as read.
	outputArgs: func(binary, _ string) []string { return []string{"-o", binary} },
	needsExecutable: func(j *Job) bool { // these open files behind the library's file system
		return slices.ContainsFunc(j.Flags, func(flag string) bool { return flag == "-r" || flag == "-load-core-module" || flag == "-file-system" })
	},
	blindSpot: func(text []byte) bool {
		return slices.ContainsFunc(consumedDirective().FindAll(text, -1), func(line []byte) bool { return !bytes.HasSuffix(line, []byte("once")) })
	},
	parseLog:  parseSlangLog,
	finish:    finishSlangc,
	load:      loadSlang,
	libraries: []string{"libslang-compiler.so", "libslang.so", "libslang-compiler.dylib", "libslang.dylib", "slang-compiler.dll", "slang.dll"},
	related:   []string{"slang-compiler", "slang-glsl", "libslang.", "slang.dll"},
	install:   map[string]string{"windows": slangReleases, "linux": slangReleases, "darwin": slangReleases},
}

const slangReleases = "unpack a release from https://github.com/shader-slang/slang/releases"

// Slang's preprocessor acts on these and prints nothing for them.
var consumedDirective = source.Pattern(`#[ \t]*(pragma|lang|version|extension)\w*[ \t]*\w*`)

func checkSlangc(j *Job) *Unsupported {
	switch {
	case j.Language == GLSL:
		return &Unsupported{"compiler", "GLSL goes only to glslc", `use compiler = "glslc"`}
	case j.Optimize == OptimizeSize:
		return &Unsupported{"optimize", "slangc cannot optimize for size", `use optimize = "speed" for this shader`}
	}
	return checkShaderModel(j)
}

func slangcArgs(j *Job) []string {
	profile := "spirv_" + j.Target.Version().String()
	if j.ShaderModel != "" {
		profile = "sm_" + j.ShaderModel + "+" + profile
	}
	args := append(make([]string, 0, 32), "-target", "spirv", "-profile", strings.ReplaceAll(profile, ".", "_"), "-fvk-use-entrypoint-name")
	args = j.shiftArgs(args)
	args = when(j.Layout != "", args, "-fvk-use-"+string(j.Layout)+"-layout")
	args = when(j.RowMajor, args, "-matrix-layout-row-major")
	args = when(!j.RowMajor, args, "-matrix-layout-column-major")
	args = when(j.flipsY(), args, "-fvk-invert-y")
	args = when(j.Optimize == OptimizeNone, args, "-O0")
	args = when(j.Optimize == OptimizeSpeed, args, "-O2")
	args = when(j.Debug, args, "-g2")
	args = when(j.WarningsAsErrors, args, "-warnings-as-errors", "all")
	args = append(j.searchArgs(args), j.Flags...)
	return append(args, "-lang", string(j.Language), j.sourceArg(), "-entry", j.Entry, "-stage", j.Stage.HLSL())
}

// finishSlangc mends the command line in debug info, which names the compiler's
// own folder, and has -whole-program when the output is not a file.
func finishSlangc(j *Job, m *spirv.Module, files *reader) (*spirv.Module, error) {
	if err := refuseShiftedBindings(j, files); err != nil {
		return nil, err
	}
	dir := filepath.Dir(files.tool.Executable)
	return replaceInStrings(m, strings.NewReplacer(`-I "`+dir+`" `, "", `-I "`+filepath.ToSlash(dir)+`" `, "", " -whole-program -stage ", " -stage "))
}

var (
	slangHeading = source.Pattern(`^(?:(.+)\((\d+)(?:, ?(\d+))?\): )?(fatal error|internal error|error|warning|note)(?:\[(E\d+)\]| (\d+))?: (.*)$`)
	slangPlace   = source.Pattern(`^ *--> (.+):(\d+):(\d+)$`)
	slangLabel   = source.Pattern(`^ *\| *[\^-]+ (.+)$`)
)

// parseSlangLog reads both of Slang's forms:
//
//	a.slang(3): error 30015: undefined identifier 'x'.
//
//	error[E30015]: undefined identifier
//	 --> a.slang:3:5
//	  |     ^ undefined identifier 'x'.
func parseSlangLog(log string) diag.List {
	var list diag.List
	code, labelled := "", true
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, "\r\n")
		if m := slangHeading().FindStringSubmatch(line); m != nil {
			if code, labelled = "", m[1] != ""; m[5]+m[6] != "" {
				code = " [E" + strings.TrimPrefix(m[5]+m[6], "E") + "]"
			}
			list = append(list, diag.Diagnostic{Place: place(m[1], m[2], m[3]), Severity: severity(m[4]), Message: m[7] + code})
		} else if m := slangPlace().FindStringSubmatch(line); m != nil && !labelled && list[len(list)-1].File == "" {
			list[len(list)-1].Place = place(m[1], m[2], m[3])
		} else if m := slangLabel().FindStringSubmatch(line); m != nil && !labelled {
			list[len(list)-1].Message, labelled = m[1]+code, true // the label says more than the heading
		}
	}
	// These only repeat that there was an error.
	return attachNotes(slices.DeleteFunc(list, func(d diag.Diagnostic) bool {
		return len(list) > 1 && (strings.HasPrefix(d.Message, "compilation ceased") || strings.Contains(d.Message, "failed because of a compilation error"))
	}))
}
