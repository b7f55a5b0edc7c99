package main

import (
	"fmt"
	"path/filepath"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/build"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/describe"
)

// event is a line of --json. docs/hot-reload.md describes it.
type event struct {
	Event string `json:"event"`
	Build int    `json:"build"`
	*diag.Diagnostic
	*outcome
}

type outcome struct {
	OK           bool           `json:"ok"`
	EntryPoints  int            `json:"entry_points"`
	Compiled     int            `json:"compiled"`
	Milliseconds float64        `json:"milliseconds"`
	Modules      []build.Module `json:"modules"`
	Written      []string       `json:"written"`
	Changes      []build.Change `json:"changes"`
}

func (p *buildPrinter) emit(e event) {
	e.Build = p.number
	fmt.Printf("%s\n", describe.Compact(e))
}

// absolute spares the reader of events from knowing where we run.
func (p *buildPrinter) absolute(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.ToSlash(filepath.Join(p.root, name))
}

func (p *buildPrinter) locate(d diag.Diagnostic) diag.Diagnostic {
	notes := d.Notes
	d.File, d.Notes = p.absolute(d.File), nil
	for _, note := range notes {
		d.Notes = append(d.Notes, p.locate(note))
	}
	return d
}

func (p *buildPrinter) events(report *build.Report) {
	for _, d := range report.Diagnostics {
		p.emit(event{Event: "diagnostic", Diagnostic: new(p.locate(d))})
	}
	end := &outcome{
		OK: !report.Failed(), EntryPoints: report.Jobs, Compiled: report.Compiled(), Milliseconds: float64(report.Duration.Microseconds()) / 1000,
		Modules: []build.Module{}, Written: []string{}, Changes: append([]build.Change{}, report.Changes...),
	}
	for _, m := range report.Modules {
		if m.Path = p.absolute(m.Path); end.OK {
			end.Modules = append(end.Modules, m)
		}
	}
	for _, name := range report.Written {
		end.Written = append(end.Written, p.absolute(name))
	}
	p.emit(event{Event: "finished", outcome: end})
}
