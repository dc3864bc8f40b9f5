package csv

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/pipeline"
)

// pass does a task on the rows of a file, in parallel, and yields the chunks in order.
type pass struct {
	file  *file
	task  *task
	queue *pipeline.Queue[*chunk]

	chunkBytes, jobBytes int64
	chunkRows            int
	// rowsLeft is unknown unless the pass stops early, and so reads nothing ahead.
	rowsLeft int64

	// at is the end of the rows that have been yielded, and planned that of the
	// stretches that have been queued. Before unfinished, no stretch is queued.
	at                  place
	planned, unfinished int64
	multiline           bool
	exhausted           bool

	rows int64
	remarks

	mutex sync.Mutex
	idle  []*worker
}

func (f *file) newPass(t *task, from place, limit int64) *pass {
	p := &pass{
		file: f, task: t, rowsLeft: unknown,
		at: from, planned: from.offset, multiline: f.multiline, exhausted: f.empty,
	}
	if limit > 0 {
		p.rowsLeft = limit
	}
	l := &f.layout
	p.chunkBytes, p.chunkRows = int64(max(1<<20, 2*l.blockBytes)), anyRows
	if n := len(t.outputs); n > 0 {
		// A cell takes about four bytes more in an array than in the file.
		batchBytes := int64(core.BatchBytes(n))
		rowBytes := int64(l.rowBytes)
		p.chunkBytes = min(batchBytes*rowBytes/(rowBytes*int64(n)/int64(l.columns)+4*int64(n)), max(batchBytes, 4*p.chunkBytes))
		p.chunkRows, p.jobBytes = int(batchBytes/int64(n)), batchBytes
	}
	if p.jobBytes += 2 * int64(l.blockBytes); l.chunkBytes > 0 {
		p.chunkBytes = int64(l.chunkBytes)
	}
	p.chunkBytes = max(p.chunkBytes, 1)
	// Large jobs run long enough to hide the wait for the next, and are dear to hold.
	perThread := 2
	if p.jobBytes > 8<<20 {
		perThread = 1
	}
	p.queue = pipeline.NewQueue(f.env.Pool, perThread, (*chunk).release)
	return p
}

// next returns io.EOF after the last chunk. An error's line is the file's own.
func (p *pass) next(ctx context.Context) (*chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p.exhausted || p.rowsLeft == 0 {
		return nil, io.EOF
	}
	c, err := p.confirm(ctx)
	if err != nil {
		return nil, err
	}
	if c.err != nil {
		if located, ok := errors.AsType[*core.DataError](c.err); ok && located.Line > 0 {
			located.Line += p.at.line - 1
		}
		return nil, c.err
	}
	p.advance(c)
	return c, nil
}

// confirm returns the chunk that starts where the last one ended.
func (p *pass) confirm(ctx context.Context) (*chunk, error) {
	if p.rowsLeft != unknown {
		return p.runHere(p.at.offset + p.chunkBytes)
	}
	for p.at.offset >= p.unfinished {
		p.fill()
		c, err := p.queue.Pop(ctx)
		if err != nil {
			return nil, err
		}
		if p.unfinished = c.to; c.start == p.at.offset && c.start < c.to {
			p.fill()
			return c, nil
		}
		if c.release(); c.start != unknown && p.at.offset < c.to {
			p.multiline = !c.multiline
		}
	}
	p.fill()
	return p.runHere(p.unfinished)
}

func (p *pass) fill() {
	size := p.file.src.KnownSize()
	for p.queue.HasRoom(p.jobBytes) && (size == core.Unknown || p.planned <= size || p.queue.Len() == 0 && p.at.offset >= p.unfinished) {
		st := stretch{from: p.planned, to: p.planned + p.chunkBytes, multiline: p.multiline, rows: p.chunkRows}
		if p.planned = st.to; st.to <= p.at.offset {
			continue
		}
		if st.from <= p.at.offset && p.unfinished <= p.at.offset {
			st.from, st.confirmed = p.at.offset, true
		}
		p.queue.Push(pipeline.Job[*chunk]{Bytes: p.jobBytes, Run: func() (*chunk, error) { return p.run(st), nil }})
	}
}

// runHere reads on from the last confirmed row, on the caller's goroutine.
func (p *pass) runHere(to int64) (c *chunk, err error) {
	defer pipeline.Recover(&err)
	st := stretch{from: p.at.offset, to: to, confirmed: true, rows: p.chunkRows}
	if p.rowsLeft != unknown {
		st.rows = int(min(int64(st.rows), p.rowsLeft))
	}
	return p.run(st), nil
}

func (p *pass) run(st stretch) *chunk {
	var w *worker
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle = p.idle[last], p.idle[:last]
	}
	p.mutex.Unlock()
	if w == nil {
		w = p.file.newWorker()
	}
	defer func() {
		if w.size > 2*longRow {
			w.release()
			return
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.idle = append(p.idle, w)
	}()
	return w.run(p.task, st)
}

// advance moves past a chunk that is confirmed.
func (p *pass) advance(c *chunk) {
	c.linesBefore = p.at.line - 1
	p.include(c.remarks, c.linesBefore)
	p.rows += c.rowCount
	if p.rowsLeft != unknown {
		p.rowsLeft -= c.rowCount
	}
	p.at, p.exhausted = place{c.end, p.at.line + c.lines}, c.exhausted
}

// merge adds a chunk's evidence to a table, and reports whether any of it was new.
func (p *pass) merge(table *infer.Table, c *chunk) (changed bool) {
	for i, column := range p.task.watched {
		changed = table.Columns[column].Merge(&c.seen[i], c.linesBefore) || changed
	}
	return changed
}

// drain merges the evidence of all the chunks that are left.
func (p *pass) drain(ctx context.Context, table *infer.Table) error {
	for {
		c, err := p.next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
			return nil
		} else if err != nil {
			return err
		}
		p.merge(table, c)
	}
}

func (p *pass) close() {
	p.queue.Close()
	for _, w := range p.idle {
		w.release()
	}
	p.idle = nil
}
