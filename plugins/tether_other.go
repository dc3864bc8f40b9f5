//go:build !windows && !linux

package plugins

import (
	"os"
	"syscall"
)

func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// killGroupAtEnd leaves it to the plugin to watch the pipe.
func killGroupAtEnd(*os.File, int) {}
