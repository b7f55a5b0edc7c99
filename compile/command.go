package compile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/shaderbuild/shaderbuild/compile/internal/inputs"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/atomicfile"
	"github.com/shaderbuild/shaderbuild/internal/base/process"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
)

// Launcher runs a command, here or on another machine. An error means that it has no outcome.
type Launcher func(ctx context.Context, cmd *Command) (*Outcome, error)

// Command is one run of a compiler's executable, with all that it needs. Its paths are clean
// and relative, and have forward slashes. It runs the same under any top folder.
type Command struct {
	Tool    *Tool
	Args    []string // without the program
	Dir     string   // the working folder, from the top
	Inputs  []Input  // sorted by path
	Folders []string // those that must exist, from the top; Dir is one
	// Outputs start at Dir. One that ends in a slash is a folder, and stands for the files in it.
	Outputs []string
	// Leaky means that the compiler may read other files of this machine, so the command cannot run on another.
	Leaky bool
}

// Input is a file or a symbolic link.
type Input = inputs.Input

// Outcome is what a command did.
type Outcome struct {
	ExitCode       int
	Crash          string // how it ended, if not by exiting
	Stdout, Stderr []byte
	Outputs        map[string][]byte // those that it wrote, by their path from Dir
	Others         []string          // the names of further files that it wrote, if the launcher can tell
}

// launchHere runs a command in a temporary folder.
func launchHere(ctx context.Context, c *Command) (*Outcome, error) {
	if err := process.CheckBatchArgs(c.Tool.Executable, c.Args); err != nil {
		return nil, err
	}
	if c.Tool.Compiler == Glslc {
		var err error
		if c, err = c.inCodePage(process.SystemCodePage()); err != nil {
			return nil, err
		}
	}
	top, err := atomicfile.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(top)
	if err := c.writeInputs(top); err != nil {
		return nil, err
	}
	before := filesUnder(top)
	stdout := process.FirstBytes{Limit: depgraph.MaxSourceBytes}
	stderr := process.FirstBytes{Limit: process.MaxLogBytes}
	cmd := c.Tool.command(ctx, c.Args...)
	cmd.Dir = filepath.Join(top, c.Dir)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return nil, err
	}
	outcome := &Outcome{
		ExitCode: cmd.ProcessState.ExitCode(),
		Stdout:   stdout.Bytes(),
		Stderr:   stderr.Bytes(),
		Outputs:  c.readOutputs(cmd.Dir),
	}
	for name := range filesUnder(top) {
		if _, expected := outcome.Outputs[rootpath.From(cmd.Dir, name)]; !expected && !before[name] {
			outcome.Others = append(outcome.Others, filepath.Base(name))
		}
	}
	if process.Crashed(cmd.ProcessState) || c.Tool.IsWrapper() && process.IsSignalStatus(outcome.ExitCode) {
		outcome.Crash = cmd.ProcessState.String()
	}
	return outcome, nil
}

func filesUnder(top string) map[string]bool {
	files := map[string]bool{}
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error { // we have just made it
		if err == nil && !entry.IsDir() {
			files[name] = true
		}
		return err
	})
	return files
}

func (c *Command) writeInputs(top string) error {
	for _, folder := range c.Folders {
		if err := os.MkdirAll(filepath.Join(top, folder), 0o777); err != nil {
			return err
		}
	}
	for _, input := range c.Inputs {
		var err error
		if at := filepath.Join(top, input.Path); input.Link != "" {
			err = os.Symlink(input.Link, at)
		} else {
			err = os.WriteFile(at, input.Data, 0o666)
		}
		// Where letter case is ignored, two inputs can be one.
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}

func (c *Command) readOutputs(dir string) map[string][]byte {
	outputs := map[string][]byte{}
	for _, output := range c.Outputs {
		names := []string{output}
		if strings.HasSuffix(output, "/") {
			entries, _ := os.ReadDir(filepath.Join(dir, output)) // as good as empty
			for _, entry := range entries {
				names = append(names, output+entry.Name())
			}
		}
		for _, name := range names {
			if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
				outputs[name] = data
			}
		}
	}
	return outputs
}

func (t *Tool) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Executable, args...)
	cmd.Env = t.environ()
	cmd.WaitDelay = time.Second
	process.Isolate(cmd)
	return cmd
}
