package link

import "fmt"

// Kind says why a link was refused.
type Kind uint8

// The kinds of refusal.
const (
	// BadInput is an input, a choice or a batch that no link could take.
	BadInput Kind = iota + 1
	// NameClash is two entry points with one name and stage.
	NameClash
	// Incompatible is inputs that are valid alone, but not in one module.
	Incompatible
	// NeedsTarget is inputs that would link with a newer [Options.Target].
	NeedsTarget
	// CannotRaise is an input that cannot be rewritten for the SPIR-V version of the others.
	CannotRaise
	// TooLarge is a module past one of SPIR-V's limits.
	TooLarge
)

// Error is a refusal to link.
type Error struct {
	Kind Kind
	// Inputs are the inputs at fault, as indexes into the list given to [Link] or
	// [NewBatch]. Those of [Join] count on from one batch to the next.
	Inputs []int
	Cause  string
	Fix    string
}

func (e *Error) Error() string { return e.Cause + "; " + e.Fix }

const apart = "put them in separate modules"

func refuse(kind Kind, inputs []int, fix, format string, args ...any) error {
	return &Error{kind, inputs, fmt.Sprintf(format, args...), fix}
}
