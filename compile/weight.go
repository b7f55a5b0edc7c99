package compile

import (
	"bytes"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
)

// Weigh returns, for each job, how many bytes its source and all that it may include have. Before
// a job has run, that is the best cheap sign of how long it takes. Jobs with one source get one weight.
func Weigh(files Files, jobs []*Job) []int {
	first := map[string]int{}
	for i := len(jobs) - 1; i >= 0; i-- {
		first[jobs[i].Source] = i
	}
	weights, all := make([]int, len(jobs)), view{shelf: &shelf{Files: files}}
	_ = parallel.Each(len(jobs), func(i int) error { // the compile reports a file that cannot be read
		if first[jobs[i].Source] != i {
			return nil
		}
		for _, n := range newIncludeGraph(jobs[i], newReader(all)).order {
			weights[i] += len(n.text)
		}
		return nil
	})
	for i, job := range jobs {
		weights[i] = weights[first[job.Source]]
	}
	return weights
}

// MentionsAll reports whether each of some names occurs in the job's source or in what that may include.
func (j *Job) MentionsAll(files Files, names []string) bool {
	reached := newIncludeGraph(j, newReader(view{shelf: &shelf{Files: files}})).order
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(reached, func(n *node) bool { return bytes.Contains(n.text, []byte(name)) })
	})
}
