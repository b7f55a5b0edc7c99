package compile

import (
	"context"
	"testing"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/internal/base/disk"
)

// askedFor answers every question, so that no compiler runs.
type askedFor struct {
	cache.Store
	keys map[cache.Key]bool
}

func (a askedFor) Get(_ context.Context, key cache.Key) ([]byte, bool) {
	a.keys[key] = true
	return nil, true
}

func TestAVerdictIsForOneFormatAndOneCopyOfACompiler(t *testing.T) {
	verdicts := askedFor{keys: map[cache.Key]bool{}}
	for _, file := range []named{{path: "dxc"}, {path: "sdk/dxc"}, {path: "dxc", stamp: disk.Stamp{Size: 1}}} {
		for _, format := range []Format{SPIRV, DXIL} {
			(&Tool{Compiler: DXC, names: []named{file}}).lacks(t.Context(), format, verdicts)
		}
	}
	if len(verdicts.keys) != 6 {
		t.Errorf("six verdicts have %d keys", len(verdicts.keys))
	}
}
