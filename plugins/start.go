package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/experimental"

	"github.com/rugo/rugo/plugins/internal/wire"
)

// startTimeout leaves room for an interpreter to load its libraries from a cold disk.
const startTimeout = 10 * time.Second

// Start runs the plugin at path, and asks it to describe itself. ctx bounds the
// start alone. Whether the file is safe to run is for [Discover] to say.
func Start(ctx context.Context, path string) (*Host, error) {
	return start(ctx, path, startTimeout)
}

func start(ctx context.Context, path string, timeout time.Duration) (*Host, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	h := &Host{process: newProcess(path), shared: wire.NewSharedFile()}
	if h.shared != nil {
		h.process.command.ExtraFiles = []*os.File{h.shared}
	}
	h.client = plugin.NewClient(clientConfig(h.process))

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	disarm := context.AfterFunc(limited, h.process.stop)
	err = h.connect(limited)
	inTime := disarm()
	// The connection outlasts its name, and so a killed host leaves nothing behind.
	os.RemoveAll(h.process.socketDir)
	if err == nil && inTime {
		return h, nil
	}

	h.Close()
	_, explained := errors.AsType[*Error](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !inTime:
		return nil, h.broken(fmt.Errorf("did not start within %v", timeout))
	case explained:
		return nil, err
	}
	return nil, h.broken(err)
}

func clientConfig(p *process) *plugin.ClientConfig {
	config := &plugin.ClientConfig{
		HandshakeConfig:  wire.Handshake(),
		Plugins:          wire.Plugins(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
		SyncStdout:       p.output,
		SyncStderr:       p.output,
		// On Windows the plugin listens on a port that every local user can reach.
		AutoMTLS:         runtime.GOOS == "windows",
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: shortTempDir()},
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.command.Env, p.socketDir = template.Env, socketDir
			return p, nil
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithDefaultCallOptions(grpc.ForceCodecV2(wire.NewCodec())),
			grpc.WithStaticStreamWindowSize(wire.Window),
			grpc.WithStaticConnWindowSize(4 * wire.Window),
			grpc.WithReadBufferSize(wire.SocketBuffer),
			grpc.WithWriteBufferSize(wire.SocketBuffer),
			experimental.WithBufferPool(wire.FramePool()),
			grpc.WithMaxHeaderListSize(64 << 20), // an error may list every column
			grpc.WithIdleTimeout(0),              // there is no way to connect again
		},
	}
	if !config.AutoMTLS {
		config.GRPCDialOptions = append(config.GRPCDialOptions, grpc.WithTransportCredentials(wire.RoomySocket()))
	}
	return config
}

// shortTempDir leaves room for a socket's name within the 104 bytes of its path.
func shortTempDir() string {
	if dir := os.TempDir(); runtime.GOOS == "windows" || len(dir) <= 60 && filepath.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}

func (h *Host) connect(ctx context.Context) error {
	protocol, err := h.client.Client()
	if err != nil {
		return h.explainHandshake(err)
	}
	h.conn = protocol.(*plugin.GRPCClient).Conn
	if err := h.ask(ctx, wire.Describe, wire.Request{}, &h.manifest); err != nil {
		if _, explained := errors.AsType[*Error](err); explained {
			return err
		}
		return fmt.Errorf("could not describe itself: %w", err)
	}
	if err := checkDescriptor(h.manifest.Descriptor); err != nil {
		return fmt.Errorf("describes itself wrongly: %w", err)
	}
	if h.descriptor = h.manifest.Descriptor; h.manifest.Untyped {
		h.descriptor = withInference(h.descriptor)
	}
	return nil
}

// explainHandshake replaces go-plugin's guesses with what happened.
func (h *Host) explainHandshake(err error) error {
	p := h.process
	if p.command.Process == nil {
		return fmt.Errorf("could not be run: %w", err)
	}
	p.stop()
	<-p.exited
	line := strings.TrimSpace(string(p.greeting.line))
	fields := strings.Split(line, "|")
	switch {
	case line == "" && p.command.ProcessState.Exited():
		return fmt.Errorf("ended before its handshake (%v)", p.command.ProcessState)
	case len(fields) < 5 || fields[0] != strconv.Itoa(plugin.CoreProtocolVersion):
		return fmt.Errorf("printed %q in place of its handshake", printable(line))
	case fields[1] != strconv.Itoa(wire.Version):
		return fmt.Errorf("speaks version %s of the protocol, and this rugo speaks version %d", printable(fields[1]), wire.Version)
	}
	return fmt.Errorf("could not be reached: %w", err)
}
