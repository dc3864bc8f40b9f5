package rugo

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text"
)

// Each says which files [ConvertEach] converts.
type Each struct {
	// SkipExisting leaves alone the files whose output is there, and so whole.
	SkipExisting bool
	// Shard of Shards picks a share of the files, by their paths below the source
	// alone, so that machines agree on it. Shards may be numbered from 0 or from 1.
	Shard, Shards int
	// Done, if set, hears of each file, in order.
	Done func(Outcome)
}

// Outcome is what became of one file.
type Outcome struct {
	Conversion
	Source, Dest string
	Skipped      bool
	Err          error
}

// ErrSomeFailed ends a [ConvertEach] in which a file failed.
var ErrSomeFailed = errors.New("could not be converted")

// eachBytes of small files are converted at once. A larger one is converted
// alone, with every thread.
const eachBytes = 32 << 20

// ConvertEach converts files one to one, into the same tree under dir, in the
// format [Options.To]. A file that fails does not stop the others.
func ConvertEach(ctx context.Context, sources []string, dir string, each Each, options Options) (err error) {
	defer pipeline.Recover(&err)
	j := newRecyclingJob(options)
	defer j.stores.Hold(nil)() // An archive stays open from one file to the next.
	tasks, err := j.tasks(ctx, sources, dir, each)
	if err != nil {
		return err
	}
	left := tasks
	next := func(context.Context) (job pipeline.Job[Outcome], _ error) {
		if len(left) == 0 {
			return job, io.EOF
		}
		task := left[0]
		left = left[1:]
		return pipeline.Job[Outcome]{Bytes: task.Weight(), Run: func() (Outcome, error) { return j.convertOne(ctx, task, each), nil }}, nil
	}
	failed := 0
	err = stream.NewFeed(j.sink().Drivers(tasks, 2*eachBytes), next, nil).Each(ctx, func(outcome Outcome) error {
		if _, mistake := errors.AsType[*core.OptionError](outcome.Err); mistake {
			return outcome.Err // it would be the same for every file
		} else if outcome.Err != nil {
			failed++
		}
		if each.Done != nil {
			each.Done(outcome)
		}
		return nil
	})
	if err == nil && failed > 0 {
		return fmt.Errorf("%d of %s %w", failed, text.Plural(len(tasks), "file"), ErrSomeFailed)
	}
	return err
}

func (j *job) tasks(ctx context.Context, sources []string, dir string, each Each) ([]sink.Task, error) {
	switch {
	case j.To == "":
		return nil, &core.OptionError{Name: "to", Err: core.Advise("%s needs a format to write", core.Flag("each"))}
	case dir == table.Dash:
		return nil, &core.OptionError{Name: "each", Err: errors.New("writes to a folder, not to standard output")}
	case each.Shard < 0 || each.Shard > each.Shards:
		return nil, &core.OptionError{Name: "shard", Err: fmt.Errorf("there is no shard %d of %d", each.Shard, each.Shards)}
	}
	if err := j.sink().CheckFolder(ctx, dir); err != nil {
		return nil, err
	}
	entries, err := j.lister().List(ctx, sources...)
	if err != nil {
		return nil, err
	}
	tasks, err := j.sink().Tasks(ctx, entries, dir, each.SkipExisting)
	tasks = slices.DeleteFunc(tasks, func(task sink.Task) bool { return !each.includes(task.Below) })
	entries = nil
	for _, task := range tasks {
		entries = append(entries, task.Entry)
	}
	j.progress = table.NewProgress(j.Progress, entries, true)
	return tasks, err
}

func (each Each) includes(path string) bool {
	shards := uint64(max(each.Shards, 1))
	return rowhash.Mix(uint64(crc32.ChecksumIEEE([]byte(path))))%shards == uint64(each.Shard)%shards
}

func (j *job) convertOne(ctx context.Context, task sink.Task, each Each) Outcome {
	outcome := Outcome{Source: task.Path, Dest: task.Dest, Skipped: each.SkipExisting && j.sink().IsDone(ctx, task)}
	if outcome.Skipped {
		return outcome
	}
	outcome.Err = pipeline.Safely(func() error {
		output, err := j.sink().OutputOf(ctx, task)
		if err != nil {
			return err
		}
		// Without Below, Hive folders stay folders and do not become columns.
		alone := task.Entry
		alone.Below = ""
		outcome.Conversion, err = j.save(ctx, task.Path, []table.Entry{alone}, output, sink.Saving{ClosesTable: true})
		return err
	})
	return outcome
}
