package compile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// runExecutable is the general path. The compiler runs in a mirror; when it
// fails for want of a file that exists, the file is added and it runs again.
func runExecutable(ctx context.Context, job *Job, read *reader) (rawResult, error) {
	m, err := newMirror(job, read)
	if err != nil {
		return rawResult{}, err
	}
	defer os.RemoveAll(m.top)
	binary, list := filepath.Join(m.top, "out.spv"), filepath.Join(m.top, "out.d")
	args := append(job.Compiler.backend().outputArgs(binary, list), m.job().Args()...)
	if job.Compiler == Slangc { // its output belongs to the entry point before it
		args = append(args[2:], args[:2]...)
	}
	if err := checkBatchArgs(read.tool.Executable, args); err != nil {
		return rawResult{}, err
	}
	if _, err := m.fill(); err != nil {
		return rawResult{}, err
	}
	if job.Compiler == Glslc {
		if err := findEndlessInclude(job, read); err != nil {
			return rawResult{}, err
		}
	}
	for {
		var stdout, stderr firstBytes
		cmd := command(ctx, read.tool.Executable, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = m.root, &stdout, &stderr
		err := cmd.Run()
		raw := rawResult{Failed: err != nil, paths: m.replacer(), volatile: m.leaks}
		raw.Log = raw.paths.Replace(stderr.String())
		exit, exited := errors.AsType[*exec.ExitError](err)
		switch {
		case ctx.Err() != nil:
			return raw, context.Cause(ctx)
		case err == nil:
			opened, _ := os.ReadFile(list)
			m.forgetUnread(append(opened, stdout.String()...))
			if raw.Output, err = os.ReadFile(binary); err != nil {
				return raw, fmt.Errorf("it wrote no output: %s", strings.TrimSpace(raw.Log))
			}
			return raw, nil
		case !exited:
			return raw, err
		case !exit.Exited():
			return raw, fmt.Errorf("it crashed (%w)", exit)
		}
		m.wantNamedIn(raw.Log)
		if added, err := m.fill(); err != nil || !added {
			if strings.TrimSpace(raw.Log) == "" {
				raw.Log = exit.String() + " " + stdout.String()
			}
			return raw, err
		}
	}
}

func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	isolate(cmd)
	return cmd
}

// checkBatchArgs guards the one case in which Windows starts a shell unasked: a wrapper that is a batch file.
func checkBatchArgs(program string, args []string) error {
	if extension := strings.ToLower(filepath.Ext(program)); runtime.GOOS != "windows" || extension != ".bat" && extension != ".cmd" {
		return nil
	}
	if at := slices.IndexFunc(args, func(arg string) bool { return strings.ContainsAny(arg, `&|<>^%!"()`) }); at >= 0 {
		return fmt.Errorf("cmd.exe would interpret %q on its way to the batch file %s; name the compiler's .exe in the manifest", args[at], program)
	}
	return nil
}
