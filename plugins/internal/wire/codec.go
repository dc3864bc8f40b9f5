package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rugo/rugo/core/column"
)

// The fields of Flight's FlightData message.
const (
	descriptorField protowire.Number = 1
	headerField     protowire.Number = 2
	metadataField   protowire.Number = 3
	bodyField       protowire.Number = 1000
)

// outgoing is a FlightData message whose body is still in its arrays.
type outgoing struct {
	descriptor *flight.FlightDescriptor
	payload    ipc.Payload
}

// incoming is a FlightData message whose body is in memory from allocator.
type incoming struct {
	allocator                    memory.Allocator
	descriptor, header, metadata []byte
	body                         *memory.Buffer
}

// Codec is gRPC's protobuf codec, but for batches, which it copies once at each
// end into recycled memory where the generated code copies twice into fresh.
type Codec struct {
	encoding.CodecV2
	buffers *bufferPool
}

// NewCodec returns a codec for either end of a connection.
func NewCodec() Codec { return Codec{encoding.GetCodecV2(grpcproto.Name), &bufferPool{}} }

// Marshal implements [encoding.CodecV2].
func (c Codec) Marshal(v any) (mem.BufferSlice, error) {
	message, ok := v.(*outgoing)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	body := c.buffers.Get(0)
	writer := bytes.NewBuffer(*body)
	if err := message.payload.SerializeBody(writer); err != nil {
		return nil, err
	}
	*body = writer.Bytes()

	header := message.payload.Meta()
	defer header.Release()
	head, err := c.CodecV2.Marshal(&flight.FlightData{FlightDescriptor: message.descriptor, DataHeader: header.Bytes()})
	if err != nil || len(*body) == 0 {
		return head, err
	}
	tag := protowire.AppendVarint(protowire.AppendTag(nil, bodyField, protowire.BytesType), uint64(len(*body)))
	return append(head, mem.SliceBuffer(tag), mem.NewBuffer(body, c.buffers)), nil
}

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
		if field == bodyField {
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
		}
	}
	message.body = body.Finish()
	return nil
}

// nextField reads up to the value of a field. All of FlightData's are bytes.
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

// bufferPool is a [mem.BufferPool] that neither sorts by size nor zeroes.
type bufferPool struct{ free sync.Pool }

func (p *bufferPool) Get(length int) *[]byte {
	if buffer, ok := p.free.Get().(*[]byte); ok && cap(*buffer) >= length {
		*buffer = (*buffer)[:length]
		return buffer
	}
	return new(make([]byte, length))
}

func (p *bufferPool) Put(buffer *[]byte) { p.free.Put(buffer) }
