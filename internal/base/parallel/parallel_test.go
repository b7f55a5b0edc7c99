package parallel_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
)

func TestEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		calls := make([]int, n)
		err := parallel.Limited(n, 7, func(i int) error { calls[i]++; return nil })
		if err != nil || !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d indexes: calls %v, error %v", n, calls, err)
		}
	}
}

func TestLowestErrorWins(t *testing.T) {
	later := make(chan struct{})
	err := parallel.Limited(2, 2, func(i int) error {
		if i == 0 {
			<-later
		} else {
			defer close(later)
		}
		return fmt.Errorf("index %d", i)
	})
	if err == nil || err.Error() != "index 0" {
		t.Errorf("got %v", err)
	}
}
