package arrange

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/spill"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// backlog keeps batches until it is known which of their rows are wanted: the first
// in memory, and those that do not fit on disk. All are added before any is read.
type backlog struct {
	env    core.Env
	schema *arrow.Schema
	// room is what is left of the budget.
	room int64

	held     []arrow.RecordBatch
	file     *spill.Batches
	segments []spill.Segment
	stored   core.Reader
}

// add keeps its own reference to the batch.
func (b *backlog) add(batch arrow.RecordBatch) error {
	// A few rows would otherwise keep all of a dictionary.
	compact, err := stream.Compact(b.env.Allocator, batch)
	if err != nil {
		return err
	}
	if b.room -= heldSize(compact); b.room >= 0 {
		b.held = append(b.held, compact)
		return nil
	}
	defer compact.Release()
	if b.file == nil {
		if b.file, err = spill.NewBatches(b.env, b.schema); err != nil {
			return err
		}
	}
	messages, err := b.file.Encode(compact)
	if err != nil {
		return err
	}
	defer column.ReleaseAll(messages)
	b.segments = append(b.segments, b.file.Append(messages))
	return b.file.Err()
}

// next returns io.EOF after the last batch.
func (b *backlog) next(ctx context.Context) (arrow.RecordBatch, error) {
	if len(b.held) > 0 {
		batch := b.held[0]
		b.held[0], b.held = nil, b.held[1:]
		return batch, nil
	}
	if b.file == nil {
		return nil, io.EOF
	}
	if b.stored == nil {
		if err := b.file.Flush(); err != nil {
			return nil, err
		}
		b.stored = b.file.Read(b.segments)
	}
	return b.stored.Read(ctx)
}

func (b *backlog) close() {
	column.ReleaseAll(b.held)
	if b.file != nil {
		b.file.Close()
	}
	b.held, b.file = nil, nil
}
