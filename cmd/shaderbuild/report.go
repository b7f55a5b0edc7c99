package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
)

// buildPrinter shows builds to people, and with --json to programs.
type buildPrinter struct {
	*console
	flags  *buildFlags
	bar    *progressbar.ProgressBar
	number int  // of the build under way
	broken bool // the one before it failed
}

func (p *buildPrinter) started() {
	if p.number++; p.flags.json {
		p.emit(event{Event: "started"})
	}
}

func (p *buildPrinter) progress(done, total int, job build.Ran) {
	if p.terminal && !p.flags.verbose && !p.flags.Explain {
		if p.bar == nil {
			p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p), progressbar.OptionSetDescription("compiling"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = p.bar.Set(done) // a bar that cannot be drawn stops nothing
		return
	}
	line := fmt.Sprintf("[%d/%d] %s of %s", done, total, job.Name, p.path(job.Source))
	if job.Reason != "" {
		line += ": " + job.Reason
	}
	switch {
	case job.SameText:
		line += " (not compiled: its preprocessed text was)"
	case p.flags.verbose && job.WhyNoWorker != nil:
		line += fmt.Sprintf("\n    executable, because %v: %s", job.WhyNoWorker, commandLine(job.Command))
	case p.flags.verbose:
		line += "\n    library: " + commandLine(job.Command)
	}
	p.printf("%s\n", line)
}

func (p *buildPrinter) finished(report *build.Report) {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
	if p.flags.json {
		p.events(report)
	}
	p.diagnostics(report.Diagnostics)
	if p.flags.Explain {
		p.slowest(report.Ran)
	}
	if p.flags.verbose {
		for _, name := range report.Written {
			p.printf("wrote %s\n", p.path(name))
		}
	}
	for _, name := range report.Removed {
		p.printf("removed %s\n", p.path(name))
	}
	line := p.summary(report)
	if p.flags.Watch {
		if p.broken && !report.Failed() {
			line = "errors mended; " + line
		}
		line = time.Now().Format(time.TimeOnly) + " " + line
	}
	p.broken = report.Failed()
	p.printf("%s\n", line)
}

func (p *buildPrinter) slowest(ran []build.Ran) {
	ran = slices.DeleteFunc(slices.Clone(ran), func(job build.Ran) bool { return job.SameText })
	slices.SortFunc(ran, func(a, b build.Ran) int { return cmp.Compare(b.Duration, a.Duration) })
	for i, job := range ran[:min(len(ran), 5)] {
		if i == 0 {
			p.printf("slowest:\n")
		}
		p.printf("%8s  %s of %s\n", duration(job.Duration), job.Name, p.path(job.Source))
	}
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func (p *buildPrinter) summary(report *build.Report) string {
	if report.Failed() {
		errors := len(slices.DeleteFunc(slices.Clone(report.Diagnostics), func(d diag.Diagnostic) bool { return d.Severity != diag.Error }))
		return "failed with " + count(errors, "error")
	}
	var linked, unlinked int
	var names []string
	for _, m := range report.Modules {
		linked, unlinked, names = linked+m.Bytes, unlinked+m.Unlinked, append(names, p.path(m.Path))
	}
	where := strings.Join(names, ", ")
	if len(names) > 2 {
		where = count(len(names), "module")
	}
	work := fmt.Sprintf("%d compiled, %d reused", report.Compiled(), report.Jobs-report.Compiled())
	if report.UpToDate {
		work = "up to date"
	}
	return fmt.Sprintf("%s (%s) in %s: %s, from %s unlinked, in %s", count(report.Jobs, "entry point"), work, where, size(linked), size(unlinked), duration(report.Duration))
}
