// Package wire is the protocol between rugo and its plugins, as both ends share
// it: JSON requests over Arrow Flight. docs/plugins.md and docs/store-plugins.md state it for authors.
package wire

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/rugo/rugo/core"
)

// Protocol is what a kind of plugin speaks.
type Protocol struct {
	// Version changes when a plugin written for the last one would stop working.
	Version int
	cookie  string
	// kinds names the errors that callers test for.
	kinds map[string]error
}

// Formats is the protocol of format plugins.
var Formats = Protocol{Version: 1, cookie: "RUGO_FORMAT_PLUGIN", kinds: map[string]error{
	"unsupported":   errors.ErrUnsupported,
	"limit":         core.ErrLimit,
	"types_changed": core.ErrTypesChanged,
	"truncated":     io.ErrUnexpectedEOF,
}}

// Handshake returns what go-plugin checks at start-up.
func (p Protocol) Handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: uint(p.Version), MagicCookieKey: p.cookie, MagicCookieValue: "arrow-flight"}
}

// Flight begins the name of each method that is called.
const Flight = "/arrow.flight.protocol.FlightService/"

// Lifeline is the descriptor of a pipe that ends when the host does, on Unix.
const Lifeline = 3

// Window is how many bytes may be under way on one stream: a few batches.
const Window = 4 << 20

// SocketBuffer is how many bytes one system call may move.
const SocketBuffer = 256 << 10

// The actions of a format plugin. Only Describe is required.
const (
	Describe  = "describe"
	Open      = "open"
	Close     = "close"
	Notes     = "notes"
	Schema    = "schema"
	NumRows   = "num_rows"
	RowGroups = "row_groups"
	View      = "view"
	Evidence  = "evidence"
)

// Flush is the metadata of a message that asks a writer to flush.
const Flush = "flush"

// Manifest answers Describe.
type Manifest struct {
	core.Descriptor
	// Acknowledges says that a writer sends an empty result once it has accepted
	// the schema, and after each Flush.
	Acknowledges bool `json:"acknowledges,omitempty"`
	// Untyped says that the host should work out the types of string columns.
	Untyped bool `json:"untyped,omitempty"`
	// Lowers says that the writer takes any type, and lowers to Types by itself.
	Lowers bool `json:"lowers,omitempty"`
	// Shares says that the plugin has the [SharedFile], and takes Request.Rings.
	Shares bool `json:"shares,omitempty"`
}

// Request is the body of every action, ticket and descriptor. Each one repeats
// all that is known of the file, so that a plugin need keep no state.
type Request struct {
	// ID is the same in all requests about one open file or writer.
	ID      int64        `json:"id"`
	Options core.Options `json:"options"`
	Threads int          `json:"threads"`
	Memory  int64        `json:"memory"`
	TempDir string       `json:"temp_dir,omitempty"`
	// Rings is the offset in the shared file of this call's rings; see [Shared].
	Rings int64 `json:"rings,omitempty"`

	Path    string  `json:"path,omitempty"`
	Name    string  `json:"name,omitempty"`
	Size    int64   `json:"size"`
	Stated  *Stated `json:"stated,omitempty"`
	Rejects bool    `json:"rejects,omitempty"`

	Columns   []string         `json:"columns"`
	RowGroups []int            `json:"row_groups"`
	Where     []core.Predicate `json:"where,omitempty"`
	Limit     int64            `json:"limit,omitempty"`
	Guess     bool             `json:"guess,omitempty"`
	Evidence  *Inference       `json:"evidence,omitempty"`
	SpellFor  *Destination     `json:"spell_for,omitempty"`
	View      string           `json:"view,omitempty"`
}

// Destination is a [core.Destination].
type Destination struct {
	Format  string       `json:"format"`
	Options core.Options `json:"options"`
}

// RejectedRow is a [core.RejectedRow], sent as the metadata of a message among
// the batches.
type RejectedRow struct {
	Path   string `json:"path"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   []byte `json:"text"`

	Position int64 `json:"position,omitempty"`
}

// Plugins returns the one service that a plugin offers. The host passes nil.
func Plugins(server flight.FlightServer) plugin.PluginSet {
	return plugin.PluginSet{"format": service{server: server}}
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	server flight.FlightServer
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	flight.RegisterFlightServiceServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}
