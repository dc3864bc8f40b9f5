package partition

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/spill"
	"github.com/rugo/rugo/internal/stream"
)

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
	s := r.sorter
	decoder, err := ipc.NewReader(s.file.Open(r.segments[0]), ipc.WithAllocator(s.env.Allocator))
	if err != nil {
		return nil, err
	}
	defer decoder.Release()
	r.segments = r.segments[1:]
	batch, err := decoder.Read()
	if err != nil {
		return nil, err
	}
	// The decoder knows no extension types, so the columns get theirs back.
	return stream.Build(s.schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return column.NewArray(column.Relabel(batch.Column(i).Data(), s.schema.Field(i).Type)), nil
	})
}
