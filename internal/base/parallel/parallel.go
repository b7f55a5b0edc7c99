// Package parallel has the project's one parallel loop.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for each index below n, on as many goroutines as there are CPUs.
func Each(n int, do func(i int) error) error { return Limited(n, runtime.GOMAXPROCS(0), do) }

// Limited calls do for each index below n, starting them in order on at most
// limit goroutines. After an error it starts no more. It returns the error of
// the lowest index, so the outcome does not depend on timing.
func Limited(n, limit int, do func(i int) error) error {
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, n)
	for range min(n, limit) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if errs[i] = do(i); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	group.Wait()
	for _, err := range errs { // cmp.Or cannot compare an error that is a list
		if err != nil {
			return err
		}
	}
	return nil
}

// For is [Each] for steps that cannot fail.
func For(n int, do func(i int)) {
	_ = Each(n, func(i int) error {
		do(i)
		return nil
	})
}

// Ranges is [For] for steps that are too small to be handed out one by one.
func Ranges(n int, do func(start, end int)) {
	const size = 64
	For((n+size-1)/size, func(i int) { do(i*size, min(n, (i+1)*size)) })
}
