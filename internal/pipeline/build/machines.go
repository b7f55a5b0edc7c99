package build

import (
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/actions"
)

// machines are the places where jobs run.
type machines struct {
	all *actions.Pool
	// urgent is for what a running game needs. It is on this machine, and has
	// slots of its own, so that it never waits for jobs that an earlier build began.
	urgent *actions.Pool
	warned bool
}

func newMachines(options *Options, runner *compile.Runner) *machines {
	local := actions.Lane{Executor: runner, Slots: options.Parallel}
	return &machines{all: actions.NewPool(local), urgent: actions.NewPool(local)}
}

// takeErr says once why a lane is no longer used.
func (m *machines) takeErr() error {
	if m.warned {
		return nil
	}
	err := m.all.Err()
	m.warned = err != nil
	return err
}
