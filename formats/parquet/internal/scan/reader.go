// Package scan reads the rows of a Parquet file in parallel and in flat memory.
//
// Work alternates between two kinds of job, which overlap. In a round of loading,
// each leaf that is short of rows finds its next pages, whichever row group they
// are in, and those pages are decoded side by side. The rows that every leaf then
// has are cut into pieces of about one batch, and each piece is built by a job of
// its own while the next round runs.
package scan

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/parquet/internal/decode"
	"github.com/rugo/rugo/formats/parquet/internal/tree"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// Config says what to read.
type Config struct {
	Env  core.Env
	Name string
	File *decode.File
	// Groups have at least one row each.
	Groups []*Group
	// Columns are read as their fields.
	Columns []*tree.Node
	// Plan, if set, raises the columns to Schema's types. Otherwise they have them.
	Plan   *lower.Plan
	Schema *arrow.Schema
	// Limit is as in [core.Scan].
	Limit int64
}

// Reader implements [core.Reader].
type Reader struct {
	config Config
	cutter cutter
	// A round loads for window batches.
	window int
	// starts has the index in cutter.leaves of each column's first leaf.
	starts []int
	// ordered lists the columns that have categories.
	ordered []int

	loads  *pipeline.Queue[leftover]
	opens  *pipeline.Queue[struct{}]
	pieces []*piece
	builds *pipeline.Queue[[]arrow.RecordBatch]
	built  []arrow.RecordBatch
	// err comes after the batches that are already on their way.
	err          error
	stopFetching func()
}

// NewReader decodes nothing until the first Read.
func NewReader(config Config) *Reader {
	r := &Reader{config: config}
	var leaves []*leaf
	for _, node := range config.Columns {
		r.starts = append(r.starts, len(leaves))
		for _, node := range node.AppendLeaves(nil) {
			c := decode.NewColumn(node, config.Env.Allocator)
			leaves = append(leaves, &leaf{cursor: cursor{column: c, file: config.File, groups: config.Groups}})
		}
	}
	for i := range config.Schema.NumFields() {
		if lower.HasCategories(config.Schema.Field(i).Type) {
			r.ordered = append(r.ordered, i)
		}
	}
	pool, batchBytes := config.Env.Pool, int64(core.BatchBytes(len(leaves)))
	r.cutter = newCutter(leaves, findStops(config.Groups, len(leaves), r.ordered != nil), batchBytes, config.Limit)
	r.window = int(max(1, min(int64(2*pool.Threads()), pool.Memory()/16/batchBytes)))
	r.loads = pipeline.NewQueue[leftover](pool, 1, nil)
	r.opens = pipeline.NewQueue[struct{}](pool, 1, nil)
	r.builds = pipeline.NewQueue(pool, (r.window+pool.Threads()-1)/pool.Threads(), column.ReleaseAll[arrow.RecordBatch])
	r.stopFetching = core.Want(config.File.Source, r.ranges)
	return r
}

// ranges are the chunks to be read. Under a limit, a few pages may be all that is.
func (r *Reader) ranges(yield func(core.Range) bool) {
	if r.config.Limit > 0 {
		return
	}
	for _, group := range r.config.Groups {
		for _, l := range r.cutter.leaves {
			chunk, err := group.Chunk(l.column.Node)
			if err != nil || !yield(core.Range{Offset: chunk.Start(), Size: chunk.TotalCompressedSize}) {
				return // Reading will meet the error.
			}
		}
	}
}

// Schema implements [core.Reader].
func (r *Reader) Schema() *arrow.Schema { return r.config.Schema }

// Read implements [core.Reader].
func (r *Reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for len(r.built) == 0 {
		r.advance(ctx)
		var err error
		switch {
		case r.builds.Len() > 0:
			r.built, err = r.builds.Pop(ctx)
		case r.err != nil:
			return nil, r.err
		case r.loads.Len() > 0:
			r.collect(ctx)
		default:
			return nil, io.EOF
		}
		if err != nil {
			r.fail(ctx, err)
			r.stop()
		}
	}
	batch := r.built[0]
	r.built = r.built[1:]
	// The pool should have work while the caller is busy with this batch.
	r.advance(ctx)
	return batch, nil
}

func (r *Reader) fail(ctx context.Context, err error) {
	if r.err = ctx.Err(); r.err == nil {
		r.err = core.InFile(r.config.Name, err)
	}
}

// advance starts whatever work it can without waiting.
func (r *Reader) advance(ctx context.Context) {
	for r.err == nil && r.loads.Ready() {
		r.collect(ctx)
	}
	for {
		for len(r.pieces) > 0 && r.builds.HasRoom(r.pieces[0].bytes) {
			p := r.pieces[0]
			r.pieces[0], r.pieces = nil, r.pieces[1:]
			r.builds.Push(pipeline.Job[[]arrow.RecordBatch]{
				Bytes: p.bytes, Run: func() ([]arrow.RecordBatch, error) { return r.build(p) }, Skip: p.release,
			})
		}
		if r.err != nil || r.loads.Len() > 0 || len(r.pieces) >= r.window || r.cutter.taken == r.cutter.total {
			return
		}
		if c := &r.cutter; c.taken == c.wanted && r.builds.Len()+len(r.built) > 0 {
			return
		}
		if p := r.cutter.next(); p != nil {
			r.pieces = append(r.pieces, p)
		} else {
			r.startRound(ctx)
		}
	}
}

func (r *Reader) stop() {
	r.stopFetching()
	r.loads.Close()
	r.opens.Close()
	r.builds.Close()
	for _, p := range r.pieces {
		p.release()
	}
	for _, l := range r.cutter.leaves {
		l.release()
	}
	column.ReleaseAll(r.built)
	r.pieces, r.built = nil, nil
}

// Close implements [core.Reader].
func (r *Reader) Close() error {
	r.stop()
	r.err = os.ErrClosed
	return nil
}
