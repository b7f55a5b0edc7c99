package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/shaderbuild/shaderbuild/compile"
)

func (b *bench) ready() {
	if !installed(compile.DXC) {
		return
	}
	b.table("Watch mode: from a save to the `ready` event")
	for _, p := range b.projects {
		if p.find != "" && !p.heavy && p.peer == "" {
			b.readyAfterHeaderEdit(p)
		}
	}

	dir, most := b.scratch(), 1000*b.scales[len(b.scales)-1]
	var watchers []*watched
	for _, variants := range []int{most, 10} {
		w := b.startWatch(filepath.Join(dir, fmt.Sprint(variants)), compile.HLSL, variants, "", "--first", "single")
		defer w.stop()
		watchers = append(watchers, w)
	}
	settle()
	var times [2][]time.Duration
	for range 5 * b.runs {
		for i, w := range watchers {
			times[i] = append(times[i], w.edit("ready"))
			w.await("finished")
			time.Sleep(100 * time.Millisecond)
		}
	}
	b.row(fmt.Sprintf("one dxc shader saved, among %d variants", most),
		measurement{time: median(times[0])}, measurement{name: "among 10", time: median(times[1])})
}

// inUse picks the jobs that a game is taken to use: every twentieth.
func inUse(jobs int) (indexes []int) {
	const share = 20
	for i := share / 2; i < jobs; i += share {
		indexes = append(indexes, i)
	}
	return indexes
}

// readyAfterHeaderEdit makes each save while the jobs that are not in use are still being built.
func (b *bench) readyAfterHeaderEdit(p project) {
	w := &watched{dir: b.scratch(), source: p.header}
	check(os.CopyFS(w.dir, os.DirFS(p.dir)))
	edit := w.editor(p)
	whole, some := ninja(w.dir), ninja(w.dir)
	whole.prepare, some.prepare, some.name = edit, edit, "Ninja, just those"
	var flags []string
	jobs := jobsOf(w.dir)
	for _, i := range inUse(len(jobs)) {
		flags = append(flags, "--first="+jobs[i].Entry.Name)
		some.command = append(some.command, ninjaTarget(i))
	}

	w.start(b.binary, flags...)
	w.await("ready")
	var times []time.Duration
	for range b.runs {
		time.Sleep(2 * time.Second)
		start := time.Now()
		edit()
		w.next("ready") // the edit need not change the bytes of those in use
		times = append(times, time.Since(start))
	}
	w.stop()
	writeNinja(w.dir)
	b.primeNinja(w.dir)
	name := fmt.Sprintf("%s, a function edited in %s, %d of %d jobs in use",
		filepath.Base(p.dir), filepath.Base(p.header), len(flags), len(jobs))
	b.row(name, append([]measurement{{time: median(times)}}, b.race(whole, some)...)...)
}

// editor returns a function that makes a new edit to a project's header each time.
func (w *watched) editor(p project) func() {
	original := must(os.ReadFile(filepath.Join(w.dir, p.header)))
	if !bytes.Contains(original, []byte(p.find)) {
		log.Panicf("%s does not have %q", p.header, p.find)
	}
	count := 0 // it stays small, since a half cannot tell 1.2266 from 1.2267
	return func() {
		count++
		w.replace(bytes.Replace(original, []byte(p.find), fmt.Appendf(nil, p.put, count), 1))
	}
}
