package rugo

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/input"
	"github.com/rugo/rugo/internal/stream"
)

// file is a format's open file behind a guard: its errors name it, and its
// panics are errors.
type file struct {
	inner  core.File
	name   string
	format core.Descriptor
	input  *input.Input
	// closer, if set, is closed with the file.
	closer  io.Closer
	readers int
}

func openFile(ctx context.Context, in *input.Input, config core.OpenConfig) (*file, error) {
	f := &file{name: in.Source.Name(), format: in.Format.Describe(), input: in}
	if !f.format.Reads {
		return nil, core.InFile(f.name, core.Unsupported("the %s format can be written but not read", f.format.Name))
	}
	var err error
	if f.inner, err = interruptible(ctx, f, func() (core.File, error) { return in.Format.Open(ctx, in.Source, config) }); err != nil {
		return nil, f.checked(err)
	}
	return f, nil
}

// guarded also makes sure that the result is of one version of the file.
func guarded[T any](ctx context.Context, f *file, call func() (T, error)) (T, error) {
	result, err := interruptible(ctx, f, call)
	return result, f.checked(err)
}

// checked puts a change to the file before any error that it may have caused.
func (f *file) checked(err error) error {
	return cmp.Or(inFile(f.name, f.input.Check()), err)
}

// interruptible keeps a stalled stream from outlasting the context.
func interruptible[T any](ctx context.Context, f *file, call func() (T, error)) (result T, err error) {
	resume := make(chan func(), 1)
	stop := context.AfterFunc(ctx, func() { resume <- f.input.Interrupt() })
	defer func() {
		if !stop() {
			if (<-resume)(); err != nil {
				err = ctx.Err()
			}
		}
		err = inFile(f.name, err)
	}()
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

// FirstRow implements [infer.HeaderGuesser].
func (f *file) FirstRow() *infer.FirstRow {
	if guesser, ok := f.inner.(infer.HeaderGuesser); ok {
		return guesser.FirstRow()
	}
	return nil
}

func (f *file) Schema(ctx context.Context) (*arrow.Schema, error) {
	return guarded(ctx, f, func() (*arrow.Schema, error) { return f.inner.Schema(ctx) })
}

func (f *file) NumRows(ctx context.Context) (int64, error) {
	return guarded(ctx, f, func() (int64, error) { return f.inner.NumRows(ctx) })
}

func (f *file) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	return guarded(ctx, f, func() ([]core.RowGroup, error) { return f.inner.RowGroups(ctx, columns) })
}

func (f *file) View(ctx context.Context, name string, columns []string) (arrow.RecordBatch, error) {
	return guarded(ctx, f, func() (arrow.RecordBatch, error) { return f.inner.View(ctx, name, columns) })
}

func (f *file) Evidence(ctx context.Context) (core.Evidence, error) {
	return guarded(ctx, f, func() (core.Evidence, error) { return f.inner.Evidence(ctx) })
}

func (f *file) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	r, err := interruptible(ctx, f, func() (core.Reader, error) { return f.inner.Scan(ctx, scan) })
	if err != nil {
		return nil, f.checked(err)
	}
	f.readers++
	return &guardedReader{Reader: r, file: f}, nil
}

func (f *file) Close() error {
	err := pipeline.Safely(f.inner.Close)
	if f.closer != nil {
		err = errors.Join(err, f.closer.Close())
	}
	return inFile(f.name, err)
}

type guardedReader struct {
	core.Reader
	file  *file
	ended bool
}

func (r *guardedReader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	batch, err := interruptible(ctx, r.file, func() (arrow.RecordBatch, error) { return r.Reader.Read(ctx) })
	if r.ended = err != nil; r.ended {
		return nil, r.file.checked(err)
	}
	return batch, nil
}

func (r *guardedReader) Close() error {
	// Its jobs may be waiting for a stream, but so may another reader's.
	if r.file.readers--; r.file.readers == 0 {
		defer r.file.input.Interrupt()()
	}
	err := inFile(r.file.name, pipeline.Safely(r.Reader.Close))
	if r.ended {
		return err
	}
	return r.file.checked(err)
}
