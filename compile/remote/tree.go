package remote

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/wire"
)

// folder is part of an action's inputs. It is sent as
//
//	Directory     { repeated files = 1; repeated directories = 2; repeated symlinks = 3 }
//	FileNode      { name = 1; digest = 2; is_executable = 4 }
//	DirectoryNode { name = 1; digest = 2 }
//	SymlinkNode   { name = 1; target = 2 }
//
// with each list in order of name, so that equal folders have equal digests.
type folder struct {
	files   map[string]blob
	folders map[string]*folder
	links   map[string]string
}

// at returns the folder at a clean relative path, making it if need be.
func (f *folder) at(dir string) *folder {
	for name := range strings.SplitSeq(dir, "/") {
		if name == "" || name == "." {
			continue
		}
		if f.folders == nil {
			f.folders = map[string]*folder{}
		}
		if f.folders[name] == nil {
			f.folders[name] = &folder{}
		}
		f = f.folders[name]
	}
	return f
}

func (f *folder) add(name string, content blob) {
	if f = f.at(path.Dir(name)); f.files == nil {
		f.files = map[string]blob{}
	}
	f.files[path.Base(name)] = content
}

func (f *folder) link(name, target string) {
	if f = f.at(path.Dir(name)); f.links == nil {
		f.links = map[string]string{}
	}
	f.links[path.Base(name)] = target
}

// encode appends every blob under the folder to blobs, and last the folder's own.
func (f *folder) encode(blobs []blob) []blob {
	var directory wire.Message
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		file := f.files[name]
		blobs = append(blobs, file)
		directory = directory.Bytes(1, wire.Message{}.Text(1, name).Bytes(2, file.encode()).Bool(4, file.executable))
	}
	for _, name := range slices.Sorted(maps.Keys(f.folders)) {
		blobs = f.folders[name].encode(blobs)
		directory = directory.Bytes(2, wire.Message{}.Text(1, name).Bytes(2, blobs[len(blobs)-1].encode()))
	}
	for _, name := range slices.Sorted(maps.Keys(f.links)) {
		directory = directory.Bytes(3, wire.Message{}.Text(1, name).Text(2, f.links[name]))
	}
	return append(blobs, messageBlob(directory))
}
