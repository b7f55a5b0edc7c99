package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/download"
	"github.com/shaderbuild/shaderbuild/manifest"
)

func pinCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "pin URL",
		Short: "Pin the compilers in an archive, or print the manifest's tables for them",
		Long: "Download a zip or tar archive, and print a [tool.NAME.download.OS-ARCH] table " +
			"for each compiler in it, and for spirv-cross.\n" +
			"Nothing in the archive is run. It is kept, so the first build need not download it again.",
		Example: "  shaderbuild pin --write https://example.com/dxc.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, err := findRoot()
			if write && err != nil {
				return err
			}
			folder, err := downloadFolder()
			if err != nil {
				return err
			}
			names := texts(manifest.Tools)
			progress, finish := newConsole("").downloading("the archive")
			programs, err := download.Survey(cmd.Context(), folder, args[0], names, progress)
			if finish(); err != nil {
				return err
			}
			if len(programs) == 0 {
				sought := strings.Join(names, ", ")
				return diag.Errorf(diag.Place{}, "the archive holds none of the programs %s", sought).
					WithHint("give the address of a compiled release, not of its source code")
			}
			if _, had := download.WithoutCredentials(args[0]); had {
				note := diag.Diagnostic{
					Severity: diag.Note,
					Message:  "the user and password were left out of the table",
				}
				newConsole("").diagnostics(diag.List{note.WithHint(
					"on other machines, set %s to https://user:password@host", download.CredentialsVariable,
				)})
			}
			if write {
				return writePins(root, programs)
			}
			return printPins(programs)
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "put the tables in the manifest, in place of any for that system")
	return cmd
}

func printPins(programs []download.Program) error {
	for _, p := range programs { // the first line end lets it be appended to a file that lacks its last
		if _, err := fmt.Printf("\n%s", p.Table()); err != nil {
			return err
		}
	}
	return nil
}

func writePins(root string, programs []download.Program) error {
	path := filepath.Join(root, manifest.FileName)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, err = download.Pin(text, programs); err != nil {
		return err
	}
	if err := atomicfile.Write(path, text); err != nil {
		return err
	}
	for _, p := range programs {
		newConsole(root).printf("pinned %s for %s\n", p.Name, p.Platform)
	}
	return nil
}

// downloadFolder is where pinned compilers are kept.
func downloadFolder() (string, error) {
	disk, err := localCache()
	if err != nil {
		return "", err
	}
	return download.Folder(disk.Dir), nil
}

// downloading shows a download as a bar on a terminal, and elsewhere as one line.
// It shows nothing until progress is called.
func (c *console) downloading(what string) (progress download.Progress, finish func()) {
	var bar *progressbar.ProgressBar
	started := false
	progress = func(done, total int64) {
		if !started {
			started = true
			c.printf("downloading %s\n", what)
		}
		if !c.terminal || done == 0 {
			return
		}
		if bar == nil {
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(c), progressbar.OptionShowBytes(true),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(50*time.Millisecond),
				progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		_ = bar.Set64(done) // a bar that cannot be drawn stops nothing
	}
	return progress, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}
