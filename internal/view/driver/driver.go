// Package driver asks a Vulkan driver what its own compiler makes of a pipeline, through
// VK_KHR_pipeline_executable_properties. A driver can crash or hang on any shader, so it runs in a worker,
// which is this same program.
package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/shaderbuild/shaderbuild/internal/base/process"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/stages"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Device tells one GPU's compiler from every other.
type Device struct {
	Name   string `json:"name"`
	Driver string `json:"driver"` // its name and version
	// Build is the driver's own mark for compilers that give equal code.
	Build string `json:"build"`
	// Tuning has the variables of the environment that can change the code, as NAME=VALUE.
	Tuning []string `json:"tuning,omitempty"`
}

func (d *Device) String() string {
	return strings.Join(append([]string{d.Name, d.Driver}, d.Tuning...), ", ")
}

// Pipeline is all that a driver is told of one. Whatever else Vulkan wants is the same for all.
type Pipeline struct {
	Stages []Stage
	Layout stages.Layout

	Extensions       []string       // of SPIR-V
	ColorOutputs     []spirv.Scalar // by location, the type of a component; "" for a gap
	InputAttachments uint32
	InputPrimitive   string // of a geometry shader
}

// Stage is a shader of a pipeline.
type Stage struct {
	Stage spirv.Stage
	Entry string
	Code  []byte
}

// Executable is a program that the driver has made of one stage, or of several.
type Executable struct {
	Name       string             `json:"name"`
	Stages     spirv.Stage        `json:"-" cbor:"stages"`
	Statistics map[string]float64 `json:"statistics"` // under the driver's own names
}

// Answer is what a driver says of a pipeline.
type Answer struct {
	Executables []Executable `json:"executables,omitempty"`
	// Milliseconds is how long the driver took to make the pipeline, whenever that was.
	Milliseconds float64 `json:"milliseconds,omitempty"`
	Failure      string  `json:"failure,omitempty"`
	// Transient means that the next try may succeed, as after a crash.
	Transient bool `json:"-"`
}

// Driver has the workers for one device. It is safe for concurrent use.
type Driver struct {
	Device
	wanted  string
	timeout time.Duration
	idle    chan *process.Worker
}

// Open finds the first device that reports statistics, among those whose name has the text wanted in any letter case.
// workers is the most pipelines that will be measured at once, and timeout how long each may take.
func Open(ctx context.Context, wanted string, workers int, timeout time.Duration) (*Driver, error) {
	d := &Driver{wanted: wanted, timeout: timeout, idle: make(chan *process.Worker, workers)}
	ctx, cancel := d.limit(ctx)
	defer cancel()
	w, device, err := startWorker(ctx, wanted)
	if _, crashed := errors.AsType[process.Crash](err); crashed {
		return nil, fmt.Errorf("the Vulkan driver did not start: %w", err)
	} else if err != nil {
		return nil, err
	}
	d.Device = device
	d.Tuning = tuning()
	d.idle <- w
	return d, nil
}

// tuning goes by the prefixes that Mesa's and AMD's drivers give their variables.
func tuning() (variables []string) {
	for _, variable := range os.Environ() {
		prefix, _, _ := strings.Cut(variable, "_")
		if slices.Contains([]string{"RADV", "ACO", "NIR", "ANV", "NVK", "NAK"}, prefix) ||
			strings.HasPrefix(variable, "INTEL_DEBUG=") {
			variables = append(variables, variable)
		}
	}
	slices.Sort(variables)
	return variables
}

func (d *Driver) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d.timeout, fmt.Errorf("it did not finish within %v", d.timeout))
}

// Measure has the driver make a pipeline. After a crash, the next pipeline gets a new worker.
func (d *Driver) Measure(ctx context.Context, p *Pipeline) Answer {
	ctx, cancel := d.limit(ctx)
	defer cancel()
	var w *process.Worker
	var err error
	select {
	case w = <-d.idle:
	default:
		w, _, err = startWorker(ctx, d.wanted)
	}
	var answer Answer
	if err == nil {
		err = w.Exchange(ctx, p, &answer)
	}
	if err != nil {
		return Answer{Failure: "the driver failed: " + err.Error(), Transient: true}
	}
	d.idle <- w
	return answer
}

// Close stops the workers. No pipeline may be under way.
func (d *Driver) Close() {
	for len(d.idle) > 0 {
		(<-d.idle).Stop()
	}
}
