package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/disk"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/valuehash"
)

// findFamilies returns every entry point of every source.
func (d *Document) findFamilies() (families []*Family) {
	variants := 0
	for _, s := range d.sheets {
		for _, sh := range s.shaders {
			for _, f := range d.familiesOf(sh) {
				if variants += f.recipe.count; variants > MaxVariants {
					d.tooManyVariants(f, families)
					return nil
				}
				families = append(families, f)
			}
		}
	}
	if len(d.shaderNames) > 0 && len(families) == 0 && d.failure() == nil {
		d.fail(Key{}, "turn one on with enabled", "every shader of the manifest is off")
	} else if len(d.shaderNames) == 0 {
		d.fail(Key{}, `add a [shader.NAME] table with source = "FILE"`, "the manifest names no shaders")
	}
	if d.failure() == nil {
		d.checkExclusions(families)
	}
	return families
}

func (d *Document) familiesOf(sh *shader) []*Family {
	if sh.entries != nil && len(sh.entries) == 0 { // all are off
		return nil
	}
	files := d.findSources(sh)
	d.scanSources(sh, files)
	families := make([]*Family, 0, len(files))
	recipes := map[recipeID]*recipe{}
	sourceKey := sh.key.Child("source")
	var entries []entryPoint
	for i := 0; i < len(files) && len(families) <= MaxVariants && !d.full(); i++ {
		file := &files[i]
		entries = d.appendEntries(entries[:0], sh, file, sourceKey)
		for _, e := range entries {
			id := recipeID{e.layer, e.stage, file.language}
			r := recipes[id]
			if r == nil {
				r = d.newRecipe(sh, file, e)
				recipes[id] = r
			}
			if r.off {
				d.offModules[r.module] = true
				continue
			}
			f := &Family{
				Shader:   sh.key.last(),
				Module:   r.module,
				Source:   file.path,
				Function: e.function,
				Stage:    e.stage,
				Axes:     r.axes,
				Strip:    r.strip,
				Split:    r.spirvForm() != nil && r.split != nil,
				Key:      e.key,
				recipe:   r,
				base:     file.base,
			}
			if f.Name = f.baseName(); r.entryName != nil {
				f.EntryName = f.nameBy(r.entryName, f.Function)
			}
			families = append(families, f)
		}
	}
	return families
}

func (d *Document) checkExclusions(families []*Family) {
	for _, f := range firstOfRecipes(families) {
		for _, form := range f.recipe.forms {
			for _, x := range form.settings.exclude {
				// One that is not in a shader table may be meant for a table that is off.
				if !x.matched && (len(d.offModules) == 0 || x.key.path[0] == "shader") {
					d.fail(x.key, "its macros and values must be among those of permute or variants",
						"an exclusion of %s matches no variant", strings.Join(slices.Sorted(maps.Keys(x.values)), ", "))
					x.matched = true // once is enough
				}
			}
		}
	}
}

// firstOfRecipes returns the first family of each recipe.
func firstOfRecipes(families []*Family) []*Family {
	return distinct.By(families, func(f *Family) *recipe { return f.recipe })
}

func (d *Document) groupModules(families []*Family) (modules []Module) {
	members := map[string][]*Family{} // by name in lower case, as Windows sees their files
	for _, f := range families {
		id := disk.Fold(f.Module)
		members[id] = append(members[id], f)
	}
	for _, id := range slices.Sorted(maps.Keys(members)) {
		m := d.newModule(firstOfRecipes(members[id]))
		m.Families = members[id]
		slices.SortStableFunc(m.Families, func(a, b *Family) int { return strings.Compare(a.Name, b.Name) })
		showSources(m.Families)
		m.Fingerprint = valuehash.Of(m, d.Grammar.Digest)
		modules = append(modules, m)
	}
	slices.SortFunc(modules, func(a, b Module) int { return strings.Compare(a.Name, b.Name) })
	return modules
}

// newModule works out the settings that a module has once, from one family of each of its recipes.
func (d *Document) newModule(families []*Family) Module {
	first := families[0]
	m := Module{Name: first.Module, Target: first.recipe.job.Target, Pack: first.recipe.pack}
	type asker struct {
		*Family
		*settings
	}
	disagree := func(setting string, f, other asker, value, otherValue any) {
		hint := fmt.Sprintf("set %s once under [module.%s], or give one of them another module", setting, m.Name)
		if setting == "target" || setting == "spirv" {
			hint += "; with link = false targets and versions may be mixed"
		}
		d.conflict(f.where(setting, f.Key), other.where(setting, other.Key), hint,
			"the module %q has one %s, but %s asks for %v and %s for %v", m.Name, setting, f.Name, value, other.Name,
			otherValue)
	}
	var linked asker // the first with SPIR-V
	for _, f := range families {
		r := f.recipe
		if f.Module != m.Name {
			d.conflict(r.where("module", f.Key), first.recipe.where("module", first.Key), "spell them alike",
				"the modules %q and %q would be one file on Windows", f.Module, m.Name)
		} else if r.pack != m.Pack {
			disagree("pack", asker{f, r.settings}, asker{first, first.recipe.settings}, r.pack, m.Pack)
		}
		m.Warnings = append(m.Warnings, r.warnings...)
		for form := range r.allForms {
			m.starts = append(m.starts, form.fileStarts(m.Name)...)
			switch now, target := (asker{f, form.settings}), form.job.Target; {
			case form.format != SPIRV:
			case linked.Family == nil:
				linked, m.Link, m.Target = now, r.link, target
				m.SPIRV = form.job.SPIRV
			case r.link != m.Link:
				disagree("link", now, linked, r.link, m.Link)
			case m.Link && target != m.Target:
				disagree("target", now, linked, target, m.Target)
			case m.Link && form.job.Version() != linked.job.Version():
				disagree("spirv", now, linked, form.job.Version(), linked.job.Version())
			default:
				m.Target = max(m.Target, target)
			}
		}
	}
	m.Warnings = m.Warnings.Merged()
	m.starts = distinct.Items(m.starts)
	return m
}

// Formats returns those that the family is built in.
func (f *Family) Formats() []*Format { return f.recipe.formats }

// Conversion returns the command, with its flags, that makes the entry's format or one that it is converted from.
func (e *Entry) Conversion(format *Format) []string {
	at := slices.IndexFunc(e.Family.recipe.forms, func(f form) bool { return f.format == e.Format })
	return slices.Concat(format.Run, e.Family.recipe.forms[at].forRow(e.Choice).settings.flags[format.flagsKey()])
}
