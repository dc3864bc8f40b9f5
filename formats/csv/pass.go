package csv

import (
	"cmp"
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/spare"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/infer"
)

// pass does a task on the rows of a file, and keeps count of the chunks that are confirmed.
type pass struct {
	*chunks.Pass[*chunk]
	file      *file
	task      *task
	chunkRows int
	multiline bool

	// at is the end of the rows so far.
	at        place
	exhausted bool
	rows      int64
	remarks

	idle spare.Stock[*worker]
}

// newPass reads all that is left, unless limit is above zero.
func (f *file) newPass(t *task, from place, limit int64) *pass {
	p := &pass{file: f, task: t, chunkRows: anyRows, multiline: f.multiline, at: from, exhausted: f.empty}
	config := chunks.Config[*chunk]{
		Pool: f.env.Pool, Source: f.src, From: from.offset, Stop: chunks.Endless, Limit: cmp.Or(limit, chunks.Endless),
		JobsPerThread: 2, Begin: p.begin, Missed: func(c *chunk) { p.multiline = !c.multiline },
	}
	if f.empty {
		config.Stop = config.From
	}
	l := &f.layout
	size := int64(max(1<<20, 2*l.blockBytes))
	config.JobBytes = 2 * int64(l.blockBytes)
	if n := int64(len(t.outputs)); n > 0 {
		batchBytes, rowBytes := int64(core.BatchBytes(int(n))), int64(l.rowBytes)
		// A cell takes about four bytes more in an array than in the file.
		builtRowBytes := rowBytes*n/int64(l.columns) + 4*n
		size = min(batchBytes*rowBytes/builtRowBytes, max(batchBytes, 4*size))
		p.chunkRows = int(batchBytes / n)
		config.JobBytes += batchBytes
	}
	config.StretchBytes = max(cmp.Or(int64(l.chunkBytes), size), 1)
	// Large jobs run long enough to hide the wait for the next, and are dear to hold.
	if config.JobBytes > 8<<20 {
		config.JobsPerThread = 1
	}
	p.Pass = chunks.NewPass(config)
	return p
}

func (p *pass) begin(s chunks.Stretch) func() *chunk {
	st := stretch{from: s.From, to: s.To, confirmed: s.Confirmed, multiline: p.multiline, rows: int(min(int64(p.chunkRows), s.MostRows))}
	return func() *chunk { return p.run(st) }
}

func (p *pass) run(st stretch) *chunk {
	w := p.takeWorker()
	defer p.putWorker(w)
	return w.run(p.task, st)
}

func (p *pass) takeWorker() *worker {
	if w := p.idle.Take(); w != nil {
		return w
	}
	return p.file.newWorker()
}

func (p *pass) putWorker(w *worker) {
	if w.size > 2*longRow {
		w.release()
		return
	}
	p.idle.Put(w)
}

// accept moves past a chunk, or returns its error with the file's own line.
func (p *pass) accept(c *chunk) error {
	c.linesBefore = p.at.line - 1
	if c.err != nil {
		if located, ok := errors.AsType[*core.DataError](c.err); ok && located.Line > 0 {
			located.Line += c.linesBefore
		}
		return c.err
	}
	p.include(c.remarks, c.linesBefore)
	p.rows += c.rowCount
	p.at = place{c.end, p.at.line + c.lines}
	p.exhausted = c.exhausted
	return nil
}

// merge adds a chunk's evidence to a table, and reports whether any of it was new.
func (p *pass) merge(table *infer.Table, c *chunk) (changed bool) {
	for i, column := range p.task.watched {
		changed = table.Columns[column].Merge(&c.seen[i], c.linesBefore) || changed
	}
	return changed
}

func (p *pass) close() {
	p.Close()
	for w := p.idle.Take(); w != nil; w = p.idle.Take() {
		w.release()
	}
}
