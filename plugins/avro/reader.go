package avro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/plugins/sdk"
)

// batchesPerTurn bounds what a run holds decoded, however far its blocks expand.
const batchesPerTurn = 4

type reader struct {
	*file
	plan sdk.Lowering
	// picks are the stored columns that the plan raises.
	picks []int
	// limited says that few rows are wanted, so reading ahead would be a waste.
	limited bool

	queue   *pipeline.Queue[*run]
	next    int64
	current *run
	err     error
}

func (f *file) Scan(_ context.Context, scan core.Scan) (core.Reader, error) {
	_, wanted, err := core.Project(f.plan.Original(), scan.Columns)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, next: f.firstBlock, limited: scan.Limit > 0, current: &run{}}
	r.plan, r.picks = f.plan.Project(wanted)
	r.queue = pipeline.NewQueue(f.env.Pool, 2, (*run).release)
	return r, nil
}

func (r *reader) Schema() *arrow.Schema { return r.plan.Original() }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for r.err == nil && len(r.current.batches) == 0 {
		r.err = r.advance(ctx)
	}
	if r.err != nil {
		return nil, r.err
	}
	batch := r.current.batches[0]
	r.current.batches = r.current.batches[1:]
	return batch, nil
}

func (r *reader) advance(ctx context.Context) error {
	if r.current.unfinished() {
		return r.decode(r.current)
	}
	size := int64(core.BatchBytes(len(r.columns)))
	for r.next < r.size && r.queue.HasRoom(2*size) && (!r.limited || r.queue.Len() == 0) {
		r.push(size)
	}
	if r.queue.Len() == 0 {
		return io.EOF
	}
	next, err := r.queue.Pop(ctx)
	if err == nil {
		r.current = next
	}
	return err
}

// push queues enough blocks for about one batch.
func (r *reader) push(batchBytes int64) {
	if r.codec.Name() != "null" {
		batchBytes /= 3
	}
	var err error
	blocks, start := &run{}, r.next
	for r.next < r.size && r.next-start < batchBytes {
		var next block
		if next, err = r.blockAt(r.next); err != nil {
			r.next = r.size
			break
		}
		blocks.blocks, r.next = append(blocks.blocks, next), next.end()
	}
	r.queue.Push(pipeline.Job[*run]{Bytes: 4 * (r.next - start), Run: func() (*run, error) {
		if err != nil {
			return nil, core.InFile(r.src.Name(), err)
		}
		return blocks, r.decode(blocks)
	}})
}

func (r *reader) Close() error {
	r.queue.Close()
	r.current.release()
	r.err = os.ErrClosed
	return nil
}

// run is neighbouring blocks on their way to being batches.
type run struct {
	blocks []block
	// open is the block under the cursor. It counts the rows that are left.
	open    block
	cursor  cursor
	batches []arrow.RecordBatch
}

func (u *run) unfinished() bool { return u.open.rows > 0 || len(u.blocks) > 0 }

func (u *run) release() {
	column.ReleaseAll(u.batches)
	u.batches = nil
}

// decode takes a run one turn further.
func (r *reader) decode(u *run) error {
	for len(u.batches) < batchesPerTurn && u.unfinished() {
		if err := r.decodeBatch(u); err != nil {
			u.release()
			return core.InFile(r.src.Name(), err)
		}
	}
	return nil
}

func (r *reader) decodeBatch(u *run) error {
	builders := make([]*builder, len(r.columns))
	for _, pick := range r.picks {
		builders[pick] = newBuilder(r.columns[pick], r.env.Allocator)
	}
	rows, err := r.decodeRows(u, builders)
	data := make([]arrow.ArrayData, len(r.picks))
	for i, pick := range r.picks {
		data[i] = builders[pick].finish()
		if err == nil && r.rebase != nil {
			if err = r.rebase(data[i]); err != nil {
				err = &core.DataError{Column: r.columns[pick].Name, Err: err}
			}
		}
	}
	if err != nil || rows == 0 {
		column.ReleaseAll(data)
		return err
	}
	arrays := make([]arrow.Array, len(data))
	for i := range data {
		arrays[i] = column.NewArray(data[i])
	}
	stored := column.NewBatch(r.plan.Stored(), arrays, rows)
	defer stored.Release()
	batch, err := r.plan.Raise(r.env.Allocator, stored)
	if err == nil {
		u.batches = append(u.batches, batch)
	}
	return err
}

func (r *reader) decodeRows(u *run, builders []*builder) (rows int, err error) {
	c := &u.cursor
	// Small numbers take more room in columns than they do stored.
	perRow := 1 + 2*len(r.picks)
	for room := core.BatchBytes(len(r.picks)) * 3 / 2; room > 0 && u.unfinished(); {
		if u.open.rows == 0 {
			if err := r.openBlock(u); err != nil {
				return 0, err
			}
		}
		for ; room > 0 && u.open.rows > 0; u.open.rows-- {
			start := c.at
			c.grown = 0
			if err := r.decodeRow(c, builders); err != nil {
				return 0, err
			}
			rows, room = rows+1, room-(c.at-start+c.grown+perRow)
		}
		if u.open.rows == 0 && c.at < len(c.data) {
			return 0, fmt.Errorf("the block at byte %d holds more than the rows that it counts", u.open.at)
		}
	}
	return rows, nil
}

func (r *reader) decodeRow(c *cursor, builders []*builder) error {
	for i, b := range builders {
		if b != nil {
			b.add(c)
		} else {
			c.skip(r.columns[i])
		}
		if c.err != nil {
			return &core.DataError{Column: r.columns[i].Name, Err: c.err}
		}
	}
	return nil
}

func (r *reader) openBlock(u *run) error {
	u.open, u.blocks = u.blocks[0], u.blocks[1:]
	stored := make([]byte, u.open.size)
	if err := core.ReadFull(r.src, stored, u.open.at); err != nil {
		return err
	}
	raw, err := r.codec.DecompressBounded(stored, maxBlockBytes)
	if err != nil && !errors.Is(err, core.ErrLimit) {
		err = fmt.Errorf("the block at byte %d is damaged: %w", u.open.at, err)
	}
	u.cursor = cursor{data: raw}
	return err
}
