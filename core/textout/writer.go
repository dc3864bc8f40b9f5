// Package textout writes rows of text in parallel and in order, for the formats
// that are lines of text.
package textout

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/sticky"
	"github.com/rugo/rugo/core/text"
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

// Writer is a [core.Writer] of text.
type Writer struct {
	env    core.Env
	sink   *bufio.Writer
	schema *arrow.Schema
	rows   *text.Rows
	// frame is what is left of it to be written.
	frame Frame
	queue *pipeline.Queue[*piece]
	// spare is kept in order of use, so that the next job gets the warmest buffer.
	spare []*text.Buffer
	// holdsFiller says that the last line so far is the filler, and is yet to be written.
	holdsFiller bool
	guard       sticky.Guard
}

// piece is some rows of a batch, of which those before from are in the buffer.
type piece struct {
	batch    arrow.RecordBatch
	from, to int
	buffer   *text.Buffer
}

func (p *piece) release() {
	p.batch.Release()
	p.buffer.Release()
}

var errEnded = errors.New("the writer is finished or closed")

// NewWriter writes nothing until it is first used.
func NewWriter(w io.Writer, env core.Env, schema *arrow.Schema, rows *text.Rows, frame Frame) *Writer {
	const smallWrite, largeJob = 32 << 10, 4 << 20
	jobsPerThread := 2
	if jobBytes(schema.NumFields()) > largeJob {
		jobsPerThread = 1
	}
	env = env.WithDefaults()
	return &Writer{
		env: env, sink: bufio.NewWriterSize(w, smallWrite), schema: schema, rows: rows, frame: frame,
		queue: pipeline.NewQueue(env.Pool, jobsPerThread, (*piece).release),
	}
}

// Write queues the batch's rows, and writes those before them that are ready.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.do(ctx, func() error {
		if err := w.check(batch); err != nil {
			return err
		}
		rows, size := int(batch.NumRows()), column.BatchSize(batch)
		jobs := min(rows, int(size/jobBytes(w.schema.NumFields()))+1)
		for job := range jobs {
			// A job holds its rows, and about twice their size in text.
			bytes := 3 * size / int64(jobs)
			for !w.queue.HasRoom(bytes) || w.queue.Ready() {
				if err := w.writeNext(ctx); err != nil {
					return err
				}
			}
			w.push(batch, rows*job/jobs, rows*(job+1)/jobs, bytes)
		}
		return nil
	})
}

// jobBytes keeps a job's text in cache, unless a wide table then has too few rows
// to repay the cost of visiting each column.
func jobBytes(columns int) int64 { return int64(core.BatchBytes(columns)) * 5 / 8 }

func (w *Writer) check(batch arrow.RecordBatch) error {
	if int(batch.NumCols()) != w.schema.NumFields() {
		return errors.New("a batch does not have the columns that the file was created with")
	}
	if batch.Schema() == w.schema {
		return nil
	}
	for i, values := range batch.Columns() {
		field := w.schema.Field(i)
		if t := values.DataType(); !arrow.TypeEqual(t, field.Type) && text.TypeName(t) != text.TypeName(field.Type) {
			return &core.DataError{Column: field.Name, Err: errors.New("a batch does not have the type that the file was created with")}
		}
	}
	return nil
}

func (w *Writer) push(batch arrow.RecordBatch, from, to int, bytes int64) {
	batch.Retain()
	p := &piece{batch: batch, from: from, to: to}
	if last := len(w.spare) - 1; last >= 0 {
		p.buffer, w.spare = w.spare[last], w.spare[:last]
	} else {
		p.buffer = text.NewBuffer(w.env.Allocator)
	}
	w.queue.Push(pipeline.Job[*piece]{
		Bytes: bytes,
		Skip:  p.release,
		Run: func() (*piece, error) {
			if err := w.fill(p); err != nil {
				p.release()
				return nil, err
			}
			return p, nil
		},
	})
}

func (w *Writer) fill(p *piece) (err error) {
	defer pipeline.Recover(&err)
	p.from, err = w.rows.Fill(p.buffer, p.batch, p.from, p.to)
	return err
}

// writeNext writes the oldest piece. Where its text was too large to be held at
// once, the rest is made here.
func (w *Writer) writeNext(ctx context.Context) error {
	p, err := w.queue.Pop(ctx)
	if err != nil {
		return err
	}
	defer p.batch.Release()
	w.spare = append(w.spare, p.buffer)
	for {
		err := w.writeLines(p.buffer.Bytes()[w.frame.Separator:])
		if w.frame.Separator = 0; err != nil || p.from == p.to {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := w.fill(p); err != nil {
			return err
		}
	}
}

func (w *Writer) writeLines(lines []byte) error {
	if w.holdsFiller {
		_, _ = w.sink.Write(w.frame.Filler) // The sink keeps an error for its next write.
	}
	above, found := bytes.CutSuffix(lines, w.frame.Filler)
	if w.holdsFiller = found && w.frame.Filler != nil && (len(above) == 0 || above[len(above)-1] == '\n'); w.holdsFiller {
		lines = above
	}
	_, err := w.sink.Write(lines)
	return err
}

func (w *Writer) drain(ctx context.Context, isEnd bool) error {
	for w.queue.Len() > 0 {
		if err := w.writeNext(ctx); err != nil {
			return err
		}
	}
	if isEnd && w.holdsFiller {
		_, _ = w.sink.Write(w.frame.LastFiller()) // Flush reports a failed write.
	}
	if isEnd {
		_, _ = w.sink.Write(w.frame.Tail)
	}
	return w.sink.Flush()
}

// Flush hands every row so far to the sink, but for a last filler.
func (w *Writer) Flush(ctx context.Context) error {
	return w.do(ctx, func() error { return w.drain(ctx, false) })
}

// Finish completes the file.
func (w *Writer) Finish(ctx context.Context) error {
	defer w.guard.Stop(errEnded)
	return w.do(ctx, func() error { return w.drain(ctx, true) })
}

// Close stops the work in progress, and writes nothing.
func (w *Writer) Close() error {
	w.queue.Close()
	column.ReleaseAll(w.spare)
	w.spare = nil
	w.guard.Stop(errEnded)
	return nil
}

// do runs a step after the file's head.
func (w *Writer) do(ctx context.Context, step func() error) error {
	return w.guard.Do(ctx, func() error {
		if _, err := w.sink.Write(w.frame.Head); err != nil {
			return err
		}
		w.frame.Head = nil
		return step()
	})
}
