package rugo

import (
	"context"

	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/table"
)

// PrintHead writes the rows of [Table.Head] to [Options.Stdout], in the format [Options.To].
func PrintHead(ctx context.Context, sources []string, n int64, options Options) error {
	return newRecyclingJob(options).printExcerpt(ctx, sources, plan.Plan.Head, n)
}

// PrintTail is [PrintHead] for the rows of [Table.Tail].
func PrintTail(ctx context.Context, sources []string, n int64, options Options) error {
	return newRecyclingJob(options).printExcerpt(ctx, sources, plan.Plan.Tail, n)
}

func (j *job) printExcerpt(ctx context.Context, sources []string, excerpt sink.Excerpt, n int64) (err error) {
	defer pipeline.Recover(&err)
	output, err := j.sink().Output(ctx, table.Dash)
	if err != nil {
		return err
	}
	j.isAwaited = true
	t, err := j.open(ctx, sources...)
	if err != nil {
		return err
	}
	defer t.Close()
	return output.SaveExcerpt(ctx, t.plan, excerpt, n)
}
