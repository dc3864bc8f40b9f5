package plugins

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// killGroupAtEnd has the kernel kill a process group when the pipe's other end
// closes. That reaches the children of a wrapper script, which Pdeathsig does
// not. Where it is refused, the plugin's own watch on the pipe remains.
func killGroupAtEnd(pipe *os.File, group int) {
	for _, step := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(pipe.Fd(), step[0], step[1]); err != nil {
			return
		}
	}
}
