// Package textout writes rows of text in parallel and in order, for the formats
// that are lines of text.
package textout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/writing"
	"github.com/rugo/rugo/internal/spare"
	"github.com/rugo/rugo/internal/text"
)

// Frame is the text around a file's rows.
type Frame struct {
	Head, Tail []byte
	// Separator is how many bytes at the start of each row part it from the one
	// before. The first row is written without them.
	Separator int
	// Filler, if set, is a line that readers drop from the end of a file. Should it be
	// the last, what LastFiller returns is written in its place.
	Filler     []byte
	LastFiller func() []byte
}

type writer struct {
	allocator memory.Allocator
	sink      *bufio.Writer
	rows      *text.Rows
	// frame is what is left of it to be written.
	frame Frame
	// holdsFiller says that the last line so far is the filler, and is yet to be written.
	holdsFiller bool

	workspaces spare.Stock[*text.Workspace]
}

// piece is some rows of a batch, of which those before from are in text.
type piece struct {
	batch    arrow.RecordBatch
	from, to int
	text     column.Vec[byte]
}

// NewWriter writes nothing until it has rows, or is flushed.
func NewWriter(sink io.Writer, env core.Env, schema *arrow.Schema, rows *text.Rows, frame Frame) core.Writer {
	const smallWrite, largeJob = 32 << 10, 4 << 20
	// A job's text stays in cache, unless a wide table then has too few rows to repay
	// the cost of visiting each column.
	jobBytes := int64(core.BatchBytes(schema.NumFields())) * 5 / 8
	env = env.WithDefaults()
	w := &writer{allocator: env.Allocator, sink: bufio.NewWriterSize(sink, smallWrite), rows: rows, frame: frame}
	return writing.NewWriter(env.Pool, schema, writing.Encoding[*piece]{
		Encode: w.encode, Emit: w.emit, Flush: w.flush, End: w.end, Discard: (*piece).release, Release: w.release,
		LargeJobs: jobBytes > largeJob,
		RowsPerPiece: func(batch arrow.RecordBatch) int64 {
			jobs := column.BatchSize(batch)/jobBytes + 1
			return (batch.NumRows() + jobs - 1) / jobs
		},
	})
}

func (p *piece) release() {
	p.dropBatch()
	p.text.Release()
}

func (p *piece) dropBatch() {
	if p.batch != nil {
		p.batch.Release()
		p.batch = nil
	}
}

func (w *writer) encode(rows writing.Piece) (*piece, error) {
	rows.Batch.Retain()
	p := &piece{batch: rows.Batch, from: int(rows.From), to: int(rows.To)}
	if err := w.fill(p); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

func (w *writer) release() {
	for space := w.workspaces.Take(); space != nil; space = w.workspaces.Take() {
		space.Release()
	}
}

func (w *writer) fill(p *piece) (err error) {
	defer pipeline.Recover(&err)
	space := w.workspaces.Take()
	if space == nil {
		space = text.NewWorkspace(w.allocator)
	}
	defer w.workspaces.Put(space)
	p.text.Release()
	p.text, p.from, err = w.rows.Spell(space, p.batch, p.from, p.to)
	// The processor that has read the batch is the best to reuse its memory.
	if p.from == p.to {
		p.dropBatch()
	}
	return err
}

// emit writes a piece. Where its text was too large to be held at once, the rest is made here.
func (w *writer) emit(ctx context.Context, p *piece) error {
	defer p.release()
	w.writeHead()
	for {
		err := w.writeLines(p.text.Values[w.frame.Separator:])
		w.frame.Separator = 0
		if err != nil || p.from == p.to {
			return err
		}
		if err := cmp.Or(ctx.Err(), w.fill(p)); err != nil {
			return err
		}
	}
}

// put leaves an error to the sink's next write, or its flush.
func (w *writer) put(bytes []byte) { _, _ = w.sink.Write(bytes) }

func (w *writer) writeHead() {
	w.put(w.frame.Head)
	w.frame.Head = nil
}

func (w *writer) writeLines(lines []byte) error {
	if w.holdsFiller {
		w.put(w.frame.Filler)
	}
	above, found := bytes.CutSuffix(lines, w.frame.Filler)
	isWholeLine := len(above) == 0 || above[len(above)-1] == '\n'
	w.holdsFiller = found && w.frame.Filler != nil && isWholeLine
	if w.holdsFiller {
		lines = above
	}
	_, err := w.sink.Write(lines)
	return err
}

// flush hands every row so far to the sink, but for a last filler.
func (w *writer) flush() error {
	w.writeHead()
	return w.sink.Flush()
}

func (w *writer) end() error {
	w.writeHead()
	if w.holdsFiller {
		w.put(w.frame.LastFiller())
	}
	w.put(w.frame.Tail)
	return w.sink.Flush()
}
