package arrange

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/spill"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Distinct keeps the first of the rows that have equal keys, in their order. It passes rows
// on as they come while a table of their hashes fits in memory, and the rest once the input has ended.
// Either way, each batch is what is left of one of the input's.
func Distinct(env core.Env, in Input, keys []Key) core.Reader {
	d := &distinct{env: env, schema: in.Schema, layouts: newTidiers(in.Schema.Fields())}
	d.seen = keySet{allocator: apart(env.Allocator), room: env.Pool.Memory() / 8, file: spill.File{Dir: env.TempDir}}
	hashed := widened(in.Schema, arrow.PrimitiveTypes.Uint64, arrow.BinaryTypes.Binary)
	d.hashed = stream.NewCursor(in.mapKeyed(env, keys, hashed, func(kept arrow.RecordBatch, encoded arrow.Array) (arrow.RecordBatch, error) {
		if kept.NumRows() == 0 {
			return nil, nil
		}
		hashes := hashAll(env, encoded)
		defer hashes.Release()
		return withColumns(hashed, kept, hashes, encoded), nil
	}))
	return stream.Fed(in.Schema, stream.NewFeed(env.Pool, d.next, stream.Release), closer(d.close))
}

func hashAll(env core.Env, keys arrow.Array) arrow.Array {
	scratch := column.NewVec[uint64](env.Allocator)
	defer scratch.Release()
	hashes := scratch.Extend(keys.Len())
	offsets, content := column.Strings(keys.Data())
	for row := range hashes {
		hashes[row] = xxh3.Hash(content[offsets[row]:offsets[row+1]])
	}
	return newWords(env.Allocator, hashes)
}

func hashesOf(hashed arrow.RecordBatch) []uint64 { return column.Values[uint64](fromEnd(hashed, 2)) }

type distinct struct {
	env     core.Env
	schema  *arrow.Schema
	layouts tidiers
	// hashed has the input's rows, each followed by its key's hash and its key.
	hashed *stream.Cursor
	seen   keySet
	// overflow has the rows that came after seen was full.
	overflow *overflow
}

func (d *distinct) next(ctx context.Context) (batchJob, error) {
	if d.overflow == nil {
		_, rows, err := d.hashed.Peek(ctx)
		if err != nil {
			return batchJob{}, err
		}
		if d.seen.canTake(int(rows), d.env.Pool.Memory()/2) {
			batch, _ := d.hashed.Read(ctx) // It was there to peek at.
			firsts, err := d.seen.add(keysOf(batch), hashesOf(batch))
			if err != nil {
				batch.Release()
				return batchJob{}, err
			}
			return takeJob(d.env, d.schema, d.layouts, batch, firsts), nil
		}
		d.overflow = newOverflow(d.env, d.schema)
		if err := d.overflow.takeIn(ctx, d.hashed, &d.seen); err != nil {
			return batchJob{}, err
		}
		d.seen.release()
		if err := d.overflow.findRepeats(ctx); err != nil {
			return batchJob{}, err
		}
	}
	batch, rows, err := d.overflow.next(ctx)
	if err != nil {
		return batchJob{}, err
	}
	return takeJob(d.env, d.schema, d.layouts, batch, rows), nil
}

func (d *distinct) close() error {
	if d.overflow != nil {
		d.overflow.close()
	}
	d.seen.release()
	return d.hashed.Close()
}
