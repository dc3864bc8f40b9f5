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
func (r *Reader) startRound(ctx context.Context) {
	c := &r.cutter
	target, budget := c.target(r.window), int64(r.window)*c.largest()
	var short []*leaf
	for _, l := range c.leaves {
		if l.complete() < target && (l.bytes < budget || l.complete() == c.complete) {
			short = append(short, l)
		}
	}
	lookAhead := c.wanted == c.total && r.config.Env.Pool.Threads() > 1
	perJob := int(min(64, 1+jobBytes/8/(target-c.taken)))
	for leaves := range slices.Chunk(short, perJob) {
		r.loads.Push(pipeline.Job[leftover]{Run: func() (leftover, error) { return loadEach(leaves, target, budget, lookAhead) }})
	}
	r.endRound(ctx)
}

func loadEach(leaves []*leaf, target, budget int64, lookAhead bool) (left leftover, _ error) {
	for _, l := range leaves {
		steps, err := l.load(target, budget)
		left.steps = append(left.steps, steps...)
		var page *decode.Page
		if err == nil && lookAhead {
			page, err = l.lookAhead()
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
func (r *Reader) collect(ctx context.Context) {
	left, err := r.loads.Pop(ctx)
	if err != nil {
		r.fail(ctx, err)
		return
	}
	for steps := left.steps; len(steps) > 0; {
		count := 0
		for work := 0; count < len(steps) && work < jobBytes; count++ {
			work += steps[count].work()
		}
		share := steps[:count]
		steps = steps[count:]
		r.loads.Push(pipeline.Job[leftover]{Run: func() (leftover, error) { return leftover{}, decodeEach(share) }})
	}
	for _, page := range left.ahead {
		r.openAhead(ctx, page)
	}
	r.endRound(ctx)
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
func (r *Reader) openAhead(ctx context.Context, page *decode.Page) {
	for r.opens.Ready() && ctx.Err() == nil {
		_, _ = r.opens.Pop(ctx) // A page keeps its own error.
	}
	bytes := int64(page.Header.UncompressedPageSize)
	if bytes > r.config.Env.Pool.Memory()/2 || !r.opens.HasRoom(bytes) {
		return
	}
	page.Retain()
	r.opens.Push(pipeline.Job[struct{}]{Bytes: bytes, Skip: page.Release, Run: func() (struct{}, error) {
		defer page.Release()
		page.Open()
		return struct{}{}, nil
	}})
}

// endRound settles the leaves once no job has any of them.
func (r *Reader) endRound(ctx context.Context) {
	if r.loads.Len() > 0 {
		return
	}
	if err := r.cutter.settle(); err != nil {
		r.fail(ctx, err)
	}
}
