package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-colorable"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/internal/generate/describe"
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

// diagnosticsForm is what --diagnostics has chosen.
var diagnosticsForm = diag.GCC

func registerDiagnosticsForm(root *cobra.Command) {
	const usage = "print errors in the `FORM` that gcc, msvc or github has"
	root.PersistentFlags().String("diagnostics", "", usage)
	_ = root.RegisterFlagCompletionFunc("diagnostics", completeFrom(diag.Forms)) // the flag exists
}

func chooseDiagnosticsForm(cmd *cobra.Command) error {
	named, _ := cmd.Flags().GetString("diagnostics") // every command has it
	form := diag.Form(cmp.Or(named, os.Getenv("SHADERBUILD_DIAGNOSTICS"), string(diag.GCC)))
	if !slices.Contains(diag.Forms, form) {
		return usagef("--diagnostics and SHADERBUILD_DIAGNOSTICS take gcc, msvc or github, not %q", form)
	}
	diagnosticsForm = form
	return nil
}

func completeFrom[T ~string](values []T) cobra.CompletionFunc {
	return cobra.FixedCompletions(texts(values), cobra.ShellCompDirectiveNoFileComp)
}

func texts[T ~string](values []T) (list []string) {
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}

// absolutePath starts a path of the command line at the working folder.
func absolutePath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	dir, _ := workingDir() // without it, the name stays relative
	return filepath.Join(dir, name)
}

// path gives a name that can be clicked.
func (c *console) path(name string) string {
	if c.root == "" || filepath.IsAbs(name) {
		return name
	}
	return rootpath.From(startDir, filepath.Join(c.root, name))
}

// pathForForm gives the name that the reader of the diagnostics needs. Visual Studio starts a relative one at its
// project, and GitHub at the top of the repository.
func (c *console) pathForForm(name string) string {
	if diagnosticsForm == diag.GCC {
		return c.path(name)
	}
	if !filepath.IsAbs(name) {
		name = absolutePath(filepath.Join(c.root, name))
	}
	if diagnosticsForm == diag.MSVC {
		return filepath.Clean(name)
	}
	return rootpath.From(cmp.Or(disk.Repository(filepath.Dir(name)), startDir), name)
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
	style := diag.Style{Form: diagnosticsForm, Path: c.pathForForm, Paint: c.paint, Lines: func(name string) []string {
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
		switch {
		case runtime.GOOS == "windows" && (arg == "" || strings.ContainsAny(arg, " \t\"'&|;<>(){}^")):
			quoted[i] = `"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`
		case runtime.GOOS != "windows" && (arg == "" || strings.ContainsAny(arg, " \t\"'`$&|;<>()*?[]{}#~!\\")):
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		default:
			quoted[i] = arg
		}
	}
	return strings.Join(quoted, " ")
}

// table is standard output, with the columns between tabs lined up.
type table struct {
	*tabwriter.Writer
	buffer *bufio.Writer // a tabwriter writes each cell by itself
}

func newTable() table {
	buffer := bufio.NewWriter(os.Stdout)
	return table{tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0), buffer}
}

// Flush prints the table.
func (t table) Flush() error { return cmp.Or(t.Writer.Flush(), t.buffer.Flush()) }

// indentedJSON encodes plain data, for programs and for people.
func indentedJSON(value any) []byte {
	var text bytes.Buffer
	_ = json.Indent(&text, describe.Compact(value), "", "  ") // it is valid
	return append(text.Bytes(), '\n')
}
