package scan

import (
	"context"
	"slices"

	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/parquet/internal/decode"
)

// leftover is the work that a job of a round leaves to other jobs.
type leftover struct {
	// steps belong to this round, and the pages ahead to a later one.
	steps []*step
	ahead []*decode.Page
}

// startRound sends for more of each leaf that is short of rows.
func (f *feed[T]) startRound(ctx context.Context) {
	c := &f.cutter
	target, budget := c.target(f.batches()), int64(f.batches())*c.largest()
	var short []*leaf
	for _, l := range c.leaves {
		if l.complete() < target && (l.bytes < budget || l.complete() == c.complete) {
			short = append(short, l)
		}
	}
	ahead := outlook{pageBytes: f.pool.Memory() / 8 / int64(max(1, len(c.leaves)))}
	if f.pool.Threads() > 1 {
		ahead.horizon = c.horizon()
	}
	// However few the rows, a leaf may have a large dictionary to decompress for them.
	perJob := min(int(min(64, 1+jobBytes/8/(target-c.taken))), 1+len(short)/(8*f.pool.Threads()))
	for leaves := range slices.Chunk(short, perJob) {
		f.loads.Push(pipeline.Job[leftover]{Run: func() (leftover, error) { return loadEach(leaves, target, budget, ahead) }})
	}
	f.endRound(ctx)
}

func loadEach(leaves []*leaf, target, budget int64, ahead outlook) (left leftover, _ error) {
	for _, l := range leaves {
		steps, err := l.load(target, budget)
		left.steps = append(left.steps, steps...)
		var page *decode.Page
		if err == nil {
			page, err = l.lookAhead(ahead)
		}
		if err != nil {
			return leftover{}, err
		}
		if page != nil {
			left.ahead = append(left.ahead, page)
		}
	}
	return left, nil
}

// collect waits for a job of the round, and shares out what it left.
func (f *feed[T]) collect(ctx context.Context) {
	left, err := f.loads.Pop(ctx)
	if err != nil {
		f.fail(ctx, err)
		return
	}
	for steps := left.steps; len(steps) > 0; {
		count := 0
		for work := 0; count < len(steps) && work < jobBytes; count++ {
			work += steps[count].work()
		}
		share := steps[:count]
		steps = steps[count:]
		f.loads.Push(pipeline.Job[leftover]{Run: func() (leftover, error) { return leftover{}, decodeEach(share) }})
	}
	for _, page := range left.ahead {
		f.openAhead(ctx, page)
	}
	f.endRound(ctx)
}

func decodeEach(steps []*step) error {
	for _, s := range steps {
		if err := s.decode(); err != nil {
			return err
		}
	}
	return nil
}

// openAhead decompresses a page alongside the rounds, if the budget allows.
func (f *feed[T]) openAhead(ctx context.Context, page *decode.Page) {
	for f.opens.Ready() && ctx.Err() == nil {
		_, _ = f.opens.Pop(ctx) // A page keeps its own error.
	}
	bytes := int64(page.Header.UncompressedPageSize)
	if bytes > f.pool.Memory()/2 || !f.opens.HasRoom(bytes) {
		return
	}
	page.Retain()
	f.opens.Push(pipeline.Job[struct{}]{Bytes: bytes, Skip: page.Release, Run: func() (struct{}, error) {
		defer page.Release()
		page.Open()
		return struct{}{}, nil
	}})
}

// endRound settles the leaves once no job has any of them.
func (f *feed[T]) endRound(ctx context.Context) {
	if f.loads.Len() > 0 {
		return
	}
	if err := f.cutter.settle(); err != nil {
		f.fail(ctx, err)
	}
}
