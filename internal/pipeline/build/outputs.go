package build

import (
	"crypto/sha256"
	"encoding/json"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/describe"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/embed"
	"github.com/shaderbuild/shaderbuild/link"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// output is a file that the build makes.
type output struct {
	path   string
	data   []byte
	module string // "" for generated code
	marker string // text by which a file there is known to be ours; "" if any may be replaced

	hash    depgraph.Hash
	current depgraph.Dep // what is there now
}

func (r *run) renderOutputs(modules []*linkedModule) ([]output, error) {
	var outputs []output
	for _, m := range modules {
		base := depgraph.Join(r.plan.Out, m.Name)
		report := Module{Name: m.Name, Path: base + ".spv", EntryPoints: len(m.parts), Bytes: 4 * len(m.words)}
		entries := make([]json.RawMessage, len(m.parts))
		for i, p := range m.parts {
			entries[i] = p.json
			report.Unlinked += 4 * len(p.unit.Module().Words()) / len(p.entries)
		}
		r.report.Modules = append(r.report.Modules, report)
		outputs = append(outputs,
			output{path: report.Path, data: spirv.Bytes(m.words), module: m.Name},
			output{path: base + ".json", data: describe.Document(spirv.Version(m.words[1]), entries, nil), module: m.Name, marker: describe.Marker})
		for i, p := range m.parts {
			if !m.Entries[i].Family.Split {
				continue
			}
			if p.alone == nil {
				words, err := link.Link([]link.Input{m.input(i)}, link.Options{})
				if err != nil {
					return nil, err
				}
				p.alone = spirv.Bytes(words)
			}
			outputs = append(outputs, output{path: base + "/" + p.reflection.Name + ".spv", data: p.alone, module: m.Name})
		}
	}
	outputs, err := r.renderEmbeds(outputs, modules)
	if err != nil {
		return nil, err
	}
	forEach(2*len(outputs), runtime.GOMAXPROCS(0), func(i int) {
		if o := &outputs[i/2]; i%2 == 0 {
			o.hash = sha256.Sum256(o.data)
		} else {
			o.current = r.others.Observe(depgraph.Binary, o.path)
		}
	})
	return outputs, nil
}

func (r *run) renderEmbeds(outputs []output, modules []*linkedModule) ([]output, error) {
	tables := map[*linkedModule]*embed.Module{}
	for _, e := range r.plan.Embeds {
		var chosen []*embed.Module
		for _, m := range modules {
			if e.Modules != nil && !slices.Contains(e.Modules, m.Name) {
				continue
			}
			if tables[m] == nil {
				reflections := make([]*spirv.Reflection, len(m.parts))
				for i, p := range m.parts {
					reflections[i] = &p.reflection
				}
				var err error
				if tables[m], err = embed.NewModule(m.Module, m.words, reflections); err != nil {
					return nil, err
				}
			}
			chosen = append(chosen, tables[m])
		}
		if r.plan.partial && (e.Modules == nil || len(chosen) < len(e.Modules)) {
			r.report.Diagnostics = append(r.report.Diagnostics, diag.Diagnostic{Place: e.Key.Place(), Severity: diag.Warning,
				Message: e.Path + " is not updated, because it also holds modules that were not asked for"})
			continue
		}
		files, err := embed.Generate(e, chosen)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if slices.ContainsFunc(outputs, func(o output) bool { return strings.EqualFold(path.Clean(o.path), path.Clean(file.Path)) }) {
				return nil, diag.Errorf(e.Key.Place(), "two outputs would be written to %s", file.Path).WithHint("give each a path of its own")
			}
			outputs = append(outputs, output{path: file.Path, data: file.Data, marker: embed.Marker})
		}
	}
	return outputs, nil
}
