package rugo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/metadata"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/internal/input"
	"github.com/rugo/rugo/internal/output"
	"github.com/rugo/rugo/internal/rowhash"
)

// Writer streams record batches into one file, in memory that does not grow with
// it. Call Finish to complete the file, and Close in any case. The first error
// is final. One goroutine uses a Writer at a time.
type Writer struct {
	job      *job
	name     string
	encoding encoding
	schema   *arrow.Schema
	inner    core.Writer
	sink     *sink
	rows     int64
	err      error

	// Each of these may be nil.
	compressor io.WriteCloser
	digest     *rowhash.Digest
	draft      *output.Draft
	stream     io.Closer
}

// NewWriter writes to w in the named format, such as "parquet" or "csv.gz". It
// never closes w.
func NewWriter(ctx context.Context, w io.Writer, format string, schema *arrow.Schema, options Options) (*Writer, error) {
	options.To, options.Stdout = format, w
	return newClosedJob(options).createAlone(ctx, "-", "the "+format+" output", schema)
}

// Create writes the file at path, which appears only when Finish succeeds.
func Create(ctx context.Context, path string, schema *arrow.Schema, options Options) (*Writer, error) {
	return newClosedJob(options).createAlone(ctx, path, path, schema)
}

// createAlone is for a writer that has no reader. Messages call its file by name.
func (j *job) createAlone(ctx context.Context, path, name string, schema *arrow.Schema) (*Writer, error) {
	d, e, err := j.plan(ctx, path)
	if err != nil {
		return nil, err
	}
	d.Path = name
	if e.options, err = j.writeOptions(e.format.Describe()); err != nil {
		return nil, err
	}
	if err := j.checkOptionsTaken("writing " + e.format.Describe().Name); err != nil {
		return nil, err
	}
	return j.create(ctx, d, e, schema)
}

func (j *job) create(ctx context.Context, d destination, e encoding, schema *arrow.Schema) (*Writer, error) {
	w := &Writer{job: j, name: d.Path, encoding: e, schema: schema}
	if err := w.step(func() error { return w.open(ctx, d) }); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Writer) open(ctx context.Context, d destination) error {
	out, err := w.openSink(ctx, d)
	if err != nil {
		return err
	}
	if out, err = forTerminal(out, w.encoding); err != nil {
		return err
	}
	w.sink = &sink{name: w.name, out: out}
	env := w.job.env
	if out = w.sink; w.encoding.wrapper != nil {
		if w.compressor, err = w.encoding.wrapper.NewWriter(w.sink, env.Pool.Threads()); err != nil {
			return err
		}
		out = w.compressor
	}
	if w.job.Verify && w.draft != nil {
		w.digest = rowhash.NewDigest(env.Pool, w.schema.NumFields())
	}
	inner, err := w.encoding.format.Create(ctx, out, metadata.Checked(w.schema), core.CreateConfig{Env: env, Options: w.encoding.options})
	if err == nil {
		w.inner = inner
	}
	return err
}

func (w *Writer) openSink(ctx context.Context, d destination) (out io.Writer, err error) {
	switch {
	case d.stdout != nil:
		return d.stdout, nil
	case d.IsStream():
		stream, err := d.OpenStream(ctx)
		if err == nil {
			w.stream = stream
		}
		return stream, err
	}
	w.draft, err = d.NewDraft()
	return w.draft, err
}

// step runs one call unless an earlier one failed.
func (w *Writer) step(call func() error) error {
	if w.err == nil {
		w.err = inFile(w.name, pipeline.Safely(call))
	}
	return w.err
}

// Write takes a batch of any size with the writer's column types. The caller
// keeps its own reference, and must not change the batch's memory.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.step(func() error {
		if err := w.check(batch.Schema()); err != nil {
			return err
		}
		// Arrow lets a column be longer than its batch.
		if slices.ContainsFunc(batch.Columns(), func(values arrow.Array) bool { return int64(values.Len()) > batch.NumRows() }) {
			batch = batch.NewSlice(0, batch.NumRows())
			defer batch.Release()
		}
		if w.digest != nil {
			if err := w.digest.Add(ctx, batch); err != nil {
				return err
			}
		}
		w.rows += batch.NumRows()
		return w.inner.Write(ctx, batch)
	})
}

