package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rugo/rugo/core/column"
)

// The fields of Flight's FlightData message, and the only one of its PutResult.
const (
	resultField     protowire.Number = 1
	descriptorField protowire.Number = 1
	headerField     protowire.Number = 2
	metadataField   protowire.Number = 3
	bodyField       protowire.Number = 1000
	// sharedField is rugo's own, and stands for a body that is in shared memory.
	sharedField protowire.Number = 1001
)

// outgoing is a message whose large field, the body, is released once it is sent.
type outgoing struct {
	header []byte
	field  protowire.Number
	body   *memory.Buffer
}

// incoming is a message whose large field, the body, is in memory from allocator.
type incoming struct {
	field                        protowire.Number
	allocator                    memory.Allocator
	descriptor, header, metadata []byte
	sharedSize                   []byte
	body                         *memory.Buffer
}

// Codec is gRPC's protobuf codec, but for batches and files, which the generated code would
// copy once more to send and once more to receive, into fresh memory.
type Codec struct{ encoding.CodecV2 }

// NewCodec returns a codec for either end of a connection.
func NewCodec() Codec { return Codec{encoding.GetCodecV2(grpcproto.Name)} }

// Marshal implements [encoding.CodecV2].
func (c Codec) Marshal(v any) (mem.BufferSlice, error) {
	message, ok := v.(outgoing)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	var head []byte
	if message.header != nil {
		head = protowire.AppendBytes(protowire.AppendTag(nil, headerField, protowire.BytesType), message.header)
	}
	body := message.body.Bytes()
	head = protowire.AppendVarint(protowire.AppendTag(head, message.field, protowire.BytesType), uint64(len(body)))
	return mem.BufferSlice{mem.SliceBuffer(head), mem.NewBuffer(&body, releaser{body: message.body})}, nil
}

// releaser is the pool that gRPC gives a body back to.
type releaser struct {
	mem.NopBufferPool
	body *memory.Buffer
}

func (r releaser) Put(*[]byte) { r.body.Release() }

// Unmarshal implements [encoding.CodecV2].
func (c Codec) Unmarshal(data mem.BufferSlice, v any) error {
	message, ok := v.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	reader := data.Reader()
	defer reader.Close()
	body := column.NewVec[byte](message.allocator)
	defer body.Release()
	for reader.Remaining() > 0 {
		field, size, err := nextField(reader)
		if err != nil {
			return fmt.Errorf("malformed Flight message: %w", err)
		}
		var value []byte
		if field == message.field {
			body.Reset()
			value = body.Extend(size)
		} else {
			value = make([]byte, size)
		}
		if _, err := io.ReadFull(reader, value); err != nil {
			return err
		}
		switch field {
		case descriptorField:
			message.descriptor = value
		case headerField:
			message.header = value
		case metadataField:
			message.metadata = value
		case sharedField:
			message.sharedSize = value
		}
	}
	message.body = body.Finish()
	return nil
}

// nextField reads up to the value of a field. All of those above are bytes.
func nextField(reader *mem.Reader) (protowire.Number, int, error) {
	tag, err := binary.ReadUvarint(reader)
	if err != nil {
		return 0, 0, err
	}
	size, err := binary.ReadUvarint(reader)
	if err != nil {
		return 0, 0, err
	}
	field, kind := protowire.DecodeTag(tag)
	if kind != protowire.BytesType || size > uint64(reader.Remaining()) {
		return 0, 0, errors.New("bad field")
	}
	return field, int(size), nil
}
