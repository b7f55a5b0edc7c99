package dxil_test

import (
	"fmt"
	"testing"

	"github.com/shaderbuild/shaderbuild/internal/base/dxil"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
)

// testdata/buffers.dxil is what dxc -T cs_6_6 made of testdata/buffers.hlsl.

func TestBuffers(t *testing.T) {
	buffers, err := dxil.Buffers(testkit.Read(t, "testdata/buffers.dxil"))
	testkit.Must(t, err)
	testkit.Same(t, "the buffers", fmt.Sprint(buffers), "map["+
		"Scene:[{a [{0 4} {16 4}]} {b [{20 4}]} {pair [{32 8} {40 4}]} {m [{48 4} {52 4} {64 4} {68 4}]}] "+
		"pairs:[{ [{0 8} {8 4} {16 8} {24 4}]}] results:[{ [{0 4} {4 4}]}]]")
}

func FuzzBuffers(f *testing.F) {
	container := testkit.Read(f, "testdata/buffers.dxil")
	f.Add(container)
	f.Add(container[:len(container)/3])
	f.Fuzz(func(t *testing.T, data []byte) {
		if buffers, err := dxil.Buffers(data); (buffers == nil) == (err == nil) {
			t.Errorf("want buffers or an error, got %v and %v", buffers, err)
		}
	})
}
