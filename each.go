package rugo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/dataset"
	"github.com/rugo/rugo/internal/input"
	"github.com/rugo/rugo/internal/output"
	"github.com/rugo/rugo/internal/rowhash"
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
	j := newClosedJob(options)
	tasks, e, err := j.planEach(ctx, sources, dir, each)
	if err != nil {
		return err
	}
	queue := pipeline.NewQueue[Outcome](j.env.Pool.Drivers(2*eachBytes), 4, nil)
	defer queue.Close()
	failed := 0
	for left := tasks; len(left) > 0 || queue.Len() > 0; {
		if len(left) > 0 && queue.HasRoom(left[0].Size) {
			next := left[0]
			left = left[1:]
			queue.Push(pipeline.Job[Outcome]{Bytes: next.Size, Run: func() (Outcome, error) { return j.convertOne(ctx, next, e, each), nil }})
			continue
		}
		outcome, err := queue.Pop(ctx)
		if err != nil {
			return err
		}
		if _, mistake := errors.AsType[*core.OptionError](outcome.Err); mistake {
			return outcome.Err // it would be the same for every file
		} else if outcome.Err != nil {
			failed++
		}
		if each.Done != nil {
			each.Done(outcome)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files %w", failed, len(tasks), ErrSomeFailed)
	}
	return nil
}

type eachTask struct {
	dataset.Entry
	dest string
}

func (j *job) planEach(ctx context.Context, sources []string, dir string, each Each) (tasks []eachTask, e encoding, err error) {
	switch {
	case j.To == "":
		return nil, e, &core.OptionError{Name: "to", Err: errors.New("--each needs a format to write")}
	case dir == "-":
		return nil, e, &core.OptionError{Name: "each", Err: errors.New("writes to a folder, not to standard output")}
	case each.Shard < 0 || each.Shard > each.Shards:
		return nil, e, &core.OptionError{Name: "shard", Err: fmt.Errorf("there is no shard %d of %d", each.Shard, each.Shards)}
	}
	if err := input.CheckLocal(dir); err != nil {
		return nil, e, err
	}
	entries, err := dataset.List(sources...)
	if err != nil {
		return nil, e, err
	}
	if e, err = j.encodingOf(ctx, ""); err != nil {
		return nil, e, err
	}
	if tasks, err = pairWithOutputs(entries, dir, e.extension(), j.Overwrite && !each.SkipExisting); err != nil {
		return nil, e, err
	}
	outputs := make([]string, len(tasks))
	for i, task := range tasks {
		outputs[i] = filepath.FromSlash(stem(task.Below) + e.extension())
	}
	if err := output.CheckDistinct(dir, outputs); err != nil {
		return nil, e, err
	}
	tasks = slices.DeleteFunc(tasks, func(task eachTask) bool { return !each.includes(task.Below) })
	j.progress.spansTables = true
	for _, task := range tasks {
		j.progress.expect(task.Entry)
	}
	return tasks, e, nil
}

func (each Each) includes(path string) bool {
	shards := uint64(max(each.Shards, 1))
	return rowhash.Mix(uint64(crc32.ChecksumIEEE([]byte(path))))%shards == uint64(each.Shard)%shards
}

// pairWithOutputs leaves out the outputs of an earlier run, and refuses two
// sources for one output.
func pairWithOutputs(entries []dataset.Entry, dir, extension string, replacing bool) (tasks []eachTask, err error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(here, path)
	}
	isOutput := map[string]bool{}
	for _, entry := range entries {
		if entry.Size == core.Unknown {
			return nil, &core.OptionError{Name: "each", Err: fmt.Errorf("%s is a stream, which has no name to give its output", entry.Path)}
		}
		entry.Below = cmp.Or(entry.Below, filepath.Base(entry.Path))
		task := eachTask{Entry: entry, dest: filepath.Join(dir, stem(entry.Below)+extension)}
		if tasks = append(tasks, task); absolute(task.dest) != absolute(task.Path) {
			isOutput[absolute(task.dest)] = true
		}
	}
	for _, task := range tasks {
		if replacing && isOutput[absolute(task.Path)] && absolute(task.dest) == absolute(task.Path) {
			return nil, fmt.Errorf("%s is a source, and would be replaced by another's output; pick the sources with a glob", task.Path)
		}
	}
	tasks = slices.DeleteFunc(tasks, func(task eachTask) bool { return isOutput[absolute(task.Path)] })
	sourceOf := map[string]string{}
	for _, task := range tasks {
		if other, taken := sourceOf[task.dest]; taken {
			return nil, fmt.Errorf("%s and %s would both become %s", other, task.Path, task.dest)
		}
		sourceOf[task.dest] = task.Path
	}
	return tasks, nil
}

func (j *job) convertOne(ctx context.Context, task eachTask, e encoding, each Each) Outcome {
	outcome := Outcome{Source: task.Path, Dest: task.dest}
	if _, err := os.Stat(task.dest); err == nil && each.SkipExisting {
		outcome.Skipped = true
		return outcome
	}
	outcome.Err = pipeline.Safely(func() error {
		if err := os.MkdirAll(filepath.Dir(task.dest), 0o777); err != nil {
			return input.PathError(filepath.Dir(task.dest), err)
		}
		d, err := j.destination(task.dest)
		if err != nil {
			return err
		}
		// Without Below, Hive folders stay folders and do not become columns.
		t, err := j.openEntries(ctx, task.Path, []dataset.Entry{{Path: task.Path, Size: task.Size}}, nil)
		if err != nil {
			return err
		}
		defer t.Close()
		outcome.Conversion, err = t.save(ctx, d, e, false, t.Close)
		return err
	})
	return outcome
}
