package wire

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
)

// continuation comes before the length of each message in an IPC stream.
const continuation = "\xff\xff\xff\xff"

// EncodeTable returns a batch as an Arrow IPC stream.
func EncodeTable(batch arrow.RecordBatch) (stream []byte, err error) {
	encoder, err := ipcbatch.NewEncoder(batch.Schema(), memory.NewGoAllocator(), ipcbatch.Settings{})
	if err != nil {
		return nil, err
	}
	messages, err := encoder.Encode(batch)
	for _, message := range append([]ipcbatch.Message{encoder.Schema()}, messages...) {
		padding := make([]byte, -len(message.Metadata)&7)
		stream = binary.LittleEndian.AppendUint32(append(stream, continuation...), uint32(len(message.Metadata)+len(padding)))
		stream = append(append(append(stream, message.Metadata...), padding...), message.Body.Bytes()...)
	}
	return stream, err
}

// DecodeTable reverses [EncodeTable]. The batch is left to the garbage collector.
func DecodeTable(stream []byte) (batch arrow.RecordBatch, err error) {
	header, _, stream := cutMessage(stream)
	schema, err := ipcmeta.ParseSchema(header)
	if err != nil {
		return nil, err
	}
	decoder, err := ipcbatch.NewDecoder(schema, memory.NewGoAllocator())
	for err == nil && batch == nil {
		var body []byte
		header, body, stream = cutMessage(stream)
		batch, err = decoder.Decode(header, memory.NewBufferBytes(body))
	}
	if more, _, _ := cutMessage(stream); more != nil {
		return nil, errors.New("the table has more than one batch")
	}
	return batch, err
}

// cutMessage returns nothing at the end of a stream, or where it is damaged.
func cutMessage(stream []byte) (header, body, rest []byte) {
	if len(stream) < 8 || string(stream[:4]) != continuation {
		return nil, nil, nil
	}
	size, rest := int64(binary.LittleEndian.Uint32(stream[4:])), stream[8:]
	if size > int64(len(rest)) {
		return nil, nil, nil
	}
	header, rest = rest[:size], rest[size:]
	message, err := ipcmeta.ParseMessage(header)
	if err != nil || message.BodyBytes > int64(len(rest)) {
		return nil, nil, nil
	}
	return header, rest[:message.BodyBytes], rest[message.BodyBytes:]
}
