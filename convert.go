package rugo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/dataset"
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
	return newClosedJob(options).convert(ctx, []string{source}, dest, false)
}

// Merge is [Convert] for several sources, whose rows follow one another. They
// must have the same columns, unless [Options.Union] is set. Text files are
// inferred together, and row groups are copied undecoded where the format can.
func Merge(ctx context.Context, sources []string, dest string, options Options) (Conversion, error) {
	if len(sources) == 0 {
		return Conversion{}, errors.New("nothing to merge")
	}
	return newClosedJob(options).convert(ctx, sources, dest, true)
}

// Save writes the table to dest, as [Convert] does.
func (t *Table) Save(ctx context.Context, dest string) (Conversion, error) {
	d, e, err := t.job.plan(ctx, dest)
	if err != nil {
		return Conversion{}, err
	}
	return t.save(ctx, d, e, false, func() error { return nil })
}

func (j *job) plan(ctx context.Context, dest string) (d destination, e encoding, err error) {
	if d, err = j.destination(dest); err == nil {
		e, err = j.encodingOf(ctx, dest)
	}
	return d, e, err
}

func (j *job) convert(ctx context.Context, sources []string, dest string, splice bool) (_ Conversion, err error) {
	defer pipeline.Recover(&err)
	if first := slices.Index(sources, "-"); first >= 0 && slices.Contains(sources[first+1:], "-") {
		return Conversion{}, errors.New("standard input can be only one of the sources")
	}
	entries, err := dataset.List(sources...)
	if err != nil {
		return Conversion{}, err
	}
	d, e, err := j.plan(ctx, dest)
	if err != nil {
		return Conversion{}, err
	}
	if err := checkNotFound(entries, dest); err != nil {
		return Conversion{}, err
	}
	name := sources[0]
	if len(sources) > 1 {
		name = fmt.Sprintf("%s and %d more", name, len(sources)-1)
	}
	t, err := j.openEntries(ctx, name, entries, j.openStdin(ctx))
	if err != nil {
		return Conversion{}, err
	}
	defer t.Close()
	// The source is closed first, since Windows cannot replace an open file.
	return t.save(ctx, d, e, splice, t.Close)
}

// checkNotFound refuses an output that a folder or a glob has found among several
// inputs. If it is an earlier run's, its rows would repeat; if not, they would be lost.
func checkNotFound(entries []dataset.Entry, dest string) error {
	old, err := os.Stat(dest)
	if err != nil || len(entries) == 1 {
		return nil //nolint:nilerr // an output that is not there was not found
	}
	for _, entry := range entries {
		if entry.Below == "" || entry.Size != old.Size() {
			continue
		}
		if info, err := os.Stat(entry.Path); err == nil && os.SameFile(old, info) {
			return &core.DataError{Path: dest, Err: errors.New("is also among the files being read; write elsewhere, or name the sources one by one")}
		}
	}
	return nil
}

func (t *Table) save(ctx context.Context, d destination, e encoding, splice bool, beforeCommit func() error) (Conversion, error) {
	req, err := t.bind(&e)
	if err != nil {
		return Conversion{}, err
	}
	w := &Writer{}
	defer func() { w.Close() }()
	write := func(r core.Reader) error {
		w.Close()
		created, err := t.job.create(ctx, d, e, r.Schema())
		if err != nil {
			return err
		}
		if w = created; splice {
			if err := t.splice(ctx, w); !errors.Is(err, errNoSplice) {
				return err
			}
		}
		return w.WriteAll(ctx, r)
	}
	if d.isFinal() {
		err = t.consumeOnce(ctx, req, write)
	} else {
		err = t.consume(ctx, req, write)
	}
	if err != nil {
		return Conversion{}, err
	}
	done := Conversion{
		Sources: t.paths(), SourceFormat: t.Format().Name, DestFormat: e.format.Describe().Name,
		NumRows: w.rows, NumColumns: int64(w.schema.NumFields()), ToStdout: d.stdout != nil,
	}
	if err := w.complete(ctx); err != nil {
		return Conversion{}, err
	}
	if err := beforeCommit(); err != nil {
		return Conversion{}, err
	}
	return done, w.commit(ctx)
}

func (t *Table) paths() []string {
	if files, ok := t.file.(*dataset.File); ok {
		return files.Paths()
	}
	return []string{t.inputs.entries[0].Path}
}
