// Package plugins finds format plugins, and runs each as a [core.Format].
//
// A plugin is a program that serves Arrow Flight under hashicorp/go-plugin.
// Package sdk makes one from a core.Format; docs/plugins.md has the protocol.
package plugins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/plugins/internal/wire"
)

// patience bounds the waits that no caller can cancel.
const patience = 2 * time.Second

// Host is a running plugin. It is a [core.Format], safe for concurrent use.
type Host struct {
	process    *process
	client     *plugin.Client
	conn       *grpc.ClientConn
	manifest   wire.Manifest
	descriptor core.Descriptor

	// inTransit has the memory of messages, which gRPC may hold after a call ends.
	inTransit column.Recycler
	// shared is nil where no memory can be shared.
	shared            *os.File
	lastID, lastRings atomic.Int64
	closing           sync.Once
}

// Describe implements [core.Format].
func (h *Host) Describe() core.Descriptor { return h.descriptor }

// Close ends the plugin and all that it started, and waits for that. Files and
// writers that are still open fail from then on.
func (h *Host) Close() error {
	h.closing.Do(func() {
		// go-plugin would wait for ever on a frozen plugin, and two seconds on one
		// that lacks its controller service, so the process goes first.
		h.process.stop()
		defer h.shared.Close()
		h.client.Kill()
	})
	return nil
}

// Error is a fault of a plugin itself, as opposed to one that it found in a file.
type Error struct {
	Path string
	Err  error
	// Output is the end of what the plugin printed.
	Output []string
}

func (e *Error) Error() string {
	message := fmt.Sprintf("plugin %s %v", e.Path, e.Err)
	if len(e.Output) > 0 {
		message += "; its last output was:\n  " + strings.Join(e.Output, "\n  ")
	}
	return message
}

func (e *Error) Unwrap() error { return e.Err }

func (h *Host) broken(err error) error {
	return &Error{Path: h.process.Name(), Err: err, Output: h.process.output.lines()}
}

// explain turns the failure of a call into the error that the caller should see.
func (h *Host) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, wire.ErrMalformed) {
		return h.broken(fmt.Errorf("sent %w", err))
	}
	failure, ok := status.FromError(err)
	if !ok {
		return err
	}
	if code := failure.Code(); code != codes.Unavailable && code != codes.Canceled {
		return wire.DecodeError(failure)
	}
	select {
	case <-h.process.exited:
		return h.broken(fmt.Errorf("stopped unexpectedly (%v)", h.process.command.ProcessState))
	case <-time.After(patience):
		return h.broken(fmt.Errorf("broke off: %s", failure.Message()))
	}
}

// newRequest begins the requests about one file or writer.
func (h *Host) newRequest(env core.Env, known core.OptionSet, given core.Options) (wire.Request, error) {
	options, err := known.Resolve(given)
	return wire.Request{
		ID: h.lastID.Add(1), Options: options,
		Threads: env.Pool.Threads(), Memory: env.Pool.Memory(), TempDir: env.TempDir,
	}, err
}

// stream begins a call of one of Flight's methods.
func (h *Host) stream(ctx context.Context, method string) (grpc.ClientStream, error) {
	both := &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}
	return h.conn.NewStream(ctx, both, "/arrow.flight.protocol.FlightService/"+method)
}

// newRings returns the offset of rings that no call has had, or 0 for none.
func (h *Host) newRings() int64 {
	if h.shared == nil || !h.manifest.Shares {
		return 0
	}
	return h.lastRings.Add(wire.RingsBytes)
}

// call begins a call that sends one message.
func (h *Host) call(ctx context.Context, method string, message any) (grpc.ClientStream, error) {
	stream, err := h.stream(ctx, method)
	if err != nil {
		return nil, err
	}
	// A failed send says only EOF; the reason comes with the next receive.
	if err := stream.SendMsg(message); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return stream, stream.CloseSend()
}

// act performs an action. A plugin that gives no result does not support it.
func (h *Host) act(ctx context.Context, action string, request wire.Request) ([]byte, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	stream, err := h.call(ctx, "DoAction", &flight.Action{Type: action, Body: body})
	var answer *flight.Result
	for err == nil {
		result := &flight.Result{}
		if err = stream.RecvMsg(result); err == nil {
			answer = result
		}
	}
	switch {
	case err != io.EOF && status.Code(err) != codes.Unimplemented: //nolint:errorlint // gRPC's clean end
		return nil, h.explain(ctx, err)
	case answer == nil:
		return nil, unansweredError(action)
	}
	return answer.Body, nil
}

// unansweredError is an action that the plugin does not know. A plugin that
// knows it may still find a file unsupported, which is another matter.
type unansweredError string

func (e unansweredError) Error() string {
	return fmt.Sprintf("the plugin does not answer %q", string(e))
}
func (unansweredError) Unwrap() error { return errors.ErrUnsupported }

func isUnanswered(err error) bool {
	_, ok := errors.AsType[unansweredError](err)
	return ok
}

// ask performs an action whose result is JSON.
func (h *Host) ask(ctx context.Context, action string, request wire.Request, answer any) error {
	body, err := h.act(ctx, action, request)
	if err != nil {
		return err
	}
	return h.checkAnswer(action, json.Unmarshal(body, answer))
}

func (h *Host) checkAnswer(action string, err error) error {
	if err != nil {
		return h.broken(fmt.Errorf("gave a malformed answer to %q: %w", action, err))
	}
	return nil
}

// relayNotes performs Notes or Close, and passes on the notes that it returns.
// A plugin that cannot answer has failed in some call that matters more.
func (h *Host) relayNotes(action string, request wire.Request, env core.Env) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var notes []core.Note
	if h.ask(ctx, action, request, &notes) != nil {
		return
	}
	for _, note := range notes {
		if note.Path == "" {
			note.Path = request.Name
		}
		env.Note(note)
	}
}
