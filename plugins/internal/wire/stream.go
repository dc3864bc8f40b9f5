package wire

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
)

// Stream is either end of a gRPC stream that uses [Codec].
type Stream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

// Sender sends a schema and then its batches.
type Sender struct {
	stream  Stream
	encoder *ipcbatch.Encoder
}

// NewSender sends the schema at once, and with it the command if there is one.
// gRPC gives buffers back to the recycler late, or leaves them to the collector.
func NewSender(stream Stream, command []byte, schema *arrow.Schema, recycler *column.Recycler) (*Sender, error) {
	encoder, err := ipcbatch.NewEncoder(schema, recycler, ipcbatch.Settings{InTransit: true})
	if err != nil {
		return nil, err
	}
	first := &flight.FlightData{DataHeader: encoder.Schema().Metadata}
	if command != nil {
		first.FlightDescriptor = &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: command}
	}
	return &Sender{stream, encoder}, stream.SendMsg(first)
}

// Send returns once it has no more need of the batch.
func (s *Sender) Send(batch arrow.RecordBatch) error {
	messages, err := s.encoder.Encode(batch)
	for i := 0; i < len(messages) && err == nil; i++ {
		err = s.stream.SendMsg(outgoing{messages[i].Metadata, bodyField, messages[i].Body})
	}
	return err
}

// SendMetadata sends a message that is not a batch.
func (s *Sender) SendMetadata(metadata []byte) error {
	return s.stream.SendMsg(&flight.FlightData{AppMetadata: metadata})
}

// Close frees the dictionaries that were sent, and sends nothing.
func (s *Sender) Close() { s.encoder.Release() }

// ErrMalformed is wrapped by the error for a stream that is not valid Arrow.
var ErrMalformed = errors.New("malformed Arrow data")

// malformed keeps the words of the cause, but not its type: the file is not at fault.
func malformed(cause error) error { return fmt.Errorf("%w: %s", ErrMalformed, cause.Error()) }

// Receiver reads a schema and then its batches.
type Receiver struct {
	Schema *arrow.Schema
	// Command is what came with the schema.
	Command []byte

	stream    Stream
	allocator memory.Allocator
	decoder   *ipcbatch.Decoder
}

// NewReceiver waits for the schema.
func NewReceiver(stream Stream, allocator memory.Allocator) (*Receiver, error) {
	first := incoming{field: bodyField, allocator: allocator}
	err := stream.RecvMsg(&first)
	if err == io.EOF { //nolint:errorlint // gRPC's clean end
		return nil, malformed(errors.New("the stream has no schema"))
	}
	if err != nil {
		return nil, err
	}
	first.body.Release()
	var descriptor flight.FlightDescriptor
	schema, err := ipcmeta.ParseSchema(first.header)
	if err = errors.Join(err, proto.Unmarshal(first.descriptor, &descriptor)); err != nil {
		return nil, malformed(err)
	}
	r := &Receiver{Schema: schema.Schema, Command: descriptor.Cmd, stream: stream, allocator: allocator}
	if r.decoder, err = ipcbatch.NewDecoder(schema, allocator); err != nil {
		return nil, malformed(err)
	}
	return r, nil
}

// Each lends onBatch every batch, with every value checked, and gives onMetadata the other
// messages, until either fails. It returns nil only when the sender ended the stream in success.
func (r *Receiver) Each(onBatch func(arrow.RecordBatch) error, onMetadata func([]byte) error) error {
	for {
		batch, err := r.receive(onMetadata)
		if err == io.EOF { //nolint:errorlint // gRPC's clean end
			return nil
		}
		if batch != nil {
			err = onBatch(batch)
			batch.Release()
		}
		if err != nil {
			return err
		}
	}
}

// receive returns no batch for metadata, or for a dictionary.
func (r *Receiver) receive(onMetadata func([]byte) error) (arrow.RecordBatch, error) {
	message := incoming{field: bodyField, allocator: r.allocator}
	if err := r.stream.RecvMsg(&message); err != nil {
		return nil, err
	}
	defer message.body.Release()
	if len(message.header) == 0 {
		return nil, onMetadata(message.metadata)
	}
	batch, err := r.decoder.Decode(message.header, message.body)
	if err != nil {
		return nil, malformed(err)
	}
	return batch, nil
}

// SendBytes sends some of a file as the metadata of a PutResult.
func SendBytes(stream *Shared, bytes []byte, recycler *column.Recycler) error {
	if stream.suits(len(bytes)) {
		return stream.sendThroughRing(nil, bytes)
	}
	return stream.SendMsg(outgoing{field: resultField, body: arrays.Copy(recycler, bytes)})
}

// ReceiveBytes reverses [SendBytes]. The caller releases the buffer.
func ReceiveBytes(stream Stream, recycler *column.Recycler) (*memory.Buffer, error) {
	message := incoming{field: resultField, allocator: recycler}
	err := stream.RecvMsg(&message)
	return message.body, err
}
