package actions

import (
	"context"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/valuehash"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
)

// storedIndex is the part of the index for one module. It lets a new process
// answer for every job with one read. It is laid out in columns, with a row for
// each job, because that decodes many times faster than a list of structs.
type storedIndex struct {
	Hashes   []byte // for each row its settings, then its code
	Costs    []time.Duration
	InputsOf []int
	Products map[int]Product // of the few rows that have more than code and a cost

	Inputs []storedInputs
	Deps   []depgraph.Dep
}

type storedInputs struct {
	_        struct{} `cbor:",toarray"`
	Compiler depgraph.Hash
	Deps     []int
}

const rowBytes = 2 * sha256.Size

// SaveIndex stores, under a key of the caller's, what the index has for some jobs.
func (r *Resolver) SaveIndex(ctx context.Context, key cache.Key, jobs []*plan.Job) {
	s := storedIndex{Hashes: make([]byte, 0, rowBytes*len(jobs)), Products: map[int]Product{}}
	inputsAt, depAt := map[*Inputs]int{}, map[depgraph.Dep]int{}
	var uses cache.Uses
	jobs = withInputs(jobs)
	for i, result := range r.indexed(jobs) {
		if result == nil {
			continue
		}
		uses.Add(r.recordKey(jobs[i], result.Inputs.Compiler, result.From))
		for _, digest := range result.blobs() {
			uses.Add(digest)
		}
		if _, seen := inputsAt[result.Inputs]; !seen {
			inputsAt[result.Inputs] = len(s.Inputs)
			s.addInputs(result.Inputs, depAt)
		}
		if len(result.Diagnostics) > 0 || result.PDBName != "" || jobs[i].Step != nil {
			s.Products[len(s.Costs)] = result.Product
		}
		s.Hashes = append(append(s.Hashes, jobs[i].Settings[:]...), result.Code[:]...)
		s.Costs = append(s.Costs, result.Cost)
		s.InputsOf = append(s.InputsOf, inputsAt[result.Inputs])
	}
	cache.Save(ctx, r.disk, key, s)
	r.disk.SetUses(key, uses)
}

func (s *storedIndex) addInputs(inputs *Inputs, depAt map[depgraph.Dep]int) {
	stored := storedInputs{Compiler: inputs.Compiler}
	for _, dep := range inputs.Files {
		if _, seen := depAt[dep]; !seen {
			depAt[dep] = len(s.Deps)
			s.Deps = append(s.Deps, dep)
		}
		stored.Deps = append(stored.Deps, depAt[dep])
	}
	s.Inputs = append(s.Inputs, stored)
}

// LoadIndex adds what [Resolver.SaveIndex] stored to the index. The key must cover the release.
func (r *Resolver) LoadIndex(ctx context.Context, key cache.Key) {
	s := cache.Load[storedIndex](ctx, r.disk, key)
	inputs := make([]Inputs, len(s.Inputs))
	for i, stored := range s.Inputs {
		inputs[i] = Inputs{stored.Compiler, make([]depgraph.Dep, len(stored.Deps))}
		for j, at := range stored.Deps {
			inputs[i].Files[j] = s.Deps[at]
		}
	}
	results := make([]Result, len(s.Costs))
	loaded := make(map[depgraph.Hash]*Result, len(results))
	for i := range results {
		row := s.Hashes[i*rowBytes:]
		product, rare := s.Products[i]
		if !rare {
			product = Product{Code: cache.Digest(row[sha256.Size:]), Cost: s.Costs[i]}
		}
		results[i] = Result{Product: product, Inputs: &inputs[s.InputsOf[i]]}
		loaded[depgraph.Hash(row)] = &results[i]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.index) == 0 {
		r.index = loaded
	} else {
		maps.Copy(r.index, loaded)
	}
}

// indexed returns the last result of each job, or nil, whether or not it still holds.
func (r *Resolver) indexed(jobs []*plan.Job) []*Result {
	results := make([]*Result, len(jobs))
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, job := range jobs {
		results[i] = r.index[job.Settings]
	}
	return results
}

// remember makes the result of a job that succeeded, and puts it in the index.
func (r *Resolver) remember(job *plan.Job, compiler depgraph.Hash, rec record) *Result {
	inputs := &Inputs{compiler, rec.Deps}
	hash := depgraph.Hash(valuehash.Of(*inputs))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inputs[hash] == nil {
		r.inputs[hash] = inputs
	}
	result := &Result{Product: rec.Product, Inputs: r.inputs[hash]}
	r.index[job.Settings] = result
	return result
}

// InputsOf returns, once each, the paths that results depend on, with the hashes of all their bytes.
func InputsOf(files *depgraph.Snapshot, results []*Result) (deps []depgraph.Dep) {
	seen := distinct.Set[depgraph.Dep]{}
	for _, result := range distinct.By(results, func(r *Result) *Inputs { return r.Inputs }) {
		for _, dep := range result.Inputs.Files {
			if seen.Add(dep) {
				deps = append(deps, files.Exactly(dep))
			}
		}
	}
	return deps
}
