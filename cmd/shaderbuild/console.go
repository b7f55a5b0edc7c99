package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/shaderbuild/shaderbuild/diag"
)

// console is standard error.
type console struct {
	io.Writer
	terminal, color bool
	root, dir       string // paths come relative to root, and are shown relative to dir
}

func newConsole(root string) *console {
	c := &console{Writer: colorable.NewColorableStderr(), root: root}
	c.dir, _ = workingDir() // without it, paths are shown whole
	c.terminal = term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	c.color = c.terminal && os.Getenv("NO_COLOR") == ""
	return c
}

func (c *console) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

// path gives a name that can be clicked from the working folder.
func (c *console) path(name string) string {
	if c.root == "" || filepath.IsAbs(name) {
		return name
	}
	name = filepath.Join(c.root, name)
	if relative, err := filepath.Rel(c.dir, name); err == nil {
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
	for _, d := range list {
		c.printf("%s\n", d.Render(c.path, c.paint))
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
