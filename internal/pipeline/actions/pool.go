package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shaderbuild/shaderbuild/compile"
)

// Lane is a place where jobs can run, some number at once.
type Lane struct {
	Executor compile.Executor
	Slots    int
	Remote   bool
}

// lane is a Lane in a pool, whose mutex guards it.
type lane struct {
	Lane
	free   int
	failed bool
}

// reach is the kinds of lane that a job may use.
type reach struct{ local, remote bool }

func (r reach) allows(l *lane) bool {
	return !l.failed && (l.Remote && r.remote || !l.Remote && r.local)
}

// Pool hands out the slots of its lanes. A lane whose executor returns an error is used no more.
type Pool struct {
	mu     sync.Mutex
	lanes  []*lane
	claims []*claim // in the order in which they are served
	err    error
}

// claim is a wait for a slot. It is answered with a lane, or with nil once none is left that it could use.
type claim struct {
	reach  reach
	spare  bool
	answer chan *lane
}

// NewPool returns a pool that fills the lanes in the order given.
func NewPool(lanes ...Lane) *Pool {
	p := &Pool{}
	for _, l := range lanes {
		p.lanes = append(p.lanes, &lane{Lane: l, free: l.Slots})
	}
	return p
}

// Err returns why the first lane that failed did, or nil.
func (p *Pool) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Slots is how many jobs can run at once.
func (p *Pool) Slots() int { return p.slots(reach{local: true, remote: true}) }

// slots counts those within reach, free or not.
func (p *Pool) slots(r reach) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.lanes {
		if r.allows(l) {
			count += l.Slots
		}
	}
	return count
}

// change alters the pool, and then answers the claims that can be.
func (p *Pool) change(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
	p.claims = slices.DeleteFunc(p.claims, func(c *claim) bool {
		for _, l := range p.lanes {
			if l.free > 0 && c.reach.allows(l) {
				l.free--
				c.answer <- l
				return true
			}
		}
		hopeless := !slices.ContainsFunc(p.lanes, c.reach.allows)
		if hopeless {
			c.answer <- nil
		}
		return hopeless
	})
}

// slot is the right to run one job.
type slot struct {
	pool  *Pool
	reach reach
	// spare is for a job that is on the farm already. It gets only what no other job
	// waits for, and the last one sent comes first, since it is furthest from its end.
	spare bool
	lane  *lane // nil while it is not held
	// wentAbroad means that it has been in a remote lane. Other goroutines may read it.
	wentAbroad atomic.Bool
}

var errNoLane = errors.New("there is no machine that can run the job")

// take waits for a free slot within reach.
func (s *slot) take(ctx context.Context) error {
	p, c := s.pool, &claim{s.reach, s.spare, make(chan *lane, 1)}
	p.change(func() {
		at := slices.IndexFunc(p.claims, func(other *claim) bool { return other.spare })
		if at < 0 {
			at = len(p.claims)
		}
		p.claims = slices.Insert(p.claims, at, c)
	})
	withdraw := context.AfterFunc(ctx, func() {
		p.change(func() { c.reach = reach{} }) // it is answered with nil, unless it has been answered
	})
	s.lane = <-c.answer
	withdraw()
	switch {
	case ctx.Err() != nil:
		s.release()
		return ctx.Err()
	case s.lane == nil:
		return cmp.Or(p.Err(), errNoLane)
	case s.lane.Remote:
		s.wentAbroad.Store(true)
	default:
		s.reach.remote = false // a job that has begun here ends here
	}
	return nil
}

func (s *slot) release() {
	if s.lane != nil {
		s.pool.change(func() { s.lane.free++ })
		s.lane = nil
	}
}

// without lets another job use the slot while this one waits for something else.
func (s *slot) without(ctx context.Context, wait func()) error {
	s.release()
	wait()
	return s.take(ctx)
}

// fail gives up the slot, and its lane with it.
func (s *slot) fail(err error) {
	s.pool.change(func() { s.lane.failed, s.pool.err = true, cmp.Or(s.pool.err, err) })
	s.lane = nil
}
