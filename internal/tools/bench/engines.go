package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func init() { register("engines", (*bench).engines) }

// engines races each project that has a -peer against that command, which is its old shader step.
func (b *bench) engines() {
	for i, p := range slices.DeleteFunc(slices.Clone(b.projects), func(p project) bool { return p.peer == "" }) {
		if i == 0 {
			b.table("Engines that switch")
		}
		dir := b.scratch()
		check(os.CopyFS(dir, os.DirFS(p.dir)))
		writeNinja(dir) // for a tree whose old step is only its compilers' commands
		ours, old := b.ours(dir), contender{name: "old step", dir: dir, command: strings.Fields(p.peer)}
		b.raceColdAgainst(filepath.Base(p.dir)+", cold", dir, nil, old)
		if p.find == "" {
			continue
		}
		settle()
		ours.prepare = (&watched{dir: dir, source: p.header}).editor(p)
		ours.want = " compiled"
		old.prepare = ours.prepare
		b.row(filepath.Base(p.dir)+", "+filepath.Base(p.header)+" edited", b.race(ours, old)...)
	}
}
