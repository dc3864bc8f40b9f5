package rugo

import (
	"cmp"
	"context"
	"errors"

	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/table"
)

// Conversion tells what [Convert] or [Merge] did.
type Conversion struct {
	// Sources are the files that were read.
	Sources                  []string
	SourceFormat, DestFormat string
	NumRows, NumColumns      int64
	// ToStdout says that the output went to [Options.Stdout].
	ToStdout bool
}

// Convert writes the table at source to dest, in the format of dest's extension.
// Dest appears only when whole. After a failure, it and source are as they were.
func Convert(ctx context.Context, source, dest string, options Options) (Conversion, error) {
	return newRecyclingJob(options).convert(ctx, []string{source}, dest, sink.Saving{ClosesTable: true})
}

// Merge is [Convert] for several sources, whose rows follow one another. They
// must have the same columns, unless [Options.Union] is set. Text files are
// inferred together, and row groups are copied undecoded where the format can.
func Merge(ctx context.Context, sources []string, dest string, options Options) (Conversion, error) {
	if len(sources) == 0 {
		return Conversion{}, errors.New("nothing to merge")
	}
	return newRecyclingJob(options).convert(ctx, sources, dest, sink.Saving{ClosesTable: true, SplicesUnchanged: true})
}

// Save writes the table to dest, as [Convert] does.
func (t *Table) Save(ctx context.Context, dest string) (_ Conversion, err error) {
	defer pipeline.Recover(&err)
	output, err := t.job.sink().Output(ctx, dest)
	if err := cmp.Or(err, t.job.sink().RefuseAmong(dest, t.plan.Table.Entries)); err != nil {
		return Conversion{}, err
	}
	saved, err := output.Save(ctx, t.plan, sink.Saving{})
	return Conversion(saved), err
}

func (j *job) convert(ctx context.Context, sources []string, dest string, how sink.Saving) (_ Conversion, err error) {
	defer pipeline.Recover(&err)
	var (
		entries []table.Entry
		output  sink.Output
	)
	// Each may wait for a distant store.
	looks := []func() error{
		func() (err error) {
			entries, err = j.list(ctx, sources...)
			return err
		},
		func() (err error) {
			output, err = j.sink().Output(ctx, dest)
			return err
		},
	}
	if err := pipeline.NewPool(len(looks), 0).Each(ctx, len(looks), func(i int) error { return looks[i]() }); err != nil {
		return Conversion{}, err
	}
	if err := j.sink().RefuseAmong(dest, entries); err != nil {
		return Conversion{}, err
	}
	j.isAwaited = output.IsStream
	return j.save(ctx, table.NameOf(sources), entries, output, how)
}

func (j *job) save(ctx context.Context, name string, entries []table.Entry, output sink.Output, how sink.Saving) (Conversion, error) {
	t, err := j.openEntries(ctx, name, entries)
	if err != nil {
		return Conversion{}, err
	}
	defer t.Close()
	saved, err := output.Save(ctx, t.plan, how)
	return Conversion(saved), err
}
