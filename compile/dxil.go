package compile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// container is DXIL as compilers write it. All numbers are 32 bits, little-endian.
//
//	"DXBC", a signature of 16 bytes, the version, the size, the number of parts, the offset of each
//	each part: a name of four letters, its size, its data
//
// Reads past the end give zeros, so a damaged container has no parts.
type container []byte

func (c container) word(offset int) int {
	if offset < 0 || offset > len(c)-4 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(c[offset:]))
}

func (c container) slice(offset, size int) container {
	if offset < 0 || size < 0 || offset > len(c) || size > len(c)-offset {
		return nil
	}
	return c[offset : offset+size]
}

// text reads a string that ends with a zero.
func (c container) text(offset int) string {
	text, _, _ := bytes.Cut(c.slice(offset, len(c)-offset), []byte{0})
	return string(text)
}

func (c container) part(name string) container {
	if !bytes.HasPrefix(c, []byte("DXBC")) || c.word(24) != len(c) {
		return nil
	}
	for i := range min(c.word(28), len(c)/4) {
		if at := c.word(32 + 4*i); string(c.slice(at, 4)) == name {
			return c.slice(at+8, c.word(at+4))
		}
	}
	return nil
}

// cannotMakeFormat marks the error of a compiler that was built or installed without what a format needs.
const cannotMakeFormat diag.Kind = "cannot make the format"

func finishDXIL(result *Result, job *Job, raw rawResult) error {
	code := container(raw.Output)
	if code.part("DXIL") == nil {
		return fmt.Errorf("cannot read the output of %s: it is not a DXIL container", job.Compiler)
	}
	if bytes.Equal(code.slice(4, 16), make([]byte, 16)) {
		return unsigned(job)
	}
	if raw.PDB != nil {
		const nameOffset = 4 // after 16 bits of flags and 16 of length
		name := path.Base(strings.ReplaceAll(code.part("ILDN").text(nameOffset), `\`, "/"))
		if path.Ext(name) != ".pdb" {
			return fmt.Errorf("%s made a PDB, but the DXIL does not name it", job.Compiler)
		}
		result.PDB = &PDB{name, raw.PDB}
	}
	result.Code = raw.Output
	// A hash of the source in place of one of the code also changes with every comment.
	result.DebugInfo = raw.PDB != nil || code.part("ILDB") != nil || code.part("ILDN") != nil || code.part("HASH").word(0) != 0
	return nil
}

func unsigned(job *Job) error {
	problem := diag.Errorf(diag.Place{File: job.Source}, "%s did not sign the DXIL, so Direct3D would refuse it", job.Compiler)
	if job.hasFlag("-Vd", "/Vd") {
		return problem.WithHint("remove the flag -Vd, which turns off validation and with it signing")
	}
	problem.Kind = cannotMakeFormat
	return problem.WithHint("use dxc 1.8.2502 or later, or put dxil.dll (libdxil.so on Linux) from the same release beside its dxcompiler library")
}

// dxilStages gives the stages of a library's functions, by their DXIL::ShaderKind.
var dxilStages = [...]spirv.Stage{
	0: spirv.Fragment, 1: spirv.Vertex, 2: spirv.Geometry, 3: spirv.TessellationControl, 4: spirv.TessellationEvaluation, 5: spirv.Compute,
	7: spirv.RayGeneration, 8: spirv.Intersection, 9: spirv.AnyHit, 10: spirv.ClosestHit, 11: spirv.Miss, 12: spirv.Callable, 13: spirv.Mesh, 14: spirv.Task,
}

// CheckLibrary makes sure that DXIL from a job of which [Job.IsLibrary] holds has the job's entry point.
// The compiler cannot, since it is not told of any.
func (j *Job) CheckLibrary(dxil []byte) error {
	// The part RDAT has a version, a count and the offsets of its tables. Each has a type, a size and data.
	const stringTable, functionTable = 1, 4
	data, tables := container(dxil).part("RDAT"), map[int]container{}
	for i := range min(data.word(4), len(data)/4) {
		at := data.word(8 + 4*i)
		tables[data.word(at)] = data.slice(at+8, data.word(at+4))
	}
	functions := tables[functionTable] // a count, the size of a row, and the rows
	for i := range min(functions.word(0), len(functions)/4) {
		const plainName, kind = 4, 16
		row := functions.slice(8+i*functions.word(4), functions.word(4))
		if row != nil && tables[stringTable].text(row.word(plainName)) == j.Entry && row.word(kind) < len(dxilStages) && dxilStages[row.word(kind)] != 0 {
			return j.checkStage(dxilStages[row.word(kind)])
		}
	}
	return j.missingEntry()
}
