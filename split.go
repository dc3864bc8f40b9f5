package rugo

import (
	"cmp"
	"context"
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/sink"
)

// Splitting says how [Split] cuts a table. It has By, or one of Rows and Size, or By and one of
// those, which then applies in each folder.
type Splitting struct {
	// Rows is the number of rows in each part but the last.
	Rows int64
	// Size is about how many bytes each part but the last takes.
	Size int64
	// By makes a Hive folder, column=value, for each combination of these
	// columns' values. The files in the folders hold the other columns. A key
	// such as year(ts), month(ts), day(ts) or hour(ts) is read in UTC, and leaves its column.
	By []string
	// Dir receives the output. By default, numbered parts go beside the source,
	// and Hive folders into a new folder beside it that has its stem.
	Dir string
	// Append adds the parts to those that are there, under names that are free.
	Append bool
}

// Part is one file that [Split] wrote: its Path and NumRows.
type Part = sink.Part

// Split writes a table as several files, which appear together or not at all.
// They have the source's format unless [Options.To] is set.
func Split(ctx context.Context, source string, how Splitting, options Options) ([]Part, error) {
	return SplitAll(ctx, []string{source}, how, options)
}

// SplitAll is [Split] for sources that make one table. Several need [Splitting.Dir].
func SplitAll(ctx context.Context, sources []string, how Splitting, options Options) (_ []Part, err error) {
	defer pipeline.Recover(&err)
	switch {
	case len(sources) == 0:
		return nil, errors.New("nothing to split")
	case len(sources) > 1 && how.Dir == "":
		return nil, &core.OptionError{Name: "out-dir", Err: errors.New("nothing can be put beside several sources, so give a folder")}
	}
	j := newRecyclingJob(options)
	if err := cmp.Or(j.sink().CheckSplit(ctx, sources[0], sink.Splitting(how)), checkDistinct("by", how.By)); err != nil {
		return nil, err
	}
	t, err := j.open(ctx, sources...)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return j.sink().Split(ctx, t.plan, sink.Splitting(how))
}
