package driver

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shaderbuild/shaderbuild/internal/base/process"
)

// TestMain stands in for a driver, since no real one crashes or hangs on demand. A pipeline's entry says what to do.
func TestMain(m *testing.M) {
	if !role.IsOurs() {
		os.Exit(m.Run())
	}
	in, out := process.Parent()
	var wanted string
	if in.Decode(&wanted) != nil || wanted == "crash" || out.Encode(opened{}) != nil {
		os.Exit(3)
	}
	for p := (Pipeline{}); in.Decode(&p) == nil; {
		switch p.Stages[0].Entry {
		case "crash":
			os.Exit(3)
		case "hang":
			time.Sleep(time.Hour)
		}
		_ = out.Encode(Answer{Executables: []Executable{{Name: p.Stages[0].Entry}}}) // the test fails without it
	}
}

func TestOnePipelineCannotStopTheOthers(t *testing.T) {
	d, err := Open(t.Context(), "", 1, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	for entry, failure := range map[string]string{"crash": "it crashed (exit status 3)", "hang": "did not finish"} {
		if entry == "hang" {
			d.timeout = 50 * time.Millisecond
		}
		got := d.Measure(t.Context(), &Pipeline{Stages: []Stage{{Entry: entry}}})
		if !strings.Contains(got.Failure, failure) || !got.Transient {
			t.Errorf("%s gives %+v", entry, got)
		}
		d.timeout = time.Minute
		if got := d.Measure(t.Context(), &Pipeline{Stages: []Stage{{Entry: "next"}}}); len(got.Executables) != 1 {
			t.Errorf("after a %s, the next gives %+v", entry, got)
		}
	}
}

func TestADriverThatCrashesAtOnce(t *testing.T) {
	_, err := Open(t.Context(), "crash", 1, time.Minute)
	if err == nil || !strings.Contains(err.Error(), "did not start") {
		t.Errorf("the error is %v", err)
	}
}
