package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/tools/synth"
)

func (b *bench) ours(dir string) contender {
	return contender{name: "shaderbuild", dir: dir, command: []string{b.binary, "--out", "our-out"}}
}

// raceCold starts every run with no outputs and an empty cache.
func (b *bench) raceCold(name, dir string, flags []string, peers ...contender) {
	writeNinja(dir)
	b.raceColdAgainst(name, dir, flags, append(peers, ninja(dir))...) // last, so that its outputs stay
}

// raceColdAgainst is raceCold against just the peers given.
func (b *bench) raceColdAgainst(name, dir string, flags []string, peers ...contender) {
	ours := b.ours(dir)
	ours.command = append(ours.command, flags...)
	ours.prepare = func() { b.remove(filepath.Join(dir, "our-out"), filepath.Join(b.dir, "cache")) }
	for i := range peers {
		peers[i].prepare = func() { b.remove(filepath.Join(dir, "peer-out")) }
	}
	b.row(name, b.race(append([]contender{ours}, peers...)...)...)
}

// raceComment adds a comment to a header before every run.
func (b *bench) raceComment(name, dir, header string) {
	path, edits := filepath.Join(dir, header), 0
	original := must(os.ReadFile(path))
	ours, peer := b.ours(dir), ninja(dir)
	ours.once()
	ours.want = "(0 compiled"
	ours.prepare = func() {
		edits++
		check(os.WriteFile(path, fmt.Appendf(nil, "%s// %d\n%s", strings.Repeat("\n", edits), edits, original), 0o666))
	}
	peer.prepare = ours.prepare
	b.row(name, b.race(ours, peer)...)
}

func (b *bench) cold() {
	b.table("Cold build, generated project")
	for _, language := range languages {
		for _, scale := range b.scales {
			variants := 250 * scale
			if language == compile.Slang {
				variants /= 5
			}
			if installed(language.Compiler()) {
				dir := b.scratch()
				check(synth.Project(dir, language, variants, ""))
				b.raceCold(fmt.Sprintf("%s, %d variants", language.Compiler(), variants), dir, nil)
			}
		}
	}
}

// settle waits until files are old enough for their times to be trusted, as they are between a person's builds.
func settle() { time.Sleep(2100 * time.Millisecond) }

func (b *bench) incremental() {
	b.table("Incremental build, generated GLSL project")
	for _, scale := range b.scales {
		dir, variants := b.scratch(), 1000*scale
		check(synth.Project(dir, compile.GLSL, variants, ""))
		writeNinja(dir)
		b.primeNinja(dir)
		ours, peer := b.ours(dir), ninja(dir)
		ours.once()
		settle()
		ours.want, peer.want = "up to date", "no work to do"
		b.row(fmt.Sprintf("nothing to do, %d variants", variants), b.race(ours, peer)...)

		ours = b.editing(dir)
		peer.prepare, peer.want = ours.prepare, "[10/10]"
		b.row(fmt.Sprintf("one file of 10 variants edited, %d variants", variants), b.race(ours, peer)...)
		if scale == 1 {
			b.raceComment(fmt.Sprintf("a comment added to the common header, %d variants", variants), dir, synth.Header)
		}
	}
}

// editing is a build after one file of a generated GLSL project has been edited.
func (b *bench) editing(dir string) contender {
	ours := b.ours(dir)
	ours.want = "(10 compiled"
	ours.prepare = func() {
		check(os.WriteFile(filepath.Join(dir, synth.Source(compile.GLSL, 0)), newShader(compile.GLSL), 0o666))
	}
	return ours
}

// large compares an edit among 100,000 variants in ten modules with one among 10,000 in one.
func (b *bench) large() {
	if len(b.scales) == 1 {
		return
	}
	b.table("Ten times the size: 100,000 generated GLSL variants over ten modules")
	dir := b.scratch()
	small, large := filepath.Join(dir, "small"), filepath.Join(dir, "large")
	check(synth.Project(small, compile.GLSL, 10_000, ""))
	check(synth.Modules(large, compile.GLSL, 10, 10_000))
	cold := b.ours(large)
	cold.want = "100,000 entry points (100000 compiled"
	first := b.measure(cold)
	b.ours(small).once()
	settle()
	b.ours(large).once() // it hashes the outputs once more, now that their times can be trusted
	among := b.editing(small)
	among.name = "among 10,000"
	b.row("one file of 10 variants edited", b.race(b.editing(large), among)...)
	fmt.Printf("\nThe cold build took %v.\n", first)
}

func (b *bench) realProjects() {
	plain := slices.DeleteFunc(slices.Clone(b.projects), func(p project) bool { return p.find+p.peer != "" || p.heavy })
	for i, p := range plain {
		if i == 0 {
			b.table("Real projects")
		}
		dir := b.scratch()
		check(os.CopyFS(dir, os.DirFS(p.dir)))
		name := fmt.Sprintf("%s, %d jobs", filepath.Base(p.dir), len(jobsOf(dir)))
		b.raceCold(name+", cold", dir, nil)
		if p.header != "" {
			b.raceComment(name+", a comment added to "+filepath.Base(p.header), dir, p.header)
		}
	}
}
