package embed

import (
	"github.com/shaderbuild/shaderbuild/internal/pipeline/embed/old"
)

// Module is a linked module, for package build.
type Module = old.Module

// The route that package build still takes.
var (
	NewModule = old.NewModule
	Generate  = old.Generate
)
