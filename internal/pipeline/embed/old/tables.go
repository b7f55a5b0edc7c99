package old

import (
	"cmp"
	"fmt"
	"strings"
)

// syntax is how a language spells the tables. Both take the same braces and positional fields.
type syntax struct {
	quote   func(string) string
	table   string // declares one, given its name, its element type and its items
	refer   string // refers to one, given its name and its length
	none    string // stands for an empty one
	entry   string // an entry point, given its fields in the order of appendEntries
	stage   string // converts a number
	binding string
	word    string
	text    string
}

// appendEntries returns the rows of the table of entry points. It appends the
// lists that they refer to, each distinct one once.
func (s *syntax) appendEntries(text []byte, modules []*Module, moduleNames []string) (_, rows []byte) {
	tables := map[string]string{}
	list := func(element string, count int, item func(i int) string) string {
		if count == 0 {
			return s.none
		}
		items := make([]string, count)
		for i := range items {
			items[i] = item(i)
		}
		body := strings.Join(items, ", ")
		if tables[element+body] == "" {
			name := fmt.Sprint("list", len(tables))
			tables[element+body] = fmt.Sprintf(s.refer, name, count)
			text = fmt.Appendf(text, s.table, name, element, body)
		}
		return tables[element+body]
	}
	for i, m := range modules {
		for _, e := range m.entries {
			var pushOffset, pushSize uint32
			if push := e.PushConstants; push != nil { // Vulkan wants multiples of 4
				pushOffset = push.Offset &^ 3
				pushSize = (push.Size+3)&^3 - pushOffset
			}
			rows = fmt.Appendf(rows, s.entry, s.quote(e.Entry.Name), fmt.Sprintf(s.stage, uint32(e.Stage)),
				list("Binding", len(e.Bindings), func(i int) string {
					b := &e.Bindings[i]
					return fmt.Sprintf(s.binding, b.Set, b.Binding, uint32(b.Type), b.Count, s.quote(cmp.Or(b.Name, b.TypeName)))
				}),
				pushOffset, pushSize,
				list("SpecConstant", len(e.SpecConstants), func(i int) string {
					c := &e.SpecConstants[i]
					return fmt.Sprintf("{%d, %d, %#x, %s}", c.ID, c.Size, c.Default, s.quote(c.Name))
				}),
				list("VertexInput", len(e.VertexInputs), func(i int) string {
					v := &e.VertexInputs[i]
					return fmt.Sprintf("{%d, %d, %s}", v.Location, v.Format, s.quote(v.Name))
				}),
				e.WorkgroupSize[0], e.WorkgroupSize[1], e.WorkgroupSize[2],
				list(s.word, len(e.Capabilities), func(i int) string { return fmt.Sprint(uint32(e.Capabilities[i])) }),
				list(s.text, len(e.Extensions), func(i int) string { return s.quote(e.Extensions[i]) }),
				moduleNames[i], e.firstStep, e.steps, e.excerpt.Words, e.excerpt.Generator, uint32(e.excerpt.Addressing), e.excerpt.AddressingAt)
		}
	}
	return text, rows
}

func numbers(values []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ", ")
}
