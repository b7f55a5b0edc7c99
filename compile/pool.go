package compile

import (
	"context"
	"fmt"
	"sync"
)

// pool keeps the workers that have no job. The zero pool is ready.
type pool struct {
	mu       sync.Mutex
	idle     map[*Tool][]*worker
	broken   map[*Tool]error // libraries that would not load
	stopping sync.WaitGroup
}

// acquire returns a free worker, starting one in the folder dir if it must.
func (p *pool) acquire(ctx context.Context, tool *Tool, dir string) (*worker, error) {
	if w, err := p.take(tool); w != nil || err != nil {
		return w, err
	}
	w, err := startWorker(ctx, tool, dir)
	if err == nil || ctx.Err() != nil {
		return w, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken[tool] = fmt.Errorf("%s does not load: %w", tool.Library, err)
	return nil, p.broken[tool]
}

func (p *pool) take(tool *Tool) (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle == nil {
		p.idle, p.broken = map[*Tool][]*worker{}, map[*Tool]error{}
	}
	for len(p.idle[tool]) > 0 {
		last := len(p.idle[tool]) - 1 // the last one used is the warmest
		w := p.idle[tool][last]
		p.idle[tool] = p.idle[tool][:last]
		if w.alive() {
			return w, nil
		}
		p.stopping.Go(w.stop)
	}
	return nil, p.broken[tool]
}

func (p *pool) release(tool *Tool, w *worker) {
	if w.spent {
		p.stopping.Go(w.stop)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle[tool] = append(p.idle[tool], w)
}

func (p *pool) close() {
	p.mu.Lock()
	for _, workers := range p.idle {
		for _, w := range workers {
			p.stopping.Go(w.stop)
		}
	}
	clear(p.idle)
	clear(p.broken)
	p.mu.Unlock()
	p.stopping.Wait()
}
