package compile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// Tool is a compiler as it is installed.
type Tool struct {
	Compiler   Compiler
	Executable string // absolute
	Library    string // the executable's own, or ""
	// Files are the executable and the libraries that it may load.
	Files []string
	// Opaque means that Files may not be the compiler, as with a wrapper, so only [Tool.Version] tells when it changes.
	Opaque bool

	noLibrary error
}

// Install tells how to get the compiler on this system.
func (c Compiler) Install() string {
	sdk := "install the Vulkan SDK from https://vulkan.lunarg.com"
	if runtime.GOOS == "windows" {
		sdk += " (winget install KhronosGroup.VulkanSDK)"
	}
	if other := c.backend().install[runtime.GOOS]; other != "" {
		return sdk + ", or " + other
	}
	return sdk
}

// FindProgram looks for a program on PATH, then under VULKAN_SDK.
func FindProgram(name string) (string, error) {
	candidates := []string{name}
	if sdk := os.Getenv("VULKAN_SDK"); sdk != "" {
		candidates = append(candidates, filepath.Join(sdk, "bin", name), filepath.Join(sdk, "Bin", name))
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH or under VULKAN_SDK", name)
}

// Find locates a compiler: at path if that is not empty, else as [FindProgram] does.
func Find(c Compiler, path string) (*Tool, error) {
	if path == "" {
		found, err := FindProgram(string(c))
		if err != nil {
			return nil, err
		}
		return inspectTool(c, found)
	}
	found, err := exec.LookPath(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not at %s, or cannot be run", c, path)
	}
	return inspectTool(c, found)
}

func inspectTool(c Compiler, found string) (*Tool, error) {
	found, err := filepath.Abs(found)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(found)
	if err != nil {
		return nil, err
	}
	tool := &Tool{Compiler: c, Executable: found, Files: []string{resolved}, Opaque: true}
	// A link to a program of another name is a launcher, which goes by the name it was called by.
	if !isNative(resolved) || !strings.HasPrefix(strings.ToLower(filepath.Base(resolved)), string(c)) && resolved != found {
		tool.noLibrary = errors.New("the executable is a wrapper")
		return tool, nil
	}
	tool.Executable = resolved
	tool.noLibrary = errors.New("its library is not beside it")
	tool.findLibraries()
	return tool, nil
}

func isNative(path string) bool {
	magic := make([]byte, 4)
	if file, err := os.Open(path); err == nil {
		_, _ = io.ReadFull(file, magic) // a short file matches nothing
		_ = file.Close()
	}
	return slices.ContainsFunc([]string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) })
}

// findLibraries looks where the Vulkan SDK, release archives and system packages put them.
func (t *Tool) findLibraries() {
	backend := t.Compiler.backend()
	bin := filepath.Dir(t.Executable)
	dirs := []string{bin}
	var overrides []string
	if runtime.GOOS != "windows" {
		machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
		for _, lib := range []string{"lib", "lib64", "lib/" + machine + "-linux-gnu"} {
			dirs = append(dirs, filepath.Join(bin, "..", lib))
		}
		if filepath.Base(bin) == "bin" && (filepath.Dir(bin) == "/usr" || filepath.Dir(bin) == "/usr/local") {
			dirs = dirs[1:] // a system's bin folder is long, and holds no libraries
		}
		overrides = filepath.SplitList(os.Getenv("LD_LIBRARY_PATH") + ":" + os.Getenv("DYLD_LIBRARY_PATH"))
	}
	for i, dir := range append(dirs, overrides...) {
		names := relatedFiles(dir, backend.related)
		for _, name := range names {
			if file, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil && !slices.Contains(t.Files, file) {
				t.Files = append(t.Files, file)
			}
		}
		at := slices.IndexFunc(backend.libraries, func(name string) bool { return slices.Contains(names, name) })
		if at < 0 {
			continue
		}
		library := filepath.Join(dir, backend.libraries[at])
		if i < len(dirs) && t.Library == "" && t.Opaque {
			t.Library, t.Opaque = library, false
		} else if i >= len(dirs) && t.Library != "" && !depgraph.SameFile(library, t.Library) {
			t.Library, t.noLibrary = "", fmt.Errorf("the library search path offers it %s, which is not its own", library)
		}
	}
}

func relatedFiles(dir string, parts []string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // what could not be listed cannot be loaded
	all := slices.Clone(names)
	names = slices.DeleteFunc(names, func(name string) bool {
		if release, ok := strings.CutSuffix(name, "d.dll"); ok && slices.Contains(all, release+".dll") {
			return true // the SDK's debug builds are huge, and never loaded
		}
		name = strings.ToLower(name)
		return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) ||
			!strings.Contains(name, ".so") && !strings.HasSuffix(name, ".dylib") && !strings.HasSuffix(name, ".dll")
	})
	slices.Sort(names)
	return names
}

// Version runs the executable and returns what it says of itself.
func (t *Tool) Version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	flag := "--version"
	if t.Compiler == Slangc {
		flag = "-v"
	}
	output, err := command(ctx, t.Executable, flag).CombinedOutput()
	text := strings.Join(strings.Fields(string(output)), " ")
	if err != nil {
		return "", fmt.Errorf("%s %s failed (%w): %s", t.Executable, flag, err, text)
	}
	return strings.TrimSuffix(text, " Target: SPIR-V 1.0"), nil
}
