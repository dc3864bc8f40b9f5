package wire

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"
)

// Stream is either end of a gRPC stream that uses [Codec].
type Stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// Sender sends a schema and then its batches.
type Sender struct {
	stream     Stream
	descriptor *flight.FlightDescriptor
	batches    *ipc.Writer
	started    bool
	// err is the stream's own error, which the IPC writer would wrap.
	err error
}

// NewSender sends the schema at once, and with it the command if there is one.
func NewSender(stream Stream, command []byte, schema *arrow.Schema, allocator memory.Allocator) (*Sender, error) {
	s := &Sender{stream: stream}
	if command != nil {
		s.descriptor = &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: command}
	}
	// An IPC writer holds its schema back until the first batch, or Close.
	if err := ipc.NewWriterWithPayloadWriter(payloads{s}, ipc.WithSchema(schema)).Close(); err != nil {
		return nil, s.cause(err)
	}
	s.batches = ipc.NewWriterWithPayloadWriter(payloads{s}, ipc.WithSchema(schema), ipc.WithAllocator(allocator))
	return s, nil
}

// Send returns once it has no more need of the batch.
func (s *Sender) Send(batch arrow.RecordBatch) error {
	return s.cause(s.batches.Write(batch))
}

// SendMetadata sends a message that is not a batch.
func (s *Sender) SendMetadata(metadata []byte) error {
	return s.stream.SendMsg(&flight.FlightData{AppMetadata: metadata})
}

// Close frees the dictionaries that were sent, and sends nothing.
func (s *Sender) Close() { s.batches.Close() }

func (s *Sender) cause(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}

// payloads is a Sender as an [ipc.PayloadWriter].
type payloads struct{ *Sender }

func (payloads) Start() error { return nil }
func (payloads) Close() error { return nil }

func (p payloads) WritePayload(payload ipc.Payload) error {
	if p.started && isSchema(payload) {
		return nil
	}
	p.err = p.stream.SendMsg(&outgoing{descriptor: p.descriptor, payload: payload})
	p.started, p.descriptor = true, nil
	return p.err
}

func isSchema(payload ipc.Payload) bool {
	header := payload.Meta()
	defer header.Release()
	message := ipc.NewMessage(header, memory.NewBufferBytes(nil))
	defer message.Release()
	return message.Type() == ipc.MessageSchema
}

// ErrMalformed is wrapped by the error for a stream that is not valid Arrow.
var ErrMalformed = errors.New("malformed Arrow data")

// Receiver reads a schema and then its batches.
type Receiver struct {
	messages *messages
	batches  *ipc.Reader
}

// NewReceiver waits for the schema. onMetadata is given each message that is not
// a batch, as it is met; an error from it ends the stream.
func NewReceiver(stream Stream, allocator memory.Allocator, onMetadata func([]byte) error) (*Receiver, error) {
	m := &messages{stream: stream, allocator: allocator, onMetadata: onMetadata}
	batches, err := ipc.NewReaderFromMessageReader(m, ipc.WithAllocator(allocator))
	switch {
	case err == nil:
		return &Receiver{messages: m, batches: batches}, nil
	case m.err == nil || m.err == io.EOF: //nolint:errorlint // gRPC's clean end
		m.Release()
		return nil, fmt.Errorf("%w: the stream does not begin with a schema", ErrMalformed)
	}
	return nil, m.err
}

// Command returns what came with the schema, or nil.
func (r *Receiver) Command() []byte {
	var descriptor flight.FlightDescriptor
	if proto.Unmarshal(r.messages.descriptor, &descriptor) != nil {
		return nil
	}
	return descriptor.Cmd
}

// Schema is that of every batch.
func (r *Receiver) Schema() *arrow.Schema { return r.batches.Schema() }

// Receive returns the next batch, unchecked, for the caller to release. It
// returns io.EOF only when the sender ended the stream in success.
func (r *Receiver) Receive() (arrow.RecordBatch, error) {
	if r.batches.Next() {
		batch := r.batches.RecordBatch()
		batch.Retain()
		return batch, nil
	}
	if err := r.batches.Err(); err != nil && (r.messages.err == nil || r.messages.err == io.EOF) { //nolint:errorlint // gRPC's clean end
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if r.messages.err == nil {
		return nil, ErrMalformed
	}
	return nil, r.messages.err
}

// Close frees what the Receiver holds.
func (r *Receiver) Close() { r.batches.Release() }

// messages is a stream as an [ipc.MessageReader].
type messages struct {
	stream     Stream
	allocator  memory.Allocator
	onMetadata func([]byte) error

	descriptor []byte
	last       *ipc.Message
	// err is kept because the IPC reader takes a wrapped io.EOF for a clean end.
	err error
}

func (m *messages) Message() (*ipc.Message, error) {
	m.Release()
	for m.last == nil && m.err == nil {
		m.err = m.receive()
	}
	return m.last, m.err
}

func (m *messages) receive() error {
	message := incoming{allocator: m.allocator}
	if err := m.stream.RecvMsg(&message); err != nil {
		return err
	}
	defer message.body.Release()
	if message.descriptor != nil {
		m.descriptor = message.descriptor
	}
	if len(message.metadata) > 0 {
		if err := m.onMetadata(message.metadata); err != nil {
			return err
		}
	}
	if len(message.header) > 0 {
		m.last = ipc.NewMessage(memory.NewBufferBytes(message.header), message.body)
	}
	return nil
}

func (*messages) Retain() {}

func (m *messages) Release() {
	if m.last != nil {
		m.last.Release()
		m.last = nil
	}
}
