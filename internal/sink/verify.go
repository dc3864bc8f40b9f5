package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text"
)

// ErrVerify is an output that did not read back as it was written.
var ErrVerify = errors.New("verification failed")

// verify reads the draft back, and compares each column's digest with that of
// the batches that were written.
func (w *Writer) verify(ctx context.Context) error {
	written, err := w.digest.Sums(ctx)
	if err != nil {
		return err
	}
	digest := rowhash.NewDigest(w.config.Env.Pool, w.schema.NumFields())
	defer digest.Close()
	if err := w.readBack(ctx, func(batch arrow.RecordBatch) error { return digest.Add(ctx, batch) }); err != nil {
		return fmt.Errorf("%w: %w", ErrVerify, err)
	}
	if digest.Rows() != w.rows {
		return fmt.Errorf("%w: %d rows were written, but %d read back", ErrVerify, w.rows, digest.Rows())
	}
	found, err := digest.Sums(ctx)
	for i, sum := range found {
		if sum != written[i] {
			return &core.DataError{Column: w.schema.Field(i).Name, Err: fmt.Errorf("%w: other values were read back", ErrVerify)}
		}
	}
	return err
}

// reopen takes a finished draft as an input.
func (w *Writer) reopen(ctx context.Context) (*table.Input, error) {
	written, err := w.draft.ReadBack(ctx)
	if err != nil {
		return nil, err
	}
	return table.Opener{Env: w.config.Env, Formats: w.config.Formats, Format: w.encoding.format}.Object(ctx, w.name, written)
}

func (w *Writer) readBack(ctx context.Context, add func(arrow.RecordBatch) error) error {
	in, err := w.reopen(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	config, scan := w.readBackConfig()
	f, err := in.Open(ctx, config)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := f.Scan(ctx, scan)
	if err != nil {
		return err
	}
	restore, err := w.restorer(r.Schema())
	if err != nil {
		return errors.Join(err, r.Close())
	}
	r = stream.Map(config.Env.Pool, r, w.schema, restore)
	defer r.Close()
	for batch, err := range core.Batches(ctx, r) {
		if err == nil {
			err = add(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readBackConfig tells the reader what the writer knew: the options that they
// share, and the types, which text does not record.
func (w *Writer) readBackConfig() (config core.OpenConfig, scan core.Scan) {
	format := w.encoding.format.Describe()
	config.Env, config.Options = w.config.Env, core.Options{}
	config.Env.Note = func(core.Note) {}
	for _, option := range format.ReadOptions {
		if w.encoding.options.Has(option.Name) {
			config.Options[option.Name] = w.encoding.options[option.Name]
		}
	}
	if format.Infers {
		config.Stated.Schema = w.schema
	}
	if slices.ContainsFunc(w.schema.Fields(), core.IsSpelled) {
		scan.SpellFor = &core.Destination{Format: format.Name, Options: w.encoding.options}
	}
	return config, scan
}

// restorer gives what was read back the types that were written, which a format
// that had to lower them may not have recorded.
func (w *Writer) restorer(found *arrow.Schema) (func(arrow.RecordBatch) (arrow.RecordBatch, error), error) {
	allocator := w.config.Env.Allocator
	if sameColumns(found, w.schema) {
		return func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return cast(allocator, batch, w.schema) }, nil
	}
	plan, err := lower.NewPlan(w.schema, w.encoding.format.Describe().Types)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(core.ColumnNames(found), core.ColumnNames(plan.Schema())) {
		return nil, errors.New("other columns were read back")
	}
	return func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		lowered, err := cast(allocator, batch, plan.Schema())
		if err != nil {
			return nil, err
		}
		defer lowered.Release()
		return plan.Raise(allocator, lowered)
	}, nil
}

func sameColumns(a, b *arrow.Schema) bool {
	return slices.EqualFunc(a.Fields(), b.Fields(), func(x, y arrow.Field) bool { return x.Name == y.Name && text.IsSameType(x.Type, y.Type) })
}

// cast gives a batch's columns the types of a schema, or fails if a value would change.
func cast(allocator memory.Allocator, batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	return stream.Build(schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return lower.Cast(allocator, batch.Column(i), schema.Field(i).Type)
	})
}
