package build

import (
	"fmt"
	"slices"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/emit"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/steps"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/validate"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/actions"
)

// verifyJobs runs a module's jobs again with no shortcut, if the build verifies.
func (r *Run) verifyJobs(request actions.Request, m *Made) (diag.List, error) {
	b := r.builder
	if !b.Verify {
		return nil, nil
	}
	plain := compile.NewRunner(b.Root)
	plain.NoWorkers = true
	plain.Timeout = b.runner.Timeout
	defer plain.Close()
	lane := actions.Lane{Executor: plain, Slots: b.Parallel}
	problems, err := b.resolver.Verify(r.Context, request, lane, m.Jobs, m.Results)
	if err != nil {
		return nil, err
	}
	more, err := r.verifyOptimized(request, m.Jobs)
	return append(problems, more...), err
}

// verifyOptimized compares each result of our optimizer with that of the compiler's own.
func (r *Run) verifyOptimized(request actions.Request, jobs []*plan.Job) (diag.List, error) {
	resolver := r.builder.resolver
	var pairs []*plan.Job // ours, and then the compiler's
	seen := distinct.Set[depgraph.Hash]{}
	for _, last := range jobs {
		for job := range last.Chain {
			if _, optimizes := job.Step.(steps.Optimize); optimizes && seen.Add(job.Settings) {
				pairs = append(pairs, job, job.Fallback)
			}
		}
	}
	results, err := resolver.Resolve(r.Context, request, pairs)
	if err != nil {
		return nil, err
	}
	problems := make([]diag.List, len(pairs)/2)
	warnings := make([]diag.List, len(problems))
	err = parallel.Each(len(problems), func(i int) error {
		job, ours, theirs := pairs[2*i], results[2*i], results[2*i+1]
		if ours.Code == theirs.Code || ours.Failed() { // it was declined, or the build fails anyway
			return nil
		}
		var difference validate.Difference
		difference.Text = fmt.Sprintf("with its own optimizer %s says:\n%v", job.Compiler, theirs.Diagnostics)
		if !theirs.Failed() {
			code, hasCode := resolver.Blob(ours.Code)
			reference, hasReference := resolver.Blob(theirs.Code)
			if !hasCode || !hasReference {
				return actions.ErrLost
			}
			var err error
			if difference, err = validate.Optimized(r.Context, job.Job, code, reference); difference.Text == "" {
				return err
			}
		}
		if difference.Harmless {
			warning := diag.Warningf(diag.Place{File: job.Source}, "--verify: %s", difference.Text).
				WithHint("one optimizer has found more code to be dead; generated layouts are the same with both")
			warnings[i] = emit.Blame(diag.List{warning}, job.Entry)
			return nil
		}
		problem := actions.Refutation(job.Source, difference.Text).
			WithHint(`please report this; until it is mended, take optimize = "quick" away from this shader`)
		problems[i] = emit.Blame(diag.List{problem}, job.Entry)
		return nil
	})
	for _, warning := range slices.Concat(warnings...) {
		r.Notice(warning) // unlike a compiler's warning, it is not shown again by the next build
	}
	return slices.Concat(problems...), err
}
