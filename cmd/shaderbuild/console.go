package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

// console is standard error.
type console struct {
	io.Writer
	terminal, color bool
	root            string // paths come relative to it
}

func newConsole(root string) *console {
	c := &console{Writer: colorable.NewColorableStderr(), root: root}
	c.terminal = term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	c.color = c.terminal && os.Getenv("NO_COLOR") == ""
	return c
}

func (c *console) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

// startDir is the folder that the command was started in, before any -C. An editor opens paths from there.
var startDir string

// path gives a name that can be clicked.
func (c *console) path(name string) string {
	if c.root == "" || filepath.IsAbs(name) {
		return name
	}
	name = filepath.Join(c.root, name)
	if relative, err := filepath.Rel(startDir, name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

func (c *console) paint(severity diag.Severity) string {
	if !c.color {
		return string(severity)
	}
	code := map[diag.Severity]int{diag.Error: 31, diag.Warning: 35, diag.Note: 36}[severity]
	return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", code, severity)
}

func (c *console) diagnostics(list diag.List) {
	files := map[string][]string{}
	style := diag.Style{Path: c.path, Paint: c.paint, Lines: func(name string) []string {
		if _, read := files[name]; !read {
			data, _ := depgraph.NewSnapshot(cmp.Or(c.root, "."), nil).Read(name) // without it, no line is shown
			files[name] = strings.Split(string(source.Text(data)), "\n")
		}
		return files[name]
	}}
	for _, d := range list {
		c.printf("%s\n", style.Render(d))
	}
}

func size[T int | int64](bytes T) string { return humanize.IBytes(uint64(bytes)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// commandLine is for people to read and paste. It is never run.
func commandLine(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if quoted[i] = arg; arg == "" || strings.ContainsAny(arg, " \t\"'`$&|;<>()*?[]{}#~!") {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
