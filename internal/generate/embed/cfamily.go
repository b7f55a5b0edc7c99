package embed

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/link/pack"
)

// noPosition is the position of an enum that was made from a wrong number. It makes any place in a table negative.
const noPosition = "-0x40000000"

// readerText is the pack reader.
func readerText() string { return withoutWarnings(pack.CHeader + "\n" + pack.CReflectionHeader) }

// storeText is what C and C++ share of finding code and reloading it.
func storeText() string {
	return withoutWarnings(runtimeText("store.c", "$reload\n", runtimeText("reload.c")))
}

// withoutWarnings turns off the warnings that C gets only because it is in another kind of file.
func withoutWarnings(text string) string { return runtimeText("quiet.c", "$text", text) }

// runtimeWithCounts fills the sizes of the catalog's lists into a file of the runtime.
func (c *catalog) runtimeWithCounts(name string, pairs ...string) string {
	return runtimeText(name,
		append(pairs, "$entries", strconv.Itoa(len(c.variants)), "$modules", strconv.Itoa(len(c.inputs)))...)
}

// pathInProject returns a generated file's path from the manifest, or "" if it may differ between checkouts.
func (c *catalog) pathInProject(file string) string {
	if c.config.Moved || filepath.IsAbs(file) {
		return ""
	}
	return filepath.ToSlash(filepath.Clean(file))
}

// cmakeGuard keeps a copy in the source tree out of a CMake target that generates the same
// file in its build tree, and so never updates this one. Shaderbuild.cmake defines the macro.
func (c *catalog) cmakeGuard(file string) string {
	file = c.pathInProject(file)
	if file == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(file))
	return fmt.Sprintf(
		"#ifdef SHADERBUILD_CMAKE_OWNS_%x\n#error \"target_shaders generates a file of this path in the build tree, "+
			"and never updates this copy. Delete it, or run shaderbuild clean.\"\n#endif\n",
		digest[:6],
	)
}

// fingerprint goes into the names that the linker sees, so that it never takes the
// shaders of another header for these. With a source file, no edit to a shader's code may
// change it, so there the project's place stands in for the code.
func (c *catalog) fingerprint(header ...[]byte) string {
	hash := sha256.New()
	for _, part := range header {
		hash.Write(part)
	}
	text := appendAll(nil, c.config.Owner, "\n", c.pathInProject(c.config.Path), "\n")
	for _, h := range c.handles {
		if h.isPipeline {
			continue
		}
		job := &c.variants[h.last].Job
		file := job.Source
		if filepath.IsAbs(file) {
			file = filepath.Base(file)
		}
		text = appendAll(text, file, "\n")
		for _, define := range job.Defines {
			text = appendAll(text, define.Name, "=", define.Value, "\n")
		}
	}
	for _, in := range c.inputs {
		if c.config.Source == "" {
			text = fmt.Appendf(text, "%x %d\n", in.Pack[:pack.HeaderSize], len(in.Pack)) // it has the checksum
		}
	}
	hash.Write(text)
	if c.config.Source == "" {
		return fmt.Sprintf("%x", hash.Sum(nil)[:6])
	}
	place := sha256.Sum256([]byte(c.config.Place))
	return fmt.Sprintf("%x_at%x", hash.Sum(nil)[:6], place[:4])
}

var placeInName = source.Pattern(`(_[0-9a-f]{12})_at[0-9a-f]{8}\b`)

// WithoutPlace returns generated code less the part of its names that says which folder it was generated in.
func WithoutPlace(code []byte) []byte { return placeInName().ReplaceAll(code, []byte("$1")) }

// appendPacks declares the packs, and the list of them that runtime/store.c.txt takes.
func (c *catalog) appendPacks(text []byte, declaration, prefix string) []byte {
	var rows []byte
	for i, in := range c.inputs {
		name := prefix + "pack" + strconv.Itoa(i)
		text = appendCBytes(text, declaration, name, in.Pack)
		rows = fmt.Appendf(rows, "\t{%s, &%s, %d, %d},\n", appendCString(nil, in.Name), name, len(in.Pack), c.firsts[i])
	}
	text = fmt.Appendf(text, "\n%s sbstore_module %smodules[] = {\n%s};\n", declaration, prefix, rows)
	text = appendCBytes(append(text, "\n#ifdef SHADERBUILD_HOT_RELOAD"...),
		declaration, prefix+"record", c.built.Encode())
	return fmt.Appendf(text,
		"%s uint32_t %sstage_list[] = {%s};\n#endif\n", declaration, prefix, appendNumbers(nil, c.stageList()))
}

// appendStages writes the stages of all combinations as the items of one list, and returns where those of each start.
func (c *catalog) appendStages(text []byte, entries string) (_ []byte, starts []int) {
	count := 0
	for _, made := range c.combinations {
		starts, count = append(starts, count), count+len(made.variants)
		text = append(text, '\t')
		for _, number := range made.variants {
			text = fmt.Appendf(text, "&%s[%d],", entries, number)
		}
		text = append(text, '\n')
	}
	return text, starts
}

// appendIncludes writes a line for each header, given with its brackets or quotes.
func appendIncludes(text []byte, headers []string) []byte {
	for _, header := range headers {
		text = appendAll(text, "#include ", header, "\n")
	}
	return text
}

// guardMacros sets aside, for the length of a text, any macro that is named like one of its
// identifiers. Those of X11, windows.h and the C library are too many to avoid by a list.
func guardMacros(identifiers []string) (before, after []byte) {
	before, after = []byte{'\n'}, []byte{'\n'}
	for _, name := range distinct.Items(identifiers) {
		if name != "defined" && !strings.HasSuffix(name, "_") {
			before = appendAll(before, `#pragma push_macro("`, name, "\")\n#undef ", name, "\n")
			after = appendAll(after, `#pragma pop_macro("`, name, "\")\n")
		}
	}
	return before, after
}
