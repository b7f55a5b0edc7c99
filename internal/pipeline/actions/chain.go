package actions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/steps"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// part is one step of a job with its own result.
type part struct {
	job    *plan.Job
	result *Result
}

// resolveAlone gets the results of compiles, or else of steps with the input of each. A result may be nil.
type resolveAlone func(jobs []*plan.Job, inputs []cache.Digest) ([]*Result, error)

// resolveChains gets the results of jobs in rounds: their inputs, then their own steps,
// and then the fallbacks of the steps that declined. A job whose input fails has that failure.
func resolveChains(jobs []*plan.Job, alone resolveAlone) ([]*Result, error) {
	if !slices.ContainsFunc(jobs, func(job *plan.Job) bool { return job.Input != nil }) {
		return resolveSources(jobs, alone)
	}
	earlier := make([]*plan.Job, len(jobs))
	for i, job := range jobs {
		earlier[i] = cmp.Or(job.Input, job)
	}
	results, err := resolveChains(earlier, alone)
	if err != nil {
		return nil, err
	}

	var next []*plan.Job
	var inputs []cache.Digest
	var positions []int
	for i, job := range jobs {
		if job.Input == nil || results[i] == nil {
			continue
		}
		results[i] = new(Result).then(job.Input, results[i])
		if !results[i].Failed() {
			next = append(next, job)
			inputs = append(inputs, results[i].Code)
			positions = append(positions, i)
		}
	}
	own, err := alone(next, inputs)
	if err != nil {
		return nil, err
	}

	var fallbacks []*plan.Job
	var declined []int
	for i, at := range positions {
		results[at] = results[at].then(next[i], own[i])
		if own[i] != nil && own[i].Declined != "" {
			fallbacks = append(fallbacks, next[i].Fallback)
			declined = append(declined, at)
		}
	}
	others, err := resolveChains(fallbacks, alone)
	if err != nil {
		return nil, err
	}
	for i, at := range declined {
		results[at].Diagnostics = nil // the fallback says all that again
		results[at] = results[at].then(fallbacks[i], others[i])
	}
	return results, nil
}

// resolveSources gets the results of jobs that start at a source: first the compiles, and then the steps.
func resolveSources(jobs []*plan.Job, alone resolveAlone) ([]*Result, error) {
	isStep := func(job *plan.Job) bool { return job.Step != nil }
	if !slices.ContainsFunc(jobs, isStep) {
		return alone(jobs, nil)
	}
	compiled, err := alone(slices.DeleteFunc(slices.Clone(jobs), isStep), nil)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(jobs), func(job *plan.Job) bool { return !isStep(job) })
	read, err := alone(others, make([]cache.Digest, len(others)))
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(jobs))
	for i, job := range jobs {
		if isStep(job) {
			results[i], read = read[0], read[1:]
		} else {
			results[i], compiled = compiled[0], compiled[1:]
		}
	}
	return results, nil
}

// then returns the result of the steps so far, followed by a job. It is nil if that job's is.
func (r *Result) then(job *plan.Job, next *Result) *Result {
	if next == nil {
		return nil
	}
	all := *next
	all.Diagnostics = slices.Concat(r.Diagnostics, next.Diagnostics)
	all.Cost += r.Cost
	all.Volatile = r.Volatile || next.Volatile
	all.parts = slices.Concat(r.parts, next.partsAs(job))
	if job.Input != nil && next.parts == nil {
		all.Inputs = r.Inputs
	}
	return &all
}

func (r *Result) partsAs(job *plan.Job) []part {
	if r.parts == nil {
		return []part{{job, r}}
	}
	return r.parts
}

// partsOf returns, once each, the steps that made some results.
func partsOf(jobs []*plan.Job, results []*Result) (parts []part) {
	for i, job := range jobs {
		parts = append(parts, results[i].partsAs(job)...)
	}
	return distinct.By(parts, func(p part) depgraph.Hash { return p.job.Settings })
}

// withInputs returns some jobs and all that they may need.
func withInputs(jobs []*plan.Job) []*plan.Job {
	all := make([]*plan.Job, 0, len(jobs))
	for _, job := range jobs {
		all = slices.AppendSeq(all, job.Chain)
	}
	return all
}

// runStep does a step on this machine.
func (p *pass) runStep(ctx context.Context, m *miss) run {
	var input []byte
	var err error
	if m.Input != nil {
		var ok bool
		if input, ok = p.Blob(m.input); !ok {
			return run{err: ErrLost}
		}
	} else if input, err = p.Files.Read(m.Source); err != nil {
		return run{Result: &compile.Result{Diagnostics: diag.From(err).InFile(m.Source)}}
	}
	if m.Input == nil && m.Language == manifest.Assembly {
		input = source.Text(input)
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, compile.DefaultTimeout))
	defer cancel()
	program := p.compiler(m.Job)
	tool := cmp.Or(program.Tool, &compile.Tool{})
	start := time.Now()
	out := m.Step.Do(limited, steps.Found{Executable: tool.Executable, Folder: program.Folder}, input)
	cost := time.Since(start)
	if limited.Err() != nil {
		late := diag.Errorf(diag.Place{}, "%s did not finish within %v", m.Step.Name(), p.Timeout)
		out = steps.Output{Diagnostics: diag.List{late}, Transient: true}
	}
	result := &compile.Result{
		Code:        out.Code,
		Diagnostics: out.Diagnostics.InFile(m.Source),
		Transient:   out.Transient,
		Volatile:    tool.Changed(),
	}
	return run{Result: result, cost: cost, declined: out.Declined, facts: out.Facts, err: ctx.Err()}
}
