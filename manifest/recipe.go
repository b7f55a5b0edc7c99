package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// recipe is how to make the variants of a family. All that have the same layers, stage and language share one.
type recipe struct {
	*settings // of its first format
	axes      []Axis
	count     int // of variants before exclusions, up to MaxVariants+1
	forms     []form
	off       bool // all its rows are
	warnings  diag.List
}

// form is the part of a recipe for one format.
type form struct {
	format   *Format
	job      compile.Job // without Source, Entry and Defines
	settings *settings
	macros   []macro   // by name
	rows     [][]macro // for each row, those that it sets
	excluded []region
	file     template // nil for none
	// library means that the entry points of a source compile to one container, with one file.
	library bool

	// The rows that have settings have forms of their own, which lack rows and excluded.
	rowForms  []form
	formOfRow []int // for each row a position in rowForms, or one of the constants below
}

const (
	rowIsPlain = -1
	rowIsOff   = -2
)

// allForms yields the forms that variants have.
func (r *recipe) allForms(yield func(*form) bool) {
	for i := range r.forms {
		f := &r.forms[i]
		if (f.rows == nil || slices.Contains(f.formOfRow, rowIsPlain)) && !yield(f) {
			return
		}
		for j := range f.rowForms {
			if !yield(&f.rowForms[j]) {
				return
			}
		}
	}
}

// projectLayers returns the top level and the profiles, each from the manifest down to s.
func (s *sheet) projectLayers() (layers []*layer) {
	for _, outer := range s.lineage() {
		layers = append(layers, outer.top)
	}
	for _, p := range s.appliedProfiles() {
		layers = append(layers, p.layer)
	}
	return layers
}

// ownLayers returns the layers after those of the project, and whether any is for just this entry point or stage.
func (sh *shader) ownLayers(module string, e entryPoint) (layers []*layer, particular bool) {
	lineage := sh.in.lineage()
	for _, s := range lineage {
		layers = append(layers, s.modules[module])
	}
	for _, s := range lineage {
		layers, particular = append(layers, s.stages[e.stage]), particular || !s.stages[e.stage].isEmpty()
	}
	return append(layers, sh.layer, e.layer), particular || !e.layer.isEmpty()
}

// withFormat puts a format's tables into the cascade: those of the project after all of its layers,
// and the others each after its own.
func withFormat(format *Format, project, own []*layer) []*layer {
	layers := slices.Clone(project)
	for _, l := range project {
		if l != nil {
			layers = append(layers, l.tablesOf(format)...)
		}
	}
	for _, l := range own {
		if l != nil {
			layers = append(append(layers, l), l.tablesOf(format)...)
		}
	}
	return layers
}

// tablesOf returns the layer's table for a format, after those for the formats that it is converted from.
// What those say of their own files is left out.
func (l *layer) tablesOf(format *Format) (tables []*layer) {
	for from := format.From; from != nil; from = from.From {
		if table := l.byFormat[from]; table != nil {
			tables = slices.Insert(tables, 0, table.without(fileSettings))
		}
	}
	return append(tables, l.byFormat[format])
}

// fileSettings say where the code of one format goes.
var fileSettings = []string{"split", "array", "blob"}

func (l *layer) without(settings []string) *layer {
	rest := &layer{key: l.key}
	for i, name := range l.names {
		if !slices.Contains(settings, name) {
			rest.names = append(rest.names, name)
			rest.values = append(rest.values, l.values[i])
			rest.changes = append(rest.changes, l.changes[i])
		}
	}
	return rest
}

func present(layers []*layer) []*layer {
	return slices.DeleteFunc(slices.Clone(layers), func(l *layer) bool { return l == nil })
}

// newRecipe runs the cascade for an entry point. Its messages name that one, though others may share it.
func (d *Document) newRecipe(sh *shader, file *sourceFile, e entryPoint) *recipe {
	project := sh.in.projectLayers()
	own, _ := sh.ownLayers("", e)
	last := sh.profileLayers()
	layers := slices.Concat(project, own, last)
	shared := cascade(layers)
	own, particular := sh.ownLayers(shared.module, e)
	// again runs the cascade for other layers, unless they only differ in tables that are not there.
	again := func(others []*layer) *settings {
		if slices.Equal(present(others), present(layers)) {
			return shared
		}
		return cascade(others)
	}
	all := slices.Concat(project, own, last)
	shared = again(all)
	layers = all

	rows := d.rowsOf(shared, e.key)
	r := &recipe{axes: d.axesOf(shared, rows, e.key), count: 1}
	r.off = rows != nil && !slices.ContainsFunc(rows, func(r row) bool { return !r.off })
	for _, axis := range r.axes {
		r.count = min(r.count*len(axis.Values), MaxVariants+1)
	}
	newForm := func(format *Format, ofRow []*layer) form {
		layers := withFormat(format, project, slices.Concat(own, ofRow, last))
		s := again(layers)
		r.warnings = append(r.warnings, sh.overriddenProfiles(layers)...)
		for _, axis := range r.axes {
			if !axis.IsRows() && s.permute[axis.Macro] == nil {
				d.fail(shared.where("permute", e.key),
					"all formats and rows have the same variants; exclude leaves some out of one",
					"[%v] defines %s, which is permuted here", s.setIn["defines"].key, axis.Macro)
			}
		}
		f := form{
			format:   format,
			settings: s,
			job:      d.jobOf(s, format, file, e),
			macros:   d.macrosOf(s, r.axes),
			file:     s.split,
		}
		if !format.Links {
			f.library = format.keepsLibraries() && f.job.IsLibrary() && !particular
			if f.file == nil && s.blob == nil && s.array == nil {
				f.file = defaultSplit
			}
		}
		return f
	}
	for _, format := range shared.formats {
		f := newForm(format, nil)
		f.addRows(rows, newForm)
		f.excluded = f.regions(r.axes)
		r.settings = cmp.Or(r.settings, f.settings)
		r.forms = append(r.forms, f)
	}
	d.checkParameters(r, e.key)
	return r
}

