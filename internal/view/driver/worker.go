package driver

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"runtime"

	"github.com/shaderbuild/shaderbuild/internal/base/native"
	"github.com/shaderbuild/shaderbuild/internal/base/process"
)

// role is that of a worker that calls a driver. These are its messages:
//
//	parent: the name of a device    worker: opened
//	parent: Pipeline                worker: Answer
const role process.Role = "--driver-worker"

type opened struct {
	Device Device
	Err    string
}

func startWorker(ctx context.Context, wanted string) (*process.Worker, Device, error) {
	// We keep the answers, so a driver need not fill the user's disk with its own copies of the code.
	w, err := role.Start("", append(os.Environ(), "MESA_SHADER_CACHE_DISABLE=true", "__GL_SHADER_DISK_CACHE=0"))
	if err != nil {
		return nil, Device{}, err
	}
	var reply opened
	if err := w.Exchange(ctx, wanted, &reply); err != nil {
		return nil, Device{}, err
	}
	if reply.Err != "" {
		w.Stop()
		return nil, Device{}, errors.New(reply.Err)
	}
	return w, reply.Device, nil
}

func init() {
	if role.IsOurs() {
		runtime.LockOSThread() // the main thread has the largest stack, except on Windows
	}
}

// ServeWorker turns the process into a worker, never to return, if a [Driver] started it as one.
func ServeWorker() {
	if !role.IsOurs() {
		return
	}
	native.OnLargeStack(func() { serve(process.Parent()) })
	os.Exit(0)
}

func serve(in *gob.Decoder, out *gob.Encoder) {
	var wanted string
	if in.Decode(&wanted) != nil {
		return
	}
	d, err := openDevice(wanted)
	if err != nil {
		_ = out.Encode(opened{Err: err.Error()}) // the parent takes silence for a crash
		return
	}
	for err = out.Encode(opened{Device: d.Device}); err == nil; {
		var p Pipeline
		if err = in.Decode(&p); err == nil {
			err = out.Encode(d.measure(&p))
		}
	}
}
