package main

import (
	"io"
	"sync"
	"time"
)

// queue is a writer that never waits, so that watch mode keeps building when nobody reads what it prints.
type queue struct {
	limit int // of the bytes held; past it the oldest writes are dropped, each whole

	mu      sync.Mutex
	pending [][]byte
	size    int
	wake    chan struct{}
	done    chan struct{}
}

func newQueue(out io.Writer) *queue {
	q := &queue{limit: 64 << 20, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for range q.wake {
			for data := q.next(); data != nil; data = q.next() {
				_, _ = out.Write(data) // a reader that has gone is no reason to stop
			}
		}
	}()
	return q
}

func (q *queue) Write(data []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending, q.size = append(q.pending, append([]byte{}, data...)), q.size+len(data)
	for q.size > q.limit && len(q.pending) > 1 {
		q.pop()
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return len(data), nil
}

func (q *queue) next() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.pending) == 0 {
		return nil
	}
	return q.pop()
}

func (q *queue) pop() []byte {
	data := q.pending[0]
	q.pending[0], q.pending, q.size = nil, q.pending[1:], q.size-len(data)
	return data
}

// close gives a reader a moment to take the rest. Nothing may be written afterwards.
func (q *queue) close() {
	close(q.wake)
	select {
	case <-q.done:
	case <-time.After(200 * time.Millisecond):
	}
}
