package compile

import (
	"os"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

func selfPath() (string, error) { return os.Executable() }

func workerEnvironment() []string { return nil }
