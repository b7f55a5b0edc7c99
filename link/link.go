// Package link merges SPIR-V modules into one with many entry points, and
// takes single entry points out again.
//
// Each entry point means exactly what it meant alone, or the link is refused
// with an [Error]. The package does no I/O, and its output depends only on its
// inputs and their order.
//
// [Prepare] does all the work that needs just one module, so it can run in
// parallel and its [Unit] can be kept for the next [Link].
package link

import (
	"fmt"
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// Input is one module given to [Link].
type Input struct {
	Name    string // for messages
	Unit    *Unit
	Entries []Choice // nil takes every entry point under its own name
}

// Choice picks an entry point of an input, and names it in the output.
type Choice struct {
	Index int // in [Unit.EntryPoints]
	Name  string
}

// Options are the settings of a [Link].
type Options struct {
	// Target is the Vulkan version that will run the output. Without one, it is
	// the oldest that runs every input, and no input is raised to SPIR-V 1.6.
	Target spirv.Target
	// Strip drops names and debug info.
	Strip bool
}

// Error is a refusal to link.
type Error struct {
	Inputs []int // the inputs at fault, as indexes into the list given to [Link]
	Cause  string
	Fix    string
}

func (e *Error) Error() string { return e.Cause + "; " + e.Fix }

// pick is an entry point on its way into the output.
type pick struct {
	input int
	index int
	name  string

	// Set by merging, with the ids of the output.
	body     function
	variable []spirv.ID // the interface
	modes    []uint32   // instructions, with their target left 0
	size     spirv.ID   // a WorkgroupSize built-in that can be specialized
	sizeIDs  [3]spirv.ID
	origin   origin
}

type linker struct {
	Options
	inputs  []Input
	picks   []pick // grouped by input
	version spirv.Version
	shifts  []uint32 // by input, what was added to the locations of its ray data
	output
}

// Link merges the inputs and returns the words of the result.
func Link(inputs []Input, options Options) ([]uint32, error) {
	l := linker{Options: options, inputs: slices.Clone(inputs)}
	for _, phase := range []func() error{
		l.chooseEntryPoints,
		l.checkModuleRules,
		l.chooseVersion,
		l.rewriteInputs,
		l.mergeInputs,
		l.settleWorkgroupSizes, // after merging, which shows whether the built-ins are all one
		l.writeEntryPoints,     // after merging, which shows the bodies that are shared
		l.checkLimits,
	} {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	return l.assemble(), nil
}

// Split returns entry point i as a stand-alone module with compact ids. It
// declares what the entry point's own input did if this package linked the
// unit; otherwise it leaves out what the entry point provably does not need.
func (u *Unit) Split(i int) ([]uint32, error) {
	name := u.entries[i].Name
	words, err := Link([]Input{{name, u, []Choice{{i, name}}}}, Options{})
	if known := u.entries[i].known; err == nil && known != nil && known.RayDataShift != 0 {
		return unshiftRayData(words, known.RayDataShift)
	}
	return words, err
}

func (l *linker) unit(p *pick) *Unit   { return l.inputs[p.input].Unit }
func (l *linker) entry(p *pick) *entry { return &l.unit(p).entries[p.index] }

// describe names an entry point in a message.
func (l *linker) describe(p *pick) string {
	return fmt.Sprintf("the %v entry point %q of %s", l.entry(p).Model, p.name, l.inputs[p.input].Name)
}

func refuse(inputs []int, fix, format string, args ...any) error {
	return &Error{inputs, fmt.Sprintf(format, args...), fix}
}

func (l *linker) chooseEntryPoints() error {
	type identity struct {
		name  string
		model spirv.ExecutionModel
	}
	taken := make(map[identity]int, len(l.inputs))
	l.picks = make([]pick, 0, len(l.inputs))
	for i, input := range l.inputs {
		choices := input.Entries
		if choices == nil {
			choices = input.Unit.Choices()
		}
		if len(choices) == 0 {
			return refuse([]int{i}, "leave it out; a library of exported functions must first be joined to its users with spirv-link",
				"%s has no entry point", input.Name)
		}
		for _, choice := range choices {
			if choice.Index < 0 || choice.Index >= len(input.Unit.entries) {
				return refuse([]int{i}, "choose one that it has", "%s has no entry point number %d", input.Name, choice.Index)
			}
			if slices.Contains([]byte(choice.Name), 0) {
				return refuse([]int{i}, "rename it", "the name %q for an entry point of %s holds a NUL", choice.Name, input.Name)
			}
			id := identity{choice.Name, input.Unit.entries[choice.Index].Model}
			if first, clash := taken[id]; clash {
				return refuse([]int{first, i}, "rename one of them",
					"both %s and %s have a %v entry point %q", l.inputs[first].Name, input.Name, id.model, id.name)
			}
			taken[id] = i
			l.picks = append(l.picks, pick{input: i, index: choice.Index, name: choice.Name})
		}
	}
	if len(l.picks) == 0 {
		return refuse(nil, "give at least one module", "there is nothing to link")
	}
	return nil
}

// rewriteInputs replaces the rare inputs that cannot be merged as they are.
func (l *linker) rewriteInputs() error {
	l.shifts = l.rayDataShifts()
	type task struct {
		unit  *Unit
		shift uint32
	}
	done := map[task]*Unit{}
	for i := range l.inputs {
		input := &l.inputs[i]
		t := task{input.Unit, l.shifts[i]}
		if !l.Strip && t.shift == 0 && t.unit.module.Version() == l.version {
			continue
		}
		if done[t] == nil {
			steps := raiseSteps(t.unit.module.Version(), l.version)
			if t.shift != 0 {
				steps = append(steps, shiftRayData(t.shift))
			}
			if l.Strip {
				steps = append(steps, (*spirv.Module).StripNames, (*spirv.Module).StripDebugInfo)
			}
			var err error
			if done[t], err = t.unit.rewritten(steps); err != nil {
				return refuse([]int{i}, "compile the inputs for one target, or put this one in a module of its own",
					"cannot fit %s (SPIR-V %v) into a module of SPIR-V %v: %v", input.Name, t.unit.module.Version(), l.version, err)
			}
		}
		input.Unit = done[t]
	}
	return nil
}
