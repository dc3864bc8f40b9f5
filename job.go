package rugo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// job is one call's options, made ready for use.
type job struct {
	Options
	env      core.Env
	progress *progress

	// mutex guards what follows, and keeps the caller's callbacks apart.
	mutex sync.Mutex
	noted map[core.Note]bool
	// rejected is the last line given to Reject for each file, as a file may be
	// read more than once.
	rejected map[string]int64
	// readerTook and writerTook hold the names in Format that have found a format.
	readerTook, writerTook map[string]bool
}

func newJob(options Options) *job {
	j := &job{
		Options: options, noted: map[core.Note]bool{}, rejected: map[string]int64{},
		readerTook: map[string]bool{}, writerTook: map[string]bool{},
	}
	j.progress = &progress{report: options.Progress, mutex: &j.mutex}
	if j.Formats == nil {
		j.Formats = Builtins()
	}
	pool := pipeline.NewPool(options.Threads, options.Memory)
	if options.Allocator == nil {
		options.Allocator = &column.Recycler{ScratchOnly: true}
	}
	j.env = core.Env{Pool: pool, Allocator: options.Allocator, TempDir: options.TempDir, Note: j.note}.WithDefaults()
	return j
}

// newClosedJob is for calls that hand no batch to the caller, and so can safely
// reuse memory.
func newClosedJob(options Options) *job {
	if options.Allocator == nil {
		options.Allocator = &column.Recycler{}
	}
	return newJob(options)
}

func (j *job) note(note core.Note) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.Note != nil && !j.noted[note] {
		j.noted[note] = true
		j.Note(note)
	}
}

func (j *job) reject(row core.RejectedRow) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if row.Line > j.rejected[row.Path] {
		j.rejected[row.Path] = row.Line
		j.Reject(row)
	}
}

// namedFormat looks up the value of --from or --to, and is nil for "".
func (j *job) namedFormat(ctx context.Context, option, name string) (core.Format, error) {
	if name == "" {
		return nil, nil
	}
	format, err := j.Formats.Named(ctx, name)
	if _, unknown := errors.AsType[*core.UnknownFormatError](err); unknown {
		err = &core.OptionError{Name: option, Err: err}
	}
	return format, err
}

func (j *job) defaults(format core.Descriptor) (read, write core.Options, err error) {
	read, write = core.Options{}, core.Options{}
	if j.Defaults != nil {
		givenRead, givenWrite, err := j.Defaults(format)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(read, givenRead)
		maps.Copy(write, givenWrite)
	}
	return read, write, nil
}

func (j *job) readOptions(format core.Descriptor) (core.Options, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	options, _, err := j.defaults(format)
	if err != nil {
		return nil, err
	}
	for _, option := range format.ReadOptions {
		if j.Format.Has(option.Name) {
			options[option.Name], j.readerTook[option.Name] = j.Format[option.Name], true
		}
	}
	return options, nil
}

// writeOptions is called once the input is open, so that the reader has had its pick.
func (j *job) writeOptions(format core.Descriptor) (core.Options, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	_, options, err := j.defaults(format)
	if err != nil {
		return nil, err
	}
	for _, option := range format.WriteOptions {
		for _, name := range []string{option.Name, core.ForWriter(option.Name)} {
			if j.Format.Has(name) && !j.readerTook[name] {
				options[option.Name], j.writerTook[name] = j.Format[name], true
			}
		}
	}
	_, err = format.WriteOptions.Resolve(options)
	return options, err
}

// checkOptionsTaken refuses an option that would otherwise be silently ignored.
func (j *job) checkOptionsTaken(doing string) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, name := range slices.Sorted(maps.Keys(j.Format)) {
		if !j.readerTook[name] && !j.writerTook[name] {
			return &core.OptionError{Name: name, Err: fmt.Errorf("not an option for %s; see `rugo formats`", doing)}
		}
	}
	return nil
}
