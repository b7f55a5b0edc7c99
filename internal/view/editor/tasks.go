package editor

import "github.com/shaderbuild/shaderbuild/internal/base/rootpath"

// The lines of shaderbuild that a task of VS Code reads. The expressions mean the same in JavaScript and in Go.
const (
	beginsPattern = `^\d\d:\d\d:\d\d building$`
	endsPattern   = `^\d\d:\d\d:\d\d (errors mended; )?(failed with |[\d,]+ entry point)`
	linePattern   = `^(.+?)\((\d+)(?:,(\d+))?\): (error|warning) SB\d+: (.*)$`
	filePattern   = `^(?:shaderbuild|(.+?)) : (error|warning) SB\d+: (.*)$`
)

const tasksKey = "tasks"

type object = map[string]any

// Tasks returns the content of a tasks.json that builds and watches the manifest in root, for a workspace in dir.
func Tasks(root, dir string) any {
	task := func(command string, isBackground bool) object {
		// VS Code drops a problem that has no line, unless its pattern says that it is about a whole file.
		matchers := []object{
			{"pattern": object{"regexp": linePattern, "file": 1, "line": 2, "column": 3, "severity": 4, "message": 5}},
			{"pattern": object{"regexp": filePattern, "kind": "file", "file": 1, "severity": 2, "message": 3}},
		}
		for _, matcher := range matchers {
			matcher["owner"] = "shaderbuild"
			matcher["fileLocation"] = "absolute"
			if isBackground {
				matcher["background"] = object{"beginsPattern": beginsPattern, "endsPattern": endsPattern}
			}
		}
		return object{
			"label":          "shaderbuild: " + command,
			"type":           "process",
			"command":        "shaderbuild",
			"args":           []string{command, "--diagnostics", "msvc", "--quiet"},
			"options":        object{"cwd": "${workspaceFolder}/" + rootpath.From(dir, root)},
			"group":          "build",
			"isBackground":   isBackground,
			"problemMatcher": matchers,
		}
	}
	return object{"version": "2.0.0", tasksKey: []object{task("build", false), task("watch", true)}}
}
