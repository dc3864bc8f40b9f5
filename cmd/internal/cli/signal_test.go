//go:build unix

package cli

import (
	"errors"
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

func TestRejectsAreKeptThoughTheSummaryMeetsAClosedPipe(t *testing.T) {
	s := newShell(t)
	check(t, os.WriteFile(filepath.Join(s.dir, "in.csv"), []byte("a,b\n1,2\n3,4\n5,6,7\n8,9\n"), 0o644))
	reader, writer, err := os.Pipe()
	check(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	command := s.command("exec rugo convert in.csv out.parquet --rejects bad.csv")
	command.Stdout = writer
	check(t, command.Run())
	if got := s.run("cat bad.csv"); !strings.Contains(got, "5,6,7") {
		t.Errorf("got %q", got)
	}
}
