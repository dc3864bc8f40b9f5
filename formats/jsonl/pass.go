package jsonl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/jsonvalue"
	"github.com/rugo/rugo/core/pipeline"
)

// task is what the chunks of a pass have in common.
type task struct {
	file *file
	plan jsonvalue.Plan
	// checks is a plan that finds every bad row.
	checks jsonvalue.Plan
	// siftFirst says that plan alone would miss some.
	siftFirst bool
	// maxCells ends a batch early. Absent keys take no room in the text, so the
	// size of a chunk does not bound that of its batch.
	maxCells int
}

// pass reads a stretch of a file in parallel. It yields chunks in order, each
// starting where the one before it ended.
type pass struct {
	*task
	// expected is where the next row starts. No row is read that starts at or
	// after stop, or after rowsLeft others.
	expected, stop int64
	rowsLeft       int64

	// Chunks of size bytes have been queued up to planned.
	planned, size, fullSize int64
	yielded                 int
	queue                   *pipeline.Queue[*chunk]
	// idle decoders have seen only rows that have been yielded.
	idle []*jsonvalue.Decoder
}

// noLimit is the number of rows that a pass reads if it is not told otherwise.
const noLimit = math.MaxInt64

// cellBytes is about what a value or a null takes in a batch.
const cellBytes = 8

func (f *file) newPass(plan jsonvalue.Plan, from, limit int64) *pass {
	columns := 0
	if plan.Build != nil {
		columns = leaves(plan.Build.Fields())
	}
	t := &task{file: f, plan: plan, maxCells: 2 * core.BatchBytes(columns) / cellBytes}
	if f.reject != nil {
		t.checks, t.siftFirst = f.checksFor(plan)
	}
	p := &pass{task: t, expected: from, planned: from, stop: noRow, rowsLeft: limit, queue: f.newQueue()}
	p.fullSize = cmp.Or(f.chunkBytes, int64(core.BatchBytes(columns)))
	if p.size = p.fullSize; limit != noLimit {
		const likelyRow = 1 << 10
		p.size = min(p.size, (min(limit, p.size)+16)*likelyRow)
	}
	return p
}

func leaves(fields []arrow.Field) int {
	count := 0
	for _, field := range fields {
		if nested, ok := field.Type.(arrow.NestedType); ok {
			count += leaves(nested.Fields())
		} else {
			count++
		}
	}
	return count
}

func (f *file) newQueue() *pipeline.Queue[*chunk] {
	return pipeline.NewQueue(f.env.Pool, 3, (*chunk).discard)
}

// discard frees what a finished chunk still holds.
func (c *chunk) discard() {
	if c.batch != nil {
		c.batch.Release()
	}
}

// next returns a chunk, or io.EOF. The caller hands it to recycle.
func (p *pass) next(ctx context.Context) (*chunk, error) {
	for p.expected < p.stop {
		p.fill()
		c, err := p.queue.Pop(ctx)
		if err != nil {
			return nil, err
		}
		if c.to <= p.expected {
			// A long row has run over the whole chunk.
			c.discard()
			if c.first == noRow {
				p.recycle(c)
			}
			continue
		}
		if c.first != p.expected || c.rows >= p.rowsLeft && c.maxRows != p.rowsLeft {
			c.discard()
			if c, err = p.redo(ctx, c.to); err != nil {
				return nil, err
			}
		}
		if c.err != nil && !errors.Is(c.err, jsonvalue.ErrGuessFailed) {
			return nil, c.err
		}
		p.accept(c)
		return c, nil
	}
	return nil, io.EOF
}

func (p *pass) fill() {
	if p.planned < p.expected {
		// Chunks stay on their grid, so that batches do not depend on how far ahead the queue ran.
		p.planned += (p.expected - p.planned) / p.size * p.size
	}
	end := p.stop
	if size := p.file.text.KnownSize(); size != core.Unknown {
		end = min(end, size)
	}
	for p.queue.Len() == 0 || p.planned < end && p.queue.HasRoom(p.jobBytes()) && p.mayReadAhead() {
		to := min(p.planned+p.size, p.stop)
		p.push(p.queue, p.planned, to)
		p.planned = to
	}
}

// jobBytes is the size of a chunk's text and its batch.
func (p *pass) jobBytes() int64 {
	if p.size < p.fullSize {
		return p.size + cellBytes*int64(p.maxCells)
	}
	return 2 * p.size
}

// mayReadAhead holds back a pass that wants few rows, or whose source may be short.
func (p *pass) mayReadAhead() bool {
	eager := p.rowsLeft > noLimit/2 && p.file.text.KnownSize() != core.Unknown
	return eager || p.queue.Len() <= p.yielded
}

func (p *pass) push(queue *pipeline.Queue[*chunk], from, to int64) {
	c := &chunk{task: p.task, from: from, to: to, maxRows: p.rowsLeft}
	if from <= p.expected && p.expected < to {
		c.from, c.certain = p.expected, true
	}
	if last := len(p.idle) - 1; last >= 0 {
		c.decoder, p.idle = p.idle[last], p.idle[:last]
	}
	queue.Push(pipeline.Job[*chunk]{Bytes: p.jobBytes(), Run: func() (*chunk, error) {
		c.run()
		return c, nil
	}})
}

// redo reads a chunk whose start was guessed wrongly, or that read too many rows.
func (p *pass) redo(ctx context.Context, to int64) (*chunk, error) {
	queue := p.file.newQueue()
	defer queue.Close()
	p.push(queue, p.expected, to)
	return queue.Pop(ctx)
}

// accept moves past a chunk, and fits the size of later ones to the size of its batch.
func (p *pass) accept(c *chunk) {
	p.expected, p.rowsLeft = c.next, p.rowsLeft-c.rows
	p.yielded++
	switch {
	case c.next < c.to:
		p.resize((c.next - c.first) * 3 / 4)
	case c.cells < p.maxCells/4 && p.size < p.fullSize:
		p.resize(2 * p.size)
	}
}

func (p *pass) resize(size int64) {
	p.queue.Close()
	p.planned, p.size = p.expected, min(max(1, size), p.fullSize)
}

// recycle takes back a chunk's decoder, with the keys that it has learnt to expect.
func (p *pass) recycle(c *chunk) {
	if c.decoder != nil {
		p.idle = append(p.idle, c.decoder)
	}
}

func (p *pass) close() {
	p.queue.Close()
	p.idle = nil
}
