package build

import (
	"fmt"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// explain says why each miss is one, if that was asked for.
func (s *scheduler) explain(misses []miss) []string {
	reasons := make([]string, len(misses))
	if !s.Explain {
		return reasons
	}
	for i, m := range misses {
		c := m.entry.Job.Compiler
		before, known := s.last.Tools[c]
		switch {
		case len(m.older) > 0:
			if reasons[i] = s.sources.Explain(m.older[0].Deps); reasons[i] == "" {
				reasons[i] = "its result is no longer in the cache"
			}
		case known && before.Identity != s.tools[c].Identity:
			reasons[i] = fmt.Sprintf("%s changed", c)
		case known:
			reasons[i] = "it is new, its settings changed, or it failed last time"
		default:
			reasons[i] = "it is not in the cache"
		}
	}
	return reasons
}

// blame says which entry a compiler's diagnostic belongs to.
func blame(d diag.Diagnostic, e *manifest.Entry) diag.Diagnostic {
	d.In = describeEntry(e)
	if strings.HasPrefix(d.Message, compile.NoEntryPoint) { // the mistake is most likely in the manifest
		d.Place = e.Family.Key.Place()
	}
	return d
}
