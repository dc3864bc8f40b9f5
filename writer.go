package rugo

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/table"
)

// Writer streams record batches into one file, in memory that does not grow with
// it. Call Finish to complete the file, and Close in any case. The first error
// is final. One goroutine uses a Writer at a time.
type Writer struct{ inner *sink.Writer }

// NewWriter writes to w in the named format, such as "parquet" or "csv.gz". It
// never closes w.
func NewWriter(ctx context.Context, w io.Writer, format string, schema *arrow.Schema, options Options) (*Writer, error) {
	options.To, options.Stdout = format, w
	return create(ctx, table.Dash, "the "+format+" output", schema, options)
}

// Create writes the file at path, which appears only when Finish succeeds.
func Create(ctx context.Context, path string, schema *arrow.Schema, options Options) (*Writer, error) {
	return create(ctx, path, path, schema, options)
}

// create has messages call the file by name.
func create(ctx context.Context, path, name string, schema *arrow.Schema, options Options) (*Writer, error) {
	output, err := newRecyclingJob(options).sink().Output(ctx, path)
	if err != nil {
		return nil, err
	}
	output.Path = name
	inner, err := output.Create(ctx, schema)
	if err != nil {
		return nil, err
	}
	return &Writer{inner}, nil
}

// Write takes a batch of any size with the writer's column types. The caller
// keeps its own reference, and must not change the batch's memory.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.inner.Write(ctx, batch)
}

// WriteAll writes what is left of a reader.
func (w *Writer) WriteAll(ctx context.Context, r core.Reader) error { return w.inner.WriteAll(ctx, r) }

// Flush ends the current row group, and hands it to the underlying writer.
func (w *Writer) Flush(ctx context.Context) error { return w.inner.Flush(ctx) }

// Finish completes the file. Only a nil result means that it is whole.
func (w *Writer) Finish(ctx context.Context) error { return w.inner.Finish(ctx) }

// Close frees the writer. Before Finish, it abandons the file.
func (w *Writer) Close() error { return w.inner.Close() }
