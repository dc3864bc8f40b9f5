// Package chunks reads text in parallel, though no row's start is known until the row
// before it has been read, and no column's type until its last value has.
//
// A [Pass] cuts the text into stretches. The job for each guesses where its first row
// starts, and counts only if the chunk before has ended there. A [Reader] builds columns
// on a guess at their types, and surveys the rest of the file if a chunk refutes it.
package chunks

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
)

// Endless is an offset and a number of rows that are never reached.
const Endless = math.MaxInt64

// Stretch names the rows that start from one offset and before another.
type Stretch struct {
	From, To int64
	// Confirmed says that a row is known to start at From.
	Confirmed bool
	MostRows  int64
}

// Extent is what a job made of its stretch.
type Extent struct {
	// Start is where it took the first row to be, and is negative if it found none.
	// End is where the next row starts, or [Endless] after the last.
	Start, End int64
	Rows       int64
	Failed     bool
}

// Chunk is the result of a job.
type Chunk interface {
	Extent() Extent
	Release()
}

// Config says what to read, and how a format reads one stretch.
type Config[C Chunk] struct {
	Pool   *pipeline.Pool
	Source core.Source
	// A row starts at From. None is read that starts at or after Stop, or after Limit others.
	From, Stop, Limit int64
	// A stretch has StretchBytes, and its job holds JobBytes.
	StretchBytes, JobBytes int64
	JobsPerThread          int
	// Begin is called on the caller's goroutine, and returns the job.
	Begin func(Stretch) func() C
	// Missed, if set, hears of a chunk that guessed its start wrongly.
	Missed func(C)
}

// Pass yields chunks in order, each starting where the one before it ended.
type Pass[C Chunk] struct {
	config Config[C]
	queue  *pipeline.Queue[queued[C]]
	// at is the end of the rows that have been yielded, and planned that of the
	// stretches that have been queued. Before unfinished, no stretch is queued.
	at, planned, unfinished int64
	rowsLeft                int64
	yielded                 int
	stopFetching            func()
}

type queued[C Chunk] struct {
	Stretch
	chunk C
}

// NewPass does no work until it is asked for a chunk.
func NewPass[C Chunk](config Config[C]) *Pass[C] {
	queue := pipeline.NewQueue(config.Pool, config.JobsPerThread, func(q queued[C]) { q.chunk.Release() })
	return &Pass[C]{config: config, queue: queue, at: config.From, planned: config.From, rowsLeft: config.Limit}
}

// Next returns io.EOF after the last chunk. One that failed is the last that is sound.
func (p *Pass[C]) Next(ctx context.Context) (c C, err error) {
	if p.isDone() || ctx.Err() != nil {
		return c, cmp.Or(ctx.Err(), io.EOF)
	}
	if p.stopFetching == nil {
		p.stopFetching = core.Want(p.config.Source, p.ranges)
	}
	if c, err = p.confirm(ctx); err != nil {
		return c, err
	}
	extent := c.Extent()
	p.at = extent.End
	p.rowsLeft -= extent.Rows
	p.yielded++
	if !extent.Failed && !p.isDone() {
		p.fill() // The pool should have work while the caller is busy with this chunk.
	}
	return c, nil
}

func (p *Pass[C]) isDone() bool { return p.at >= p.config.Stop || p.rowsLeft == 0 }

// IsWhole reports whether the file's last row has been yielded.
func (p *Pass[C]) IsWhole() bool { return p.at == Endless && p.rowsLeft > 0 }

func (p *Pass[C]) ranges(yield func(core.Range) bool) {
	if p.config.Limit == Endless {
		yield(core.Range{Offset: p.at, Size: p.config.Stop - p.at})
	}
}

// confirm returns the chunk that starts where the last one ended.
func (p *Pass[C]) confirm(ctx context.Context) (c C, err error) {
	for p.at >= p.unfinished {
		p.fill()
		next, err := p.queue.Pop(ctx)
		if err != nil {
			return c, err
		}
		p.unfinished = next.To
		extent := next.chunk.Extent()
		mayOverrun := p.config.Limit != Endless && next.MostRows != p.rowsLeft && (extent.Failed || extent.Rows >= p.rowsLeft)
		if extent.Start == p.at && p.at < next.To && !mayOverrun {
			return next.chunk, nil
		}
		if p.config.Missed != nil && extent.Start >= 0 && extent.Start != p.at && p.at < next.To {
			p.config.Missed(next.chunk)
		}
		next.chunk.Release()
	}
	// The rest of the stretch is read here, from the last confirmed row.
	p.fill()
	defer pipeline.Recover(&err)
	return p.config.Begin(Stretch{From: p.at, To: p.unfinished, Confirmed: true, MostRows: p.rowsLeft})(), nil
}

// fill queues stretches. They stay on their grid, so that batches do not depend on how far ahead it ran.
func (p *Pass[C]) fill() {
	if size := p.config.StretchBytes; p.planned < p.at {
		p.planned += (p.at - p.planned) / size * size
	}
	for p.queue.Len() == 0 && p.at >= p.unfinished || p.mayReadAhead() {
		stretch := Stretch{From: p.planned, To: min(p.planned+p.config.StretchBytes, p.config.Stop), MostRows: p.rowsLeft}
		p.planned = stretch.To
		if stretch.From <= p.at && p.unfinished <= p.at {
			stretch.From = p.at
			stretch.Confirmed = true
		}
		job := p.config.Begin(stretch)
		p.queue.Push(pipeline.Job[queued[C]]{Bytes: p.config.JobBytes, Run: func() (queued[C], error) {
			return queued[C]{stretch, job()}, nil
		}})
	}
}

// mayReadAhead holds back a pass that wants few rows, or whose source may be short.
func (p *Pass[C]) mayReadAhead() bool {
	size := p.config.Source.KnownSize()
	isPastEnd := p.planned >= p.config.Stop || size != core.Unknown && p.planned >= size
	isEager := p.config.Limit == Endless && size != core.Unknown
	return !isPastEnd && p.queue.HasRoom(p.config.JobBytes) && (isEager || p.queue.Len() <= p.yielded && p.yielded > 0)
}

// Resize starts a new grid of stretches after the last chunk.
func (p *Pass[C]) Resize(stretchBytes, jobBytes int64) {
	p.queue.Close()
	p.planned, p.unfinished = p.at, p.at
	p.config.StretchBytes, p.config.JobBytes = stretchBytes, jobBytes
}

// Each gives use every chunk that is left.
func (p *Pass[C]) Each(ctx context.Context, use func(C) error) error {
	for !p.isDone() {
		c, err := p.Next(ctx)
		if err == nil {
			err = use(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close stops the work in progress.
func (p *Pass[C]) Close() {
	if p.stopFetching != nil {
		p.stopFetching()
	}
	p.queue.Close()
}
