package mosaiccmd

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core/formattest"
)

const goldenFolder = "../../../../formats/mosaic/testdata/golden"

// A step is a command with what it prints and its exit status.
type step struct {
	command, stdout string
	status          int
	// defective marks where Paimon's own command falls short.
	defective bool
}

func readTranscript(t *testing.T, path string) (steps []*step) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var s *step
	for line := range strings.Lines(string(content)) {
		switch {
		case strings.HasPrefix(line, "$ mosaic"):
			s = &step{command: strings.TrimSpace(line[len("$ mosaic"):])}
			steps = append(steps, s)
		case strings.HasPrefix(line, "[exit "):
			s.status, _ = strconv.Atoi(line[6:7])
		case strings.HasPrefix(line, "[note]"):
			s.defective = true
		case !strings.HasPrefix(line, "[stderr]"):
			s.stdout += line
		}
	}
	return steps
}

var argument = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

func newCommand(t *testing.T, line string) *cobra.Command {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { allocator.AssertSize(t, 0) })
	cmd := New(func(*cobra.Command) (rugo.Options, error) { return rugo.Options{Allocator: allocator}, nil })
	args := []string{}
	for _, match := range argument.FindAllStringSubmatch(line, -1) {
		args = append(args, match[1]+match[2]+match[3])
	}
	cmd.SetArgs(args)
	return cmd
}

func run(t *testing.T, line string) (string, error) {
	var stdout bytes.Buffer
	cmd := newCommand(t, line)
	cmd.SetOut(&stdout)
	err := cmd.ExecuteContext(t.Context())
	return stdout.String(), err
}

// replay runs transcripts in a folder.
func replay(t *testing.T, pattern, folder string) {
	paths, _ := filepath.Glob(pattern)
	var steps []*step
	for _, path := range paths {
		steps = append(steps, readTranscript(t, path)...)
	}
	if len(steps) == 0 {
		t.Fatalf("no commands in %s", pattern)
	}
	t.Chdir(folder)
	for _, s := range steps {
		stdout, err := run(t, s.command)
		switch {
		case s.defective:
			// No value may be hidden behind its type's name.
			if placeholder.MatchString(stdout) {
				t.Errorf("mosaic %s printed a placeholder", s.command)
			}
		case ExitStatus(err) != s.status:
			t.Errorf("mosaic %s: got error %v, want exit %d", s.command, err, s.status)
		case stdout != s.stdout:
			t.Errorf("mosaic %s printed\n%.1500s\nwant\n%.1500s", s.command, stdout, s.stdout)
		}
	}
}

var placeholder = regexp.MustCompile(`\| <[A-Z]`)

func TestPrintsWhatPaimonPrints(t *testing.T) { replay(t, "testdata/paimon/*.txt", goldenFolder) }

func TestPrintsWhatPaimonPrintsOfItsOwnFixtures(t *testing.T) {
	folder := formattest.Shared(t, "mosaic/golden")
	replay(t, filepath.Join(folder, "v1_*.cli.txt"), folder)
}

func TestPaimonsDefectsAreFixed(t *testing.T) { replay(t, "testdata/fixed.txt", goldenFolder) }

func TestConvert(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/inputs")); err != nil {
		t.Fatal(err)
	}
	replay(t, "testdata/convert.txt", folder)
}

func TestLargeTablesAreAligned(t *testing.T) {
	t.Chdir(t.TempDir())
	long := strings.Repeat("x", mostKeptBytes+1)
	if err := os.WriteFile("long.csv", []byte("s\nshort\n"+long+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := run(t, "convert long.csv -o long.mosaic"); err != nil {
		t.Fatal(err)
	}
	stdout, err := run(t, "cat long.mosaic")
	if want := 6 * len("| "+long+" |\n"); err != nil || len(stdout) != want || !strings.Contains(stdout, long) {
		t.Errorf("%d bytes, want %d: %v", len(stdout), want, err)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAClosedPipeIsReportedAsSuch(t *testing.T) {
	for _, verb := range []string{"cat", "cat --json", "schema"} {
		cmd := newCommand(t, verb+" "+goldenFolder+"/paged_default.mosaic")
		cmd.SetOut(closedPipe{})
		if err := cmd.ExecuteContext(t.Context()); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: %v", verb, err)
		}
	}
}
