package remote

import (
	"math"
	"path"
	"slices"
	"strings"

	re "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
)

// action is a command as the server knows it.
type action struct {
	digest         *re.Digest
	blobs          []blob   // all that it needs, itself included
	files, folders []string // its outputs, sorted
}

// newAction describes a command. Its error is [LocalOnly].
func (c *config) newAction(cmd *compile.Command, tool *toolFiles, inputs *folder) (*action, error) {
	a := &action{}
	for _, output := range slices.Sorted(slices.Values(cmd.Outputs)) {
		if name, isFolder := strings.CutSuffix(output, "/"); isFolder {
			a.folders = append(a.folders, name)
		} else {
			a.files = append(a.files, name)
		}
	}
	slices.Sort(a.folders)
	outputs := slices.Concat(a.files, a.folders, placeholders(cmd.Dir, inputs))
	slices.Sort(outputs)

	// The tool's options say where its libraries are on this machine. There they are all on the search path.
	args := cmd.Args[len(cmd.Tool.Options):]
	toolDir := rootpath.From(cmd.Dir, toolFolder) + "/"
	//nolint:staticcheck // older servers read the outputs and the platform from the deprecated fields
	command := &re.Command{
		Arguments: append([]string{toolDir + tool.executable}, args...),
		EnvironmentVariables: []*re.Command_EnvironmentVariable{
			{Name: "LD_LIBRARY_PATH", Value: toolDir + "bin:" + toolDir + "lib"},
		},
		WorkingDirectory:  cmd.Dir,
		OutputPaths:       outputs,
		OutputFiles:       a.files,
		OutputDirectories: a.folders,
		Platform:          c.platform,
	}

	inputs.folders[toolFolder] = tool.folder
	var list blobList
	a.digest = list.addMessage(&re.Action{
		CommandDigest:   list.addMessage(command),
		InputRootDigest: inputs.encode(&list),
		Timeout:         &durationpb.Duration{Seconds: int64(math.Ceil(c.jobTimeout.Seconds()))},
		Platform:        c.platform,
	})
	a.blobs = list.blobs
	return a, list.err
}

// placeholders names an output, which is never written, below each folder of the inputs.
//
// Some servers, such as Buildfarm, replace a folder that has no output below it with a link into their store.
// From there ".." leads elsewhere, and a compiler that resolves links would see other paths than on this machine.
func placeholders(workingDir string, inputs *folder) []string {
	var names []string
	for _, dir := range inputs.leaves("") {
		names = append(names, rootpath.From(workingDir, path.Join(dir, "shaderbuild-placeholder")))
	}
	return names
}
