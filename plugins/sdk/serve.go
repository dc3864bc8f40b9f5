// Package sdk makes a [core.Format] into a plugin for rugo:
//
//	func main() { sdk.Serve(myFormat{}) }
//
// Build the program as rugo-format-NAME and copy it into the plugins folder.
// docs/plugins.md has a whole example.
package sdk

import (
	"io"
	"math"
	"os"
	"runtime"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/experimental"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/plugins/internal/wire"
)

// Serve answers rugo's requests with format for as long as rugo runs. Nothing
// may be printed to standard output before it is called.
//
// The format's writer is given only the types that its descriptor lists, unless
// the format is a [Lowerer].
func Serve(format core.Format) {
	handshake := wire.Handshake()
	if runtime.GOOS != "windows" && os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue {
		go exitWithHost()
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         wire.Plugins(newServer(format)),
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			// On Windows, go-plugin's own credentials come later and prevail.
			options = append([]grpc.ServerOption{grpc.Creds(wire.RoomySocket())}, options...)
			return grpc.NewServer(append(options,
				grpc.ForceServerCodecV2(wire.NewCodec()),
				grpc.MaxRecvMsgSize(math.MaxInt32),
				grpc.StaticStreamWindowSize(wire.Window),
				grpc.StaticConnWindowSize(4*wire.Window),
				grpc.ReadBufferSize(wire.SocketBuffer),
				grpc.WriteBufferSize(wire.SocketBuffer),
				experimental.BufferPool(wire.FramePool()),
				grpc.StreamInterceptor(encodeErrors),
			)...)
		},
	})
}

// Lowerer is a format whose writer takes every type, and fits them to its own.
type Lowerer interface {
	core.Format
	LowersTypes()
}

// Untyped marks a format whose string columns are mere text, so that rugo works
// out their types as it does for CSV: Serve(Untyped(format)).
func Untyped(format core.Format) core.Format { return untyped{format} }

type untyped struct{ core.Format }

func exitWithHost() {
	if _, err := io.Copy(io.Discard, os.NewFile(wire.Lifeline, "lifeline")); err == nil {
		os.Exit(0)
	}
}

func encodeErrors(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	return wire.EncodeError(pipeline.Safely(func() error { return handler(server, stream) }))
}
