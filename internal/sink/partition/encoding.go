package partition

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
	"github.com/rugo/rugo/internal/arrays/spill"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// A segment is the Arrow IPC messages of one batch. Each is two lengths, the
// metadata padded to a whole word, and the body.
const word = 8

func padded(size int) int { return (size + word - 1) / word * word }

func (s *Sorter) newEncoder() (*ipcbatch.Encoder, error) {
	return ipcbatch.NewEncoder(s.schema, s.env.Allocator, ipcbatch.Settings{InTransit: true})
}

func (s *Sorter) prepareEncoding() (err error) {
	if s.encoder, err = s.newEncoder(); err != nil {
		return err
	}
	s.decoded, err = ipcmeta.ParseSchema(s.encoder.Schema().Metadata)
	return err
}

func (s *Sorter) encodeBatch(batch arrow.RecordBatch) (_ []ipcbatch.Message, err error) {
	encoder := s.encoder
	if encoder.HasState() { // each segment needs its own dictionaries
		if encoder, err = s.newEncoder(); err != nil {
			return nil, err
		}
		defer encoder.Release()
	}
	return encoder.Encode(batch)
}

func (s *Sorter) appendSegment(messages []ipcbatch.Message) spill.Segment {
	var pieces [][]byte
	for _, message := range messages {
		size := len(message.Metadata)
		lengths := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(size)), uint64(message.Body.Len()))
		pieces = append(pieces, lengths, message.Metadata, make([]byte, padded(size)-size), message.Body.Bytes())
	}
	return s.file.Append(pieces...)
}

func (s *Sorter) decodeBatch(segment *memory.Buffer) (batch arrow.RecordBatch, err error) {
	decoder, err := ipcbatch.NewDecoder(s.decoded, s.env.Allocator)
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

// Read yields a partition's rows in their first order. Several partitions may be
// read at once.
func (s *Sorter) Read(p *Partition) core.Reader { return &reader{sorter: s, segments: p.segments} }

type reader struct {
	sorter   *Sorter
	segments []spill.Segment
}

func (r *reader) Schema() *arrow.Schema { return r.sorter.schema }
func (r *reader) Close() error          { return nil }

func (r *reader) Read(context.Context) (arrow.RecordBatch, error) {
	if len(r.segments) == 0 {
		return nil, io.EOF
	}
	s, next := r.sorter, r.segments[0]
	r.segments = r.segments[1:]
	content := column.NewVec[byte](s.env.Allocator)
	_, err := io.ReadFull(s.file.Open(next), content.Extend(int(next.Size)))
	segment := content.Finish()
	defer segment.Release()
	if err != nil {
		return nil, err
	}
	batch, err := s.decodeBatch(segment)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	// An extension type that rugo does not know was decoded as its storage.
	return stream.Build(s.schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return column.NewArray(arrays.Relabel(batch.Column(i).Data(), s.schema.Field(i).Type)), nil
	})
}
