package rugo

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/stream"
)

// file is a format's open file behind a guard: its errors name it, and its
// panics are errors.
type file struct {
	inner  core.File
	name   string
	format core.Descriptor
	// input, if set, is closed with the file.
	input io.Closer
}

func openFile(ctx context.Context, format core.Format, src core.Source, config core.OpenConfig) (*file, error) {
	f := &file{name: src.Name(), format: format.Describe()}
	if !f.format.Reads {
		return nil, core.InFile(f.name, core.Unsupported("the %s format can be written but not read", f.format.Name))
	}
	var err error
	f.inner, err = guarded(f.name, func() (core.File, error) { return format.Open(ctx, src, config) })
	return f, err
}

func guarded[T any](name string, call func() (T, error)) (result T, err error) {
	defer func() { err = inFile(name, err) }()
	defer pipeline.Recover(&err)
	return call()
}

// inFile leaves alone the errors that are not about the file, or name their own.
func inFile(name string, err error) error {
	_, option := errors.AsType[*core.OptionError](err)
	_, mismatch := errors.AsType[*MismatchError](err)
	if option || mismatch || stream.IsEnd(err) || errors.Is(err, context.Canceled) {
		return err
	}
	return core.InFile(name, err)
}

func (f *file) Describe() core.Descriptor { return f.format }

func (f *file) Schema(ctx context.Context) (*arrow.Schema, error) {
	return guarded(f.name, func() (*arrow.Schema, error) { return f.inner.Schema(ctx) })
}

func (f *file) NumRows(ctx context.Context) (int64, error) {
	return guarded(f.name, func() (int64, error) { return f.inner.NumRows(ctx) })
}

func (f *file) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	return guarded(f.name, func() ([]core.RowGroup, error) { return f.inner.RowGroups(ctx, columns) })
}

func (f *file) View(ctx context.Context, name string, columns []string) (arrow.RecordBatch, error) {
	return guarded(f.name, func() (arrow.RecordBatch, error) { return f.inner.View(ctx, name, columns) })
}

func (f *file) Evidence(ctx context.Context) (core.Evidence, error) {
	return guarded(f.name, func() (core.Evidence, error) { return f.inner.Evidence(ctx) })
}

func (f *file) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	r, err := guarded(f.name, func() (core.Reader, error) { return f.inner.Scan(ctx, scan) })
	if err != nil {
		return nil, err
	}
	return guardedReader{Reader: r, name: f.name}, nil
}

func (f *file) Close() error {
	err := pipeline.Safely(f.inner.Close)
	if f.input != nil {
		err = errors.Join(err, f.input.Close())
	}
	return inFile(f.name, err)
}

type guardedReader struct {
	core.Reader
	name string
}

func (r guardedReader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	return guarded(r.name, func() (arrow.RecordBatch, error) { return r.Reader.Read(ctx) })
}

func (r guardedReader) Close() error { return inFile(r.name, pipeline.Safely(r.Reader.Close)) }
