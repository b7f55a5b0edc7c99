package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/shaderbuild/shaderbuild/cache"
	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/compile/download"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/actions"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// origin is where a compiler comes from: a path, or else an archive, or else PATH and VULKAN_SDK.
type origin struct {
	Path    string
	Archive download.Archive
}

func originOf(pin manifest.Tool, platform string) origin {
	if d := pin.Downloads[platform]; pin.Path == "" {
		return origin{Archive: download.Archive{URL: d.URL, SHA256: d.SHA256, Path: d.Path}}
	}
	return origin{Path: pin.Path}
}

func (o origin) isDownload() bool { return o.Archive.URL != "" }

// toolPin is all that the manifest says of the compiler for one toolchain.
type toolPin struct {
	Toolchain actions.Toolchain
	Platform  string // that it runs on
	Version   string
	Origin    origin
	DXC       origin // with which slangc makes DXIL
}

func needsDXC(chain actions.Toolchain) bool {
	return chain == actions.Toolchain{Compiler: compile.Slangc, Format: compile.DXIL}
}

// pinOf chooses the downloads for the platform abroad if the manifest has them, and otherwise what it says for this one.
func pinOf(pins map[compile.Compiler]manifest.Tool, chain actions.Toolchain, abroad string) toolPin {
	on := func(platform string) toolPin {
		pin := toolPin{Toolchain: chain, Platform: platform, Version: pins[chain.Compiler].Version, Origin: originOf(pins[chain.Compiler], platform)}
		if needsDXC(chain) {
			pin.DXC = originOf(pins[compile.DXC], platform)
		}
		return pin
	}
	if pin := on(abroad); pin.Origin.isDownload() {
		return pin
	}
	return on(download.Platform())
}

func (p toolPin) foreign() bool { return p.Platform != download.Platform() }

// find locates the compiler. It downloads nothing.
func (p toolPin) find(ctx context.Context, root string, disk *cache.Disk) (*compile.Tool, error) {
	at := func(c compile.Compiler, o origin) (*compile.Tool, error) {
		executable, kept := download.Kept(download.Folder(disk.Dir), o.Archive)
		switch {
		case kept:
			return compile.Downloaded(c, executable, p.Platform)
		case o.isDownload() || p.foreign():
			return nil, fmt.Errorf("%s has not been downloaded for %s", c, p.Platform)
		}
		return compile.Find(c, pinnedPath(root, o.Path))
	}
	c, format := p.Toolchain.Compiler, p.Toolchain.Format
	if !p.Origin.isDownload() && p.DXC == (origin{}) {
		return compile.FindFor(ctx, c, format, pinnedPath(root, p.Origin.Path), disk)
	}
	tool, err := at(c, p.Origin)
	if err == nil {
		tool.Equip(format, func() (*compile.Tool, error) { return at(compile.DXC, p.DXC) })
	}
	return tool, err
}

func pinnedPath(root, pin string) string {
	if pin == "" {
		return ""
	}
	return depgraph.OSPath(root, pin)
}

// fetch downloads what the pin needs and the cache lacks.
func (p toolPin) fetch(ctx context.Context, options *Options, pins map[compile.Compiler]manifest.Tool) error {
	folder := download.Folder(options.Cache.Dir)
	one := func(c compile.Compiler, o origin) error {
		if _, kept := download.Kept(folder, o.Archive); kept || !o.isDownload() {
			return nil
		}
		var progress download.Progress
		if options.Download != nil {
			var finish func()
			progress, finish = options.Download(fmt.Sprintf("%s for %s", c, p.Platform))
			defer finish()
		}
		_, err := download.Fetch(ctx, folder, o.Archive, progress)
		table := pins[c].Downloads[p.Platform].Key
		if wrong, ok := errors.AsType[*download.FieldError](err); ok {
			return diag.Errorf(table.Child(wrong.Field).Place(), "%s", wrong.Cause).WithHint("%s", wrong.Fix)
		} else if err != nil {
			return diag.Errorf(table.Place(), "%v", err).WithHint("pin another archive, or use an installed compiler with --tool %s=PATH", c)
		}
		return nil
	}
	if err := one(p.Toolchain.Compiler, p.Origin); err != nil {
		return err
	}
	return one(compile.DXC, p.DXC)
}
