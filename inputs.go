package rugo

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/dataset"
	"github.com/rugo/rugo/internal/input"
)

// inputs opens the files of one table, as often as is needed.
type inputs struct {
	job      *job
	entries  []dataset.Entry
	opener   input.Opener
	openDash func(input.Opener) (*input.Input, error)

	mutex sync.Mutex
	// streams stay open, since they cannot be opened again.
	streams map[string]*input.Input
}

// open makes one file of the entries. Types are stated beside the caller's own.
func (in *inputs) open(ctx context.Context, types map[string]arrow.DataType) (dataset.Member, error) {
	j := in.job
	stated := withTypes(j.Stated, types)
	if only := in.entries[0]; len(in.entries) == 1 && only.Partition() == nil && j.FilenameColumn == "" {
		f, err := in.openEntry(ctx, only, stated, nil)
		if err != nil {
			return nil, err
		}
		if stated := j.Stated; !f.format.Infers && (stated.Schema != nil || len(stated.Columns) > 0 || stated.AllStrings) {
			return nil, errors.Join(core.InFile(f.name, dataset.HasOwnTypes(f.format)), f.Close())
		}
		if !needsConforming(ctx, f, stated.Schema) {
			return f, nil
		}
		if err := f.Close(); err != nil {
			return nil, err
		}
	}
	return dataset.Open(ctx, in.entries, dataset.Config{
		Env: j.env, Stated: stated, Union: j.Union, FilenameColumn: j.FilenameColumn, Where: j.Where,
		Open: func(ctx context.Context, entry dataset.Entry, adopted dataset.Adopted) (dataset.Member, error) {
			return in.openEntry(ctx, entry, withoutFolders(withTypes(stated, adopted.Types), entry), adopted.Options)
		},
	})
}

// needsConforming reports whether a file lacks columns of a stated schema, or has them
// in another order. An error is left for the reading proper to meet.
func needsConforming(ctx context.Context, f *file, stated *arrow.Schema) bool {
	if stated == nil {
		return false
	}
	own, err := dataset.HeadSchema(ctx, f)
	if err != nil {
		return false
	}
	names := core.ColumnNames(own)
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return false // They were matched by position.
	}
	return !slices.Equal(names[:min(len(names), stated.NumFields())], core.ColumnNames(stated))
}

func withTypes(stated core.StatedTypes, types map[string]arrow.DataType) core.StatedTypes {
	all := map[string]arrow.DataType{}
	maps.Copy(all, types)
	maps.Copy(all, stated.Columns)
	stated.Columns = all
	return stated
}

// withoutFolders drops the types of the columns that the entry's path supplies.
func withoutFolders(stated core.StatedTypes, entry dataset.Entry) core.StatedTypes {
	for _, pair := range entry.Partition() {
		delete(stated.Columns, pair.Key)
		if stated.Schema != nil {
			fields := slices.DeleteFunc(stated.Schema.Fields(), func(f arrow.Field) bool { return f.Name == pair.Key })
			stated.Schema = arrow.NewSchema(fields, nil)
		}
	}
	return stated
}

func (in *inputs) openEntry(ctx context.Context, entry dataset.Entry, stated core.StatedTypes, adopted core.Options) (*file, error) {
	opened, closer, err := in.openInput(ctx, entry)
	if err != nil {
		return nil, err
	}
	f, err := in.job.openFile(ctx, opened, stated, adopted)
	if err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	f.closer = closer
	return f, nil
}

func (in *inputs) openInput(ctx context.Context, entry dataset.Entry) (opened *input.Input, closer io.Closer, err error) {
	if entry.Path != "-" && entry.Size != core.Unknown {
		opened, err = in.opener.Path(ctx, entry.Path)
		return opened, opened, err
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if opened = in.streams[entry.Path]; opened == nil {
		if entry.Path == "-" {
			opened, err = in.openDash(in.opener)
		} else {
			opened, err = in.opener.Path(ctx, entry.Path)
		}
		if err != nil {
			return nil, nil, err
		}
		in.streams[entry.Path] = opened
	}
	return opened, io.NopCloser(nil), nil
}

func (j *job) openFile(ctx context.Context, opened *input.Input, stated core.StatedTypes, adopted core.Options) (*file, error) {
	format := opened.Format.Describe()
	options, err := j.readOptions(format)
	if err != nil {
		return nil, err
	}
	maps.Copy(options, adopted)
	config := core.OpenConfig{Env: j.env, Options: options}
	if format.Infers {
		config.Stated = stated
	}
	if j.Reject != nil {
		config.Reject = j.reject
	}
	return openFile(ctx, opened, config)
}

// size is that of the stored files together. It waits for streams to end.
func (in *inputs) size(ctx context.Context) (total int64, err error) {
	for _, entry := range in.entries {
		if entry.Size == core.Unknown {
			opened, _, err := in.openInput(ctx, entry)
			if err != nil {
				return 0, err
			}
			if entry.Size, err = opened.Stored.Size(); err != nil {
				return 0, core.InFile(opened.Stored.Name(), err)
			}
		}
		total += entry.Size
	}
	return total, nil
}

func (in *inputs) close() (err error) {
	for _, opened := range in.streams {
		err = errors.Join(err, opened.Close())
	}
	return err
}
