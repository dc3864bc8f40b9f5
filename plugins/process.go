package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// process runs a plugin for go-plugin, whose own runner would hand over our
// standard input, wait for a wrapper script's children, and outlive us.
type process struct {
	command *exec.Cmd
	// stop ends the process with all that it started.
	stop     context.CancelFunc
	stopped  <-chan struct{}
	greeting *greeting
	output   *tail

	socketDir string
	exited    chan struct{}
}

func newProcess(path string) *process {
	life, stop := context.WithCancel(context.Background())
	p := &process{command: exec.Command(path), stop: stop, stopped: life.Done(), output: &tail{}, exited: make(chan struct{})}
	p.greeting = &greeting{rest: p.output, complete: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = p.greeting, p.output
	p.command.WaitDelay = 100 * time.Millisecond
	return p
}

func (p *process) Start(context.Context) error {
	started := make(chan error)
	go p.run(started)
	return <-started
}

func (p *process) run(started chan<- error) {
	// Linux kills the plugin when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.exited)
	killAll, err := startTethered(p.command)
	started <- err
	if err != nil {
		return
	}
	killed := make(chan struct{})
	go func() {
		<-p.stopped
		killAll()
		close(killed)
	}()
	_ = p.command.Wait() // ProcessState has the outcome
	p.stop()
	<-killed
}

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *process) Kill(context.Context) error {
	p.stop()
	return nil
}

// Stdout yields the first line alone, once it is whole or the process has ended.
func (p *process) Stdout() io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		select {
		case <-p.greeting.complete:
		case <-p.exited:
		}
		fmt.Fprintf(writer, "%s\n", p.greeting.line)
		<-p.exited
		writer.Close()
	}()
	return reader
}

func (*process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*process) Diagnose(context.Context) string { return "" }
func (p *process) Name() string                  { return p.command.Path }

func (p *process) ID() string {
	if p.command.Process == nil {
		return ""
	}
	return strconv.Itoa(p.command.Process.Pid)
}

// PluginToHost refuses an address that is open to others, where there is a choice.
func (*process) PluginToHost(network, address string) (string, string, error) {
	loopback := runtime.GOOS == "windows" && network == "tcp" && strings.HasPrefix(address, "127.0.0.1:")
	if network != "unix" && !loopback {
		return "", "", errors.New("it must listen on a Unix socket in PLUGIN_UNIX_SOCKET_DIR")
	}
	return network, address, nil
}

func (*process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// greeting keeps the first line of standard output, and passes the rest on.
type greeting struct {
	line     []byte
	complete chan struct{}
	rest     io.Writer
}

const longestGreeting = 8 << 10

func (g *greeting) Write(text []byte) (int, error) {
	select {
	case <-g.complete:
		return g.rest.Write(text)
	default:
	}
	line, rest, ended := bytes.Cut(text, []byte("\n"))
	g.line = append(g.line, line...)
	if ended || len(g.line) > longestGreeting {
		close(g.complete)
	}
	_, err := g.rest.Write(rest)
	return len(text), err
}
