package spill

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// A segment is the Arrow IPC messages of one batch. Each is two lengths, the
// metadata padded to a whole word, and the body.
const word = 8

func padded(size int) int { return (size + word - 1) / word * word }

// Batches is a [File] of record batches that have one schema.
type Batches struct {
	file      File
	allocator memory.Allocator
	schema    *arrow.Schema
	// encoder and decoded are the schema as the two ends of the file know it.
	encoder *ipcbatch.Encoder
	decoded ipcmeta.Schema
}

// NewBatches makes no file until the first Append.
func NewBatches(env core.Env, schema *arrow.Schema) (_ *Batches, err error) {
	b := &Batches{file: File{Dir: env.TempDir}, allocator: env.Allocator, schema: schema}
	if b.encoder, err = b.newEncoder(); err != nil {
		return nil, err
	}
	b.decoded, err = ipcmeta.ParseSchema(b.encoder.Schema().Metadata)
	return b, err
}

func (b *Batches) newEncoder() (*ipcbatch.Encoder, error) {
	return ipcbatch.NewEncoder(b.schema, b.allocator, ipcbatch.Settings{InTransit: true})
}

// Encode prepares a batch for Append, and may be called concurrently. The caller releases the messages.
func (b *Batches) Encode(batch arrow.RecordBatch) (_ []ipcbatch.Message, err error) {
	encoder := b.encoder
	if encoder.HasState() { // each segment needs its own dictionaries
		if encoder, err = b.newEncoder(); err != nil {
			return nil, err
		}
		defer encoder.Release()
	}
	return encoder.Encode(batch)
}

// Append stores one encoded batch. Err and Flush report a failure.
func (b *Batches) Append(messages []ipcbatch.Message) Segment {
	var pieces [][]byte
	for _, message := range messages {
		size := len(message.Metadata)
		lengths := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(size)), uint64(message.Body.Len()))
		pieces = append(pieces, lengths, message.Metadata, make([]byte, padded(size)-size), message.Body.Bytes())
	}
	return b.file.Append(pieces...)
}

// Err is the first failure so far.
func (b *Batches) Err() error { return b.file.Err() }

// Flush makes every segment readable.
func (b *Batches) Flush() error { return b.file.Flush() }

// Close drops the file.
func (b *Batches) Close() { b.file.Close() }

func (b *Batches) decode(segment *memory.Buffer) (batch arrow.RecordBatch, err error) {
	decoder, err := ipcbatch.NewDecoder(b.decoded, b.allocator)
	for at := 0; err == nil && batch == nil; {
		head := segment.Bytes()[at:]
		metadataSize, bodySize := int(binary.LittleEndian.Uint64(head)), int(binary.LittleEndian.Uint64(head[word:]))
		at += 2*word + padded(metadataSize)
		body := memory.SliceBuffer(segment, at, bodySize)
		batch, err = decoder.Decode(head[2*word:][:metadataSize], body)
		body.Release()
		at += bodySize
	}
	return batch, err
}

// Read yields the batches of some segments. Several readers may be used at once.
func (b *Batches) Read(segments []Segment) core.Reader {
	return &reader{batches: b, segments: segments}
}

type reader struct {
	batches  *Batches
	segments []Segment
}

func (r *reader) Schema() *arrow.Schema { return r.batches.schema }
func (r *reader) Close() error          { return nil }

func (r *reader) Read(context.Context) (arrow.RecordBatch, error) {
	if len(r.segments) == 0 {
		return nil, io.EOF
	}
	b, next := r.batches, r.segments[0]
	r.segments = r.segments[1:]
	content := column.NewVec[byte](b.allocator)
	_, err := io.ReadFull(b.file.Open(next), content.Extend(int(next.Size)))
	segment := content.Finish()
	defer segment.Release()
	if err != nil {
		return nil, err
	}
	batch, err := b.decode(segment)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	// An extension type that rugo does not know was decoded as its storage.
	return stream.Build(b.schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return column.NewArray(arrays.Relabel(batch.Column(i).Data(), b.schema.Field(i).Type)), nil
	})
}
