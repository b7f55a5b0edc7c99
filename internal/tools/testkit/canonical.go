package testkit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Listing is a module as spirv-dis prints it. Comparisons made from it share no
// code with packages spirv and link, not even the knowledge of which words are ids.
type Listing struct {
	entries     map[string][]string // by model and name, the tokens
	declares    []string            // capabilities, extensions, memory model and source language
	lines       [][]string
	definitions map[string][2]int // by id, the lines of its declaration or whole function
	notes       map[string][][]string
	sizeBuiltIn string
}

var token = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|\n|[^\s"]+`)

// List disassembles a module.
func List(t T, words []uint32) *Listing {
	t.Helper()
	l := &Listing{entries: map[string][]string{}, definitions: map[string][2]int{}, notes: map[string][][]string{}}
	var line []string
	function := ""
	for _, word := range token.FindAllString(Disassemble(t, words), -1) {
		if word != "\n" {
			line = append(line, word)
			continue
		}
		if len(line) == 0 {
			continue
		}
		at := len(l.lines)
		l.lines = append(l.lines, line)
		switch op := line[0]; {
		case op == "OpCapability", op == "OpExtension", op == "OpMemoryModel":
			l.declares = append(l.declares, strings.Join(line, " "))
		case op == "OpSource":
			l.declares = append(l.declares, strings.Join(line[:3], " "))
		case op == "OpEntryPoint":
			l.entries[line[1]+" "+strings.Trim(line[3], `"`)] = line
		case op == "OpDecorate" && line[len(line)-1] == "WorkgroupSize":
			l.sizeBuiltIn = line[1]
		case strings.Contains(op, "Decorate"), strings.HasSuffix(op, "Name"), strings.HasPrefix(op, "OpExecutionMode"):
			l.notes[line[1]] = append(l.notes[line[1]], line)
		case function != "":
			if l.definitions[function] = [2]int{l.definitions[function][0], at + 1}; op == "OpFunctionEnd" {
				function = ""
			}
		case op[0] == '%':
			if l.definitions[op] = [2]int{at, at + 1}; line[2] == "OpFunction" {
				function = op
			}
		}
		line = nil
	}
	slices.Sort(l.declares)
	l.declares = slices.Compact(l.declares)
	return l
}

// Declares lists the capabilities, extensions, memory model and source languages.
func (l *Listing) Declares() string { return strings.Join(l.declares, "\n") }

// Canonical prints all that an entry point reaches, with ids numbered in the
// order of a walk from it. Two entry points that are equal apart from their ids
// and their name print the same. A WorkgroupSize built-in prints as the size it gives.
func (l *Listing) Canonical(t T, model, name string) string {
	t.Helper()
	entry := l.entries[model+" "+name]
	if entry == nil {
		t.Fatalf("no %s entry point %q", model, name)
	}
	var out strings.Builder
	numbers := map[string]int{}
	var queue []string
	write := func(line []string) {
		for _, word := range line {
			if word[0] == '%' {
				if numbers[word] == 0 {
					numbers[word] = len(numbers) + 1
					queue = append(queue, word)
				}
				word = fmt.Sprint("%", numbers[word])
			}
			out.WriteString(word + " ")
		}
		out.WriteString("\n")
	}
	write(slices.Concat(entry[:3], entry[4:]))
	if model == "GLCompute" || strings.HasPrefix(model, "Mesh") || strings.HasPrefix(model, "Task") {
		write(l.workgroupSize(entry[2]))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		span := l.definitions[id]
		for _, line := range l.lines[span[0]:span[1]] {
			write(line)
		}
		for _, note := range l.notes[id] {
			// Types that exist once in a module and plain constants can have only one input's name.
			shared := note[0] == "OpName" && span[1] > 0 && sharedByAll.MatchString(l.lines[span[0]][2])
			if !shared && !isSizeMode(note) {
				write(note)
			}
		}
	}
	return out.String()
}

var sharedByAll = regexp.MustCompile(`^Op(Constant.*|Type(Void|Bool|Int|Float|Vector|Matrix|Image|Sampler|SampledImage|Function|Acceleration.*|RayQuery.*))$`)

func isSizeMode(line []string) bool {
	return strings.HasPrefix(line[0], "OpExecutionMode") && (line[2] == "LocalSize" || line[2] == "LocalSizeId")
}

func (l *Listing) workgroupSize(function string) []string {
	var size []string
	if at := slices.IndexFunc(l.notes[function], isSizeMode); at >= 0 {
		size = l.notes[function][at][3:]
	}
	if l.sizeBuiltIn != "" {
		size = l.lines[l.definitions[l.sizeBuiltIn][0]][4:]
	}
	out := []string{"size"}
	for _, part := range size {
		if span, isID := l.definitions[part]; isID && l.lines[span[0]][2] == "OpConstant" {
			part = l.lines[span[0]][4]
		}
		out = append(out, part)
	}
	return out
}

// Same fails the test at the first line in which two texts differ.
func Same(t T, what, got, want string) {
	t.Helper()
	a, b := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			t.Fatalf("%s differs at line %d:\n got: %s\nwant: %s", what, i+1, a[i], b[i])
		}
	}
}
