package actions

import (
	"cmp"
	"context"
	"sync"

	"github.com/shaderbuild/shaderbuild/compile"
)

// Lane is a place where jobs can run, some number at once.
type Lane struct {
	Executor compile.Executor
	Slots    int
	Remote   bool
}

// Pool hands out the slots of its lanes. A lane whose executor returns an error is used no more.
type Pool struct {
	free chan *Lane
	dead chan struct{} // closed when no lane is left

	mu     sync.Mutex
	lanes  int
	failed map[*Lane]bool
	err    error
}

// NewPool returns a pool that fills the lanes in the order given.
func NewPool(lanes ...Lane) *Pool {
	slots := 0
	for _, lane := range lanes {
		slots += lane.Slots
	}
	p := &Pool{free: make(chan *Lane, slots), dead: make(chan struct{}), lanes: len(lanes), failed: map[*Lane]bool{}}
	for i := range lanes {
		for range lanes[i].Slots {
			p.free <- &lanes[i]
		}
	}
	return p
}

// Err returns why the first lane that failed did, or nil.
func (p *Pool) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// slot is the right to run one job.
type slot struct {
	pool *Pool
	lane *Lane // nil while it is not held
}

// take waits for a free slot in any lane.
func (s *slot) take(ctx context.Context) error {
	for s.lane == nil && ctx.Err() == nil {
		select {
		case lane := <-s.pool.free:
			s.pool.mu.Lock()
			if !s.pool.failed[lane] {
				s.lane = lane
			}
			s.pool.mu.Unlock()
		case <-s.pool.dead:
			return s.pool.Err()
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		s.release()
	}
	return ctx.Err()
}

func (s *slot) release() {
	if s.lane != nil {
		s.pool.free <- s.lane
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
	p := s.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.failed[s.lane] {
		p.failed[s.lane], p.err = true, cmp.Or(p.err, err)
		if len(p.failed) == p.lanes {
			close(p.dead)
		}
	}
	s.lane = nil
}
