package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/compile/remote"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
)

// worthSending is the least that a pass must take on this machine for the farm to
// be used. The first answer takes about as long: a connection, a hash of the compiler and five round trips.
const worthSending = 250 * time.Millisecond

// isBrief reports whether the jobs' last times say that this machine is done with them that soon.
func (p *pass) isBrief(misses []*miss) bool {
	left := worthSending * time.Duration(p.Pool.slots(reach{local: true}))
	for _, m := range misses {
		if m.last == nil {
			return false
		}
		left -= m.last.Cost
	}
	return left > 0
}

// reachOf says where a job may run.
func (p *pass) reachOf(job *plan.Job, brief bool) reach {
	c := p.compiler(job)
	return reach{local: !c.Foreign, remote: c.Foreign || c.Stays == nil && !brief}
}

// run is one try at a job.
type run struct {
	*compile.Result
	cost   time.Duration
	remote bool
	err    error
}

func (p *pass) runIn(ctx context.Context, l *lane, job *plan.Job) run {
	start := time.Now()
	compiled, err := l.Executor.Compile(ctx, p.compiler(job).Tool, job.Job, p.Files)
	if err != nil {
		return run{err: err}
	}
	return run{Result: compiled, cost: cmp.Or(compiled.Took, time.Since(start)), remote: l.Remote}
}

// compile runs a job in its slot's lane, or if that gives no answer to be trusted, in another.
func (p *pass) compile(ctx context.Context, job *plan.Job, s *slot) run {
	for {
		r := p.race(ctx, job, s)
		_, declined := errors.AsType[remote.LocalOnly](r.err)
		// A worker may lack what this machine has, and that must not pass for an error in the shader.
		doubted := r.remote && r.Code == nil
		switch {
		case ctx.Err() != nil:
			return run{err: ctx.Err()}
		case (declined || doubted) && s.pool.slots(reach{local: s.reach.local}) > 0:
			s.reach.remote = false
			s.release()
		case declined:
			return run{err: fmt.Errorf("%s: %w", plan.Describe(job.Entry), r.err)}
		case r.err != nil:
			s.fail(r.err)
		default:
			return r
		}
		if err := s.take(ctx); err != nil {
			return run{err: err}
		}
	}
}

// race runs a job in its slot's lane. One on the farm also runs here as soon as a core has
// nothing else to do, so a farm that is small, slow or stuck never keeps the build waiting.
func (p *pass) race(ctx context.Context, job *plan.Job, s *slot) run {
	if !s.lane.Remote || !s.reach.local {
		return p.runIn(ctx, s.lane, job)
	}
	ctx, cancel := context.WithCancel(ctx)
	var here run
	var rival sync.WaitGroup
	rival.Go(func() {
		spare := &slot{pool: s.pool, reach: reach{local: true}, spare: true}
		if spare.take(ctx) != nil {
			return
		}
		defer spare.release()
		here = p.runIn(ctx, spare.lane, job)
		if here.err == nil {
			cancel()
		}
	})
	there := p.runIn(ctx, s.lane, job)
	lost := ctx.Err() != nil
	cancel()
	rival.Wait()
	if lost && here.Result != nil {
		return here
	}
	return there
}