func (w *Writer) check(schema *arrow.Schema) error {
	if schema == w.schema {
		return nil
	}
	if schema.NumFields() != w.schema.NumFields() {
		return fmt.Errorf("a batch has %d columns, but the file has %d", schema.NumFields(), w.schema.NumFields())
	}
	for i := range schema.NumFields() {
		if got, want := schema.Field(i), w.schema.Field(i); got.Name != want.Name || !arrow.TypeEqual(got.Type, want.Type) {
			err := fmt.Errorf("a batch has %q of type %s in place of this %s", got.Name, text.TypeName(got.Type), text.TypeName(want.Type))
			return &core.DataError{Column: want.Name, Err: err}
		}
	}
	return nil
}

// WriteAll writes what is left of a reader.
func (w *Writer) WriteAll(ctx context.Context, r core.Reader) error {
	// After any failure rows are missing, so the file must never be finished.
	w.err = pipeline.Safely(func() error {
		for batch, err := range core.Batches(ctx, r) {
			if err == nil {
				err = w.Write(ctx, batch)
			}
			if err != nil {
				return err
			}
		}
		return w.err
	})
	return w.err
}

// Flush ends the current row group, and hands it to the underlying writer.
func (w *Writer) Flush(ctx context.Context) error {
	return w.step(func() error {
		if err := w.inner.Flush(ctx); err != nil {
			return err
		}
		if compressor, ok := w.compressor.(interface{ Flush() error }); ok {
			return compressor.Flush()
		}
		return nil
	})
}

var errFinished = errors.New("rugo: the writer is finished or closed")

// Finish completes the file. Only a nil result means that it is whole.
func (w *Writer) Finish(ctx context.Context) error {
	if err := w.complete(ctx); err != nil {
		return err
	}
	return w.commit(ctx)
}

// complete writes the last byte, and verifies the file if that is wanted.
func (w *Writer) complete(ctx context.Context) error {
	return w.step(func() error {
		if err := w.inner.Finish(ctx); err != nil {
			return err
		}
		for _, closer := range []io.Closer{w.compressor, w.stream} {
			if closer != nil {
				if err := closer.Close(); err != nil {
					return err
				}
			}
		}
		if w.compressor, w.stream = nil, nil; w.digest != nil {
			return w.verify(ctx)
		}
		return nil
	})
}

func (w *Writer) commit(ctx context.Context) error {
	err := w.step(func() error {
		if err := ctx.Err(); err != nil || w.draft == nil {
			return err
		}
		return w.draft.Commit()
	})
	if err == nil {
		w.err = errFinished
	}
	return err
}

// handOver completes the file, and leaves its commit to the set.
func (w *Writer) handOver(ctx context.Context, set *output.Set) error {
	if err := w.complete(ctx); err != nil || w.draft == nil {
		return err
	}
	draft := w.draft
	w.draft = nil
	return set.Add(draft)
}

// Close frees the writer. Before Finish, it abandons the file.
func (w *Writer) Close() (err error) {
	if w.sink != nil {
		w.sink.muted.Store(true)
	}
	if w.inner != nil {
		err = pipeline.Safely(w.inner.Close)
	}
	for _, closer := range []io.Closer{w.compressor, w.stream} {
		if closer != nil {
			closer.Close()
		}
	}
	if w.digest != nil {
		w.digest.Close()
	}
	if w.draft != nil {
		w.draft.Discard()
	}
	*w = Writer{rows: w.rows, err: errFinished}
	return err
}

// sink counts what is written. It is muted on Close, so that a compressor's
// trailer cannot make an abandoned stream look whole.
type sink struct {
	name    string
	out     io.Writer
	written atomic.Int64
	muted   atomic.Bool
}

func (s *sink) Write(content []byte) (n int, err error) {
	defer pipeline.Recover(&err) // a compressor would not survive a panic
	if s.muted.Load() {
		return len(content), nil
	}
	n, err = s.out.Write(content)
	if s.written.Add(int64(n)); err == nil && n < len(content) {
		err = io.ErrShortWrite
	}
	return n, input.PathError(s.name, err)
}
