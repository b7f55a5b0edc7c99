//go:build unix

package disk

import (
	"os"
	"path/filepath"
)

func realPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = dir + "/" + path // not cleaned: after a link, only the system knows where ".." leads
	}
	return filepath.EvalSymlinks(path)
}