// addRows gives the form its rows. Those with the same tables of settings share one form.
func (f *form) addRows(rows []row, newForm func(*Format, []*layer) form) {
	f.rows = macrosOfRows(rows)
	positions := map[string]int{}
	for _, r := range rows {
		id := fmt.Sprint(r.layers) // their addresses
		at, known := positions[id]
		switch {
		case r.off:
			at = rowIsOff
		case r.layers == nil:
			at = rowIsPlain
		case !known:
			at = len(f.rowForms)
			positions[id] = at
			f.rowForms = append(f.rowForms, newForm(f.format, r.layers))
		}
		f.formOfRow = append(f.formOfRow, at)
	}
}

func (d *Document) jobOf(s *settings, format *Format, file *sourceFile, e entryPoint) compile.Job {
	if prebuiltLanguage(file.path) != "" {
		return d.prebuiltJob(s, format, file, e)
	}
	job := s.job
	job.Format, job.Source, job.Entry, job.Stage = format.Compiled, file.path, e.function, e.stage
	implied := map[compile.Compiler]compile.Language{compile.DXC: compile.HLSL, compile.Slangc: compile.Slang}
	if job.Language = cmp.Or(job.Language, file.language, implied[job.Compiler]); job.Language == "" {
		d.fail(e.key, `add language = "hlsl", "glsl" or "slang"`,
			"the extension of %s does not tell its language", file.path)
		return job
	}
	job.Compiler = cmp.Or(job.Compiler, job.Language.Compiler())
	job.Flags, job.Include = slices.Clip(s.flags[string(job.Compiler)]), d.searchPath(s)

	// GLSL has no registers and no shader model, so what a project says of those in general asks nothing of it.
	applies := func(setting string) bool {
		return job.Language != compile.GLSL ||
			s.setIn[setting] != nil && slices.Index(s.setIn[setting].key.path, "shader") == 0
	}
	if !applies("shader_model") {
		job.ShaderModel = ""
	}
	if job.Format != compile.SPIRV {
		job.InvertY, job.Layout = false, ""
	} else if applies("shift") {
		job.Shifts = sortedShifts(s.shifts)
	}

	problem := job.Check()
	if job.Format == compile.DXIL && job.Language == compile.GLSL {
		problem = &compile.Unsupported{
			Setting: "formats",
			Cause:   "GLSL cannot be compiled to DXIL",
			Fix:     `add formats = ["spirv"] to this shader's table`,
		}
	}
	if problem != nil && !d.full() {
		at := s.where(problem.Setting, e.key).Place()
		refusal := diag.Errorf(at, "%s", problem.Cause).WithHint("%s", problem.Fix)
		refusal.In = e.function + " of " + file.path
		d.add(refusal)
	}
	job.Source, job.Entry = "", ""
	return job
}

// searchPath puts the folders of an imported file before its importer's, so that no header of a game hides an engine's.
func (d *Document) searchPath(s *settings) []string {
	slices.SortStableFunc(s.include, func(a, b includeDir) int { return b.depth - a.depth })
	var dirs []string
	for _, dir := range s.include {
		dirs = append(dirs, dir.path)
	}
	for _, dir := range d.overrides.Include {
		dirs = append(dirs, d.spellFolder(dir))
	}
	return distinct.Items(dirs)
}

func sortedShifts(shifts map[compile.Shift]uint32) []compile.Shift {
	sorted := slices.SortedFunc(maps.Keys(shifts), func(a, b compile.Shift) int {
		return cmp.Or(cmp.Compare(a.Register, b.Register), a.Space-b.Space)
	})
	for i := range sorted {
		sorted[i].By = shifts[sorted[i]]
	}
	return slices.Clip(sorted)
}

// spirvForm returns the form for SPIR-V, or nil.
func (r *recipe) spirvForm() *form {
	if r.forms[0].format == SPIRV {
		return &r.forms[0]
	}
	return nil
}

// recipeID is all that tells the recipes of one shader apart.
type recipeID struct {
	layer    *layer
	stage    spirv.Stage
	language compile.Language
}
