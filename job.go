package rugo

import (
	"cmp"
	"context"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/store"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text/notes"
)

// job is one call's options, made into the settings of the four steps.
type job struct {
	Options
	env    core.Env
	stores store.Stores
	// progress, if set, counts for all of the job's tables together.
	progress *table.Progress
	// isAwaited says that rows are shown or passed on as they come.
	isAwaited bool

	// mutex guards what follows, and keeps the caller's callbacks apart.
	mutex sync.Mutex
	// rejected is the last position given to Reject for each file, as a file may be
	// read more than once.
	rejected map[string]int64
	// readerTook and writerTook hold the names in Format that have found a format.
	readerTook, writerTook map[string]bool
}

func newJob(options Options) *job {
	j := &job{Options: options, isAwaited: options.Spelled, rejected: map[string]int64{}, readerTook: map[string]bool{}, writerTook: map[string]bool{}}
	if j.Formats == nil {
		j.Formats = Builtins()
	}
	if options.Allocator == nil {
		options.Allocator = &column.Recycler{ScratchOnly: true}
	}
	j.env = core.Env{Pool: pipeline.NewPool(j.Threads, j.Memory), Allocator: options.Allocator, TempDir: j.TempDir}.WithDefaults()
	if options.Note != nil {
		j.env.Note = notes.Once(func(note core.Note) { j.inTurn(func() { options.Note(note) }) })
	}
	j.stores = store.New(j.env, store.Config{Stores: j.Stores, Find: j.FindStore, Patience: j.StallTimeout})
	if options.Progress != nil {
		j.Progress = func(done, total int64) { j.inTurn(func() { options.Progress(done, total) }) }
	}
	if options.Reject != nil {
		j.Reject = func(row core.RejectedRow) {
			j.inTurn(func() {
				if position := cmp.Or(row.Position, row.Line); position > j.rejected[row.Path] {
					j.rejected[row.Path] = position
					options.Reject(row)
				}
			})
		}
	}
	return j
}

// newRecyclingJob is for calls that hand no batch to the caller, and so can safely
// reuse the memory of batches.
func newRecyclingJob(options Options) *job {
	if options.Allocator == nil {
		options.Allocator = &column.Recycler{}
	}
	return newJob(options)
}

func (j *job) inTurn(call func()) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	call()
}

func (j *job) lister() table.Lister {
	return table.Lister{Stores: j.stores, Layouts: table.Layouts(), Stdin: j.Stdin, Env: j.env, Formats: j.Formats, Snapshot: j.Snapshot}
}

// list is for locations that are opened as one table.
func (j *job) list(ctx context.Context, locations ...string) ([]table.Entry, error) {
	config, err := j.tableConfig(ctx, nil)
	if err != nil {
		return nil, err
	}
	config.Where = j.Where
	return j.lister().ListWhere(ctx, config, locations...)
}

func (j *job) tableConfig(ctx context.Context, entries []table.Entry) (table.Config, error) {
	from, err := table.NamedFormat(ctx, j.Formats, "from", j.From)
	progress := cmp.Or(j.progress, table.NewProgress(j.Progress, entries, false))
	return table.Config{
		Opener:  table.Opener{Env: j.env, Stores: j.stores, Formats: j.Formats, Format: from, Progress: progress},
		Options: j.readOptions, Took: j.took, Stated: j.Stated, Reject: j.Reject, Union: j.Union, FilenameColumn: j.FilenameColumn,
		Awaited: j.isAwaited,
	}, err
}

func (j *job) sink() sink.Config {
	return sink.Config{
		Env: j.env, Formats: j.Formats, Stores: j.stores, To: j.To, Options: j.writeOptions,
		Overwrite: j.Overwrite, Verify: j.Verify, Stdout: j.Stdout,
	}
}
