//go:build unix

package cli

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestASignalLeavesTheOldOutputAndNothingElse(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		if signal == syscall.SIGKILL && runtime.GOOS != "linux" {
			continue // only Linux has files without names
		}
		s := newShell(t)
		check(t, os.WriteFile(filepath.Join(s.dir, "out.parquet"), []byte("old"), 0o644))
		command := s.command("exec rugo convert --overwrite - out.parquet")
		stdin := must(command.StdinPipe())
		check(t, command.Start())
		// Far more than a pipe and the spool's read-ahead hold, so the conversion is under way.
		must(io.WriteString(stdin, "id,note\n"+strings.Repeat("1,some words\n", 3_000_000)))
		check(t, command.Process.Signal(signal))
		if _ = command.Wait(); command.ProcessState.ExitCode() != status {
			t.Errorf("%v: %v", signal, command.ProcessState)
		}
		if got := s.run(`ls -A . "$TMPDIR" | grep -v : | grep .; cat out.parquet`); got != "out.parquet\ntrips.csv\nold" {
			t.Errorf("%v left %q", signal, got)
		}
	}
}
