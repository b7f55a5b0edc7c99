package worker

import (
	"context"
	"fmt"
	"sync"

	"github.com/shaderbuild/shaderbuild/compile/internal/backend"
)

// Setup is what a worker is started with.
type Setup struct {
	backend.Location
	Dir     string
	Environ func() []string
	// Key is equal for the setups whose workers can stand in for each other.
	Key any
}

// Pool keeps the workers that have no job. The zero Pool is ready.
type Pool struct {
	mu       sync.Mutex
	idle     map[any][]*Worker
	broken   map[any]error // libraries that would not load
	stopping sync.WaitGroup
}

// Acquire returns a free worker, starting one if it must.
func (p *Pool) Acquire(ctx context.Context, setup Setup) (*Worker, error) {
	if w, err := p.take(setup.Key); w != nil || err != nil {
		return w, err
	}
	w, err := startWorker(ctx, setup)
	if err == nil || ctx.Err() != nil {
		return w, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken[setup.Key] = fmt.Errorf("%s does not load: %w", setup.Library, err)
	return nil, p.broken[setup.Key]
}

func (p *Pool) take(key any) (*Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle == nil {
		p.idle = map[any][]*Worker{}
		p.broken = map[any]error{}
	}
	for len(p.idle[key]) > 0 {
		last := len(p.idle[key]) - 1 // the last one used is the warmest
		w := p.idle[key][last]
		p.idle[key] = p.idle[key][:last]
		if w.Alive() {
			return w, nil
		}
		p.stopping.Go(w.Stop)
	}
	return nil, p.broken[key]
}

// Release takes a worker back.
func (p *Pool) Release(w *Worker) {
	if w.spent {
		p.stopping.Go(w.Stop)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[w.key] = append(p.idle[w.key], w)
}

// Close stops the workers, and returns when they are gone. The Pool can be used again.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, workers := range p.idle {
		for _, w := range workers {
			p.stopping.Go(w.Stop)
		}
	}
	clear(p.idle)
	clear(p.broken)
	p.mu.Unlock()
	p.stopping.Wait()
}
