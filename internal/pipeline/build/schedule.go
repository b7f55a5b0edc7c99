package build

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/diag"
)

// scheduler gets a result for each task of one run.
type scheduler struct {
	*run
	artifacts artifacts
	slots     chan struct{} // one for each compiler at work

	mu      sync.Mutex
	leaders map[cache.Key]chan struct{} // by text key, closed when its first job is done
	offered map[cache.Key]*result       // by text key, for when the cache cannot be written
}

// miss is a task that the cache has no result for.
type miss struct {
	*task
	index int
	key   cache.Key
	older []record
	size  int // of its source
}

// resolveJobs returns the result of each task.
func (r *run) resolveJobs() ([]*result, error) {
	s := &scheduler{run: r, slots: make(chan struct{}, r.Jobs), leaders: map[cache.Key]chan struct{}{}, offered: map[cache.Key]*result{}}
	s.artifacts.byDigest = make(map[cache.Digest]*artifact, len(r.results))
	for _, warm := range r.results {
		s.artifacts.byDigest[warm.Blob] = warm.artifact
	}
	tasks := r.plan.tasks
	keys, results := make([]cache.Key, len(tasks)), make([]*result, len(tasks))
	misses := s.lookUpAll(keys, results)
	reasons := s.explain(misses)
	s.compileAll(misses, results, reasons)
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}

	r.results = make(map[cache.Key]*result, len(tasks))
	failed := false
	for i, res := range results {
		if res.artifact != nil && !res.volatile {
			r.results[keys[i]] = res
		}
		r.upload(keys[i], res)
		r.next.volatile = r.next.volatile || res.volatile
		failed = failed || res.artifact == nil
	}
	for m, module := range r.plan.Modules {
		r.report.Jobs += len(module.Entries)
		for e, at := range r.plan.taskOf[m] {
			for _, d := range results[at].Warnings {
				r.report.Diagnostics = append(r.report.Diagnostics, blame(d, &module.Entries[e]))
			}
		}
	}
	if failed {
		return nil, diag.List{} // the errors are in the report, in the order of the jobs
	}
	return results, nil
}

func (s *scheduler) lookUpAll(keys []cache.Key, results []*result) (misses []miss) {
	limit := runtime.GOMAXPROCS(0)
	if s.remote != nil {
		limit = max(limit, cache.Parallel)
	}
	forEach(len(keys), limit, func(i int) {
		t := &s.plan.tasks[i]
		keys[i] = s.key(settingsKey, t.entry.Job.Compiler, t.settings)
		if warm := s.results[keys[i]]; warm != nil {
			if _, changed := s.sources.FirstChange(warm.Deps); !changed {
				results[i] = warm
				return
			}
		}
		var older []record
		if results[i], older = s.lookup(keys[i], func(*record) bool { return true }); results[i] == nil {
			source, _ := s.sources.Read(t.entry.Job.Source) // the compile reports a failure
			s.mu.Lock()
			misses = append(misses, miss{t, i, keys[i], older, len(source)})
			s.mu.Unlock()
		}
	})
	// The slowest go first, so that none is left to run alone at the end.
	cost := func(m *miss) time.Duration {
		if len(m.older) == 0 {
			return 0
		}
		return m.older[0].Cost
	}
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Or(cmp.Compare(cost(&b), cost(&a)), b.size-a.size, a.index-b.index) })
	return misses
}

func (s *scheduler) compileAll(misses []miss, results []*result, reasons []string) {
	var running sync.WaitGroup
	for i := range misses {
		s.slots <- struct{}{}
		if s.ctx.Err() != nil {
			<-s.slots
			break
		}
		running.Go(func() {
			m := &misses[i]
			job := &m.entry.Job
			ran := Ran{Name: m.entry.Name, Source: job.Source, Reason: reasons[i]}
			results[m.index] = s.produce(m, &ran)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.report.Ran = append(s.report.Ran, ran)
			if s.Progress != nil && s.ctx.Err() == nil {
				ran.Command = append([]string{s.tools[job.Compiler].Executable}, job.Args()...)
				s.Progress(len(s.report.Ran), len(misses), ran)
			}
		})
	}
	running.Wait()
}

// produce makes the result of a miss. It starts with a slot, and gives it up
// before it writes to the cache, so that the compilers never wait for the disk.
func (s *scheduler) produce(m *miss, ran *Ran) *result {
	job := &m.entry.Job
	text := s.preprocess(m)
	if text != nil {
		defer s.takeTurn(text.key)()
		if res := s.reuse(m, text); res != nil {
			<-s.slots
			ran.SameText = true
			s.addRecord(s.Cache, m.key, m.older, res.record)
			return res
		}
	}

	start := time.Now()
	compiled, err := s.runner.Compile(s.ctx, s.tools[job.Compiler].Tool, job, s.sources)
	<-s.slots
	ran.Duration, ran.WhyNoWorker = time.Since(start), compiled.WhyNoWorker
	res := &result{record: record{Warnings: compiled.Diagnostics, Cost: ran.Duration}, volatile: compiled.Volatile}
	if err != nil || compiled.Code == nil {
		return res
	}
	blob := compiled.Code
	debugInfo := compiled.DebugInfo
	res.Blob, res.Deps = cache.DigestOf(blob), s.dependencies(job, compiled.Probes, res.Warnings, debugInfo)
	res.artifact = s.artifacts.get(res.Blob, func() ([]byte, bool) { return blob, true })
	if !res.volatile {
		s.Cache.PutBlob(s.ctx, blob) // before the records that name it
		s.addRecord(s.Cache, m.key, m.older, res.record)
		if text != nil && !debugInfo {
			s.offer(m, text, res)
		}
	}
	return res
}

// takeTurn lets the first job with a key go ahead. Later ones wait for it, without their slot.
func (s *scheduler) takeTurn(key cache.Key) (done func()) {
	s.mu.Lock()
	leader, follows := s.leaders[key]
	if !follows {
		leader = make(chan struct{})
		s.leaders[key] = leader
	}
	s.mu.Unlock()
	if !follows {
		return func() { close(leader) }
	}
	select {
	case <-leader:
	default:
		s.withoutSlot(func() { <-leader })
	}
	return func() {}
}

// withoutSlot lets another job use the compiler while this one waits.
func (s *scheduler) withoutSlot(wait func()) {
	<-s.slots
	wait()
	s.slots <- struct{}{}
}
