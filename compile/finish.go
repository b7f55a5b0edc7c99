package compile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// finish checks and mends what a compiler made, and puts it in the result.
func finish(result *Result, job *Job, raw rawResult, read *reader) error {
	backend := job.Compiler.backend()
	if backend.refuse != nil {
		if err := backend.refuse(job, read); err != nil {
			return err
		}
	}
	if job.Format == DXIL {
		return finishDXIL(result, job, raw)
	}
	m, err := spirv.Parse(raw.Output)
	if errors.Is(err, spirv.ErrNewer) && (backend.mustMend == nil || !backend.mustMend(job)) {
		// What cannot be read cannot be mended. It may hold paths of the mirror, or text that dxc took from the disk.
		result.Code, result.DebugInfo, result.Volatile = raw.Output, true, job.Debug || job.hasFlag("-Zi", "-fspv-debug", "-g")
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the output of %s: %w", job.Compiler, err)
	}
	if err := checkTarget(job, m); err != nil {
		return err
	}
	if m, err = replaceStrings(m, unplace); err != nil {
		return err
	}
	if m, err = backend.mend(job, m, read); err != nil {
		return err
	}
	result.Code, result.DebugInfo = spirv.Bytes(m.Words()), m.HasDebugInfo()
	return nil
}

// replaceStrings edits the OpStrings of debug info.
func replaceStrings(m *spirv.Module, replace func(string) string) (*spirv.Module, error) {
	replaced := map[int][]uint32{}
	for offset, in := range m.Section(spirv.SectionSources) {
		if in.Op() != spirv.OpString {
			continue
		}
		old, _ := in.Text(2)
		if text := replace(old); text != old && len(text) <= maxTextBytes {
			replaced[offset] = withText([]uint32{in[1]}, text)
		}
	}
	if len(replaced) == 0 {
		return m, nil
	}
	return m.Rewrite(func(w *spirv.Writer, offset int, in spirv.Inst) {
		if operands, ok := replaced[offset]; ok {
			w.Emit(spirv.OpString, operands...)
		} else {
			w.Copy(in)
		}
	})
}

// maxTextBytes is how much text fits in one instruction.
const maxTextBytes = 4 * (spirv.MaxInstructionWords - 8)

func withText(operands []uint32, text string) []uint32 {
	return slices.Concat(operands, spirv.StringWords(text))
}

// cutText cuts a text, between characters, into at least one piece that each fit in an instruction.
func cutText(text string) (pieces []string) {
	text = strings.ReplaceAll(text, "\x00", " ")
	for pieces == nil || text != "" {
		end := min(len(text), maxTextBytes)
		for end < len(text) && end > maxTextBytes-3 && text[end]&0xC0 == 0x80 {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}

// writeSource writes an OpSource with a text from [cutText].
func writeSource(w *spirv.Writer, operands []uint32, pieces []string) {
	w.Emit(spirv.OpSource, withText(operands, pieces[0])...)
	for _, piece := range pieces[1:] {
		w.Emit(spirv.OpSourceContinued, withText(nil, piece)...)
	}
}
