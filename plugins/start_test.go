//go:build unix

package plugins

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rugo/rugo/core"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

func TestABadStartIsOneClearError(t *testing.T) {
	for body, want := range map[string][]string{
		"echo no such module >&2; exit 3":                          {"ended before its handshake (exit status 3)", "\n  no such module"},
		"echo why >&2; echo Hello; sleep 60":                       {`printed "Hello" in place of its handshake`, "\n  why"},
		"yes | tr -d '\\n'":                                        {`printed "yyy`},
		"echo '1|2|unix|x|grpc'; sleep 60":                         {"speaks version 2 of the protocol, and this rugo speaks version 1"},
		"echo \"1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|netrpc\"":       {"could not be reached", "netrpc"},
		"echo '1|1|udp|x|grpc'; sleep 60":                          {"must listen on a Unix socket"},
		"echo \"1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc\"; exit 4": {"exit status 4"},
	} {
		_, err := Start(t.Context(), script(t, "%s", body))
		wantBroken(t, err, want...)
	}
	_, err := Start(t.Context(), filepath.Join(t.TempDir(), "absent"))
	wantBroken(t, err, "could not be run")
}

// witness returns a shell command that opens a pipe, and a function that waits
// until every process that inherited it has ended.
func witness(t *testing.T) (command string, awaitEnd func()) {
	path := filepath.Join(t.TempDir(), "pipe")
	test.Check(t, syscall.Mkfifo(path, 0o600))
	ended := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(path)
		ended <- err
	}()
	return "exec 9>" + path, func() {
		t.Helper()
		select {
		case err := <-ended:
			test.Check(t, err)
		case <-time.After(20 * time.Second):
			t.Error("a process is still running")
		}
	}
}

func TestAPluginThatHangsAtStartIsKilled(t *testing.T) {
	t.Parallel()
	open, awaitEnd := witness(t)
	_, err := start(t.Context(), script(t, "%s; echo loading >&2; sleep 60", open), time.Second)
	wantBroken(t, err, "did not start within 1s", "\n  loading")
	awaitEnd()

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, script(t, "sleep 60")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled start gave %v", err)
	}
}

func TestCloseEndsAFrozenPluginAndItsChildren(t *testing.T) {
	open, awaitEnd := witness(t)
	host := running(t, script(t, "%s; sleep 60 & %s", open, program(t, "scripted")))
	test.Check(t, syscall.Kill(-host.process.command.Process.Pid, syscall.SIGSTOP))
	test.Check(t, host.Close())
	awaitEnd()
	_, err := readDoing(t.Context(), host, "")
	wantBroken(t, err, "stopped")
}

// separateHost runs a host in a process of its own, with a temporary folder of its own.
func separateHost(t *testing.T, plugin string, input io.Reader) (host *exec.Cmd, output *bufio.Reader) {
	tempDir, err := os.MkdirTemp("/tmp", "rugo")
	test.Check(t, err)
	host = exec.Command(program(t, "host"), plugin)
	var complaints strings.Builder
	host.Env, host.Stdin, host.Stderr = append(os.Environ(), "TMPDIR="+tempDir), input, &complaints
	stdout, err := host.StdoutPipe()
	test.Check(t, errors.Join(err, host.Start()))
	t.Cleanup(func() {
		_ = host.Wait() // some tests kill it
		test.Equal(t, complaints.String(), "")
		if err := os.Remove(tempDir); err != nil {
			t.Errorf("the host left files behind: %v", err)
		}
	})
	output = bufio.NewReader(stdout)
	_, err = output.ReadString('\n')
	test.Check(t, err)
	return host, output
}

func TestNoPluginOutlivesAKilledHost(t *testing.T) {
	launchers := []string{"exec", ""}
	if runtime.GOOS == "linux" {
		launchers = append(launchers, "sleep 60 &", "exec 3</dev/zero; exec")
	}
	for _, launcher := range launchers {
		for _, signal := range []os.Signal{os.Kill, syscall.SIGTERM} {
			input, held, err := os.Pipe()
			test.Check(t, err)
			open, awaitEnd := witness(t)
			host, _ := separateHost(t, script(t, "%s; %s %s; true", open, launcher, program(t, "scripted")), input)
			test.Check(t, host.Process.Signal(signal))
			awaitEnd()
			test.Check(t, errors.Join(input.Close(), held.Close()))
		}
	}
}

func TestAPluginCannotEatTheHostsInput(t *testing.T) {
	_, output := separateHost(t, script(t, "cat >/dev/null; exec %s", program(t, "scripted")), strings.NewReader("piped rows"))
	rest, err := io.ReadAll(output)
	test.Check(t, err)
	test.Equal(t, string(rest), "piped rows")
}

func TestTheSocketIsPrivateWhateverTheEnvironment(t *testing.T) {
	long, record := filepath.Join(t.TempDir(), strings.Repeat("long", 40)), filepath.Join(t.TempDir(), "mode")
	test.Check(t, os.Mkdir(long, 0o700))
	plugin := script(t, `ls -ld "$PLUGIN_UNIX_SOCKET_DIR" >%s; exec %s`, record, program(t, "scripted"))
	t.Setenv("TMPDIR", long)
	t.Setenv("PLUGIN_UNIX_SOCKET_DIR", long)
	t.Setenv("RUGO_FORMAT_PLUGIN", "stale")
	running(t, plugin)
	if mode, err := os.ReadFile(record); err != nil || !strings.HasPrefix(string(mode), "drwx------") {
		t.Errorf("the socket's folder is %s: %v", mode, err)
	}
}

func TestDescriptorsAreChecked(t *testing.T) {
	for want, spoil := range map[string]func(*core.Descriptor){
		`name "a b"`:    func(d *core.Descriptor) { d.Views = []core.View{{Name: "a b"}} },
		"unknown kind":  func(d *core.Descriptor) { d.ReadOptions = core.OptionSet{{Name: "a"}} },
		"no extension":  func(d *core.Descriptor) { d.Extensions = nil },
		`"./../a"`:      func(d *core.Descriptor) { d.Extensions = []string{"./../a"} },
		"is empty":      func(d *core.Descriptor) { d.Magic = []core.Magic{{}} },
		"neither reads": func(d *core.Descriptor) { d.Reads, d.Writes = false, false },
	} {
		d := scripted{}.Describe()
		spoil(&d)
		test.WantError(t, checkDescriptor(d), want)
	}
}

func TestTheSDKLinksNeitherParquetNorTheHost(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "./sdk").Output()
	test.Check(t, err)
	for path := range strings.FieldsSeq(string(imports)) {
		if strings.Contains(path, "parquet") || strings.HasSuffix(path, "rugo/plugins") || strings.Contains(path, "rugo/formats") {
			t.Errorf("the SDK imports %s", path)
		}
	}
}
