//go:build !windows

package plugins

import (
	"os"
	"os/exec"
	"syscall"
)

// startTethered starts a command that ends when this process does, however that
// comes about. It returns a function that kills it and its descendants.
func startTethered(command *exec.Cmd) (killAll func(), err error) {
	lifeline, held, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer lifeline.Close()
	command.ExtraFiles = append([]*os.File{lifeline}, command.ExtraFiles...)
	command.SysProcAttr = processAttributes()
	if err := command.Start(); err != nil {
		held.Close()
		return nil, err
	}
	group := command.Process.Pid
	killGroupAtEnd(lifeline, group)
	return func() {
		_ = syscall.Kill(-group, syscall.SIGKILL) // the group may be gone already
		_ = command.Process.Kill()                // in case it left the group
		held.Close()
	}, nil
}
