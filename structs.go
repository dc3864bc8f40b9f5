package rugo

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/structs"
)

// Read returns the rows of a file, folder or glob as structs.
//
// Each exported field takes the column of its name, or of the name in its tag, as in
// `rugo:"zip_code"`. Failing that, case and punctuation are ignored. The tag "-" leaves a
// field out. A value that its field does not hold exactly is an error, and so is a null,
// unless the field is a pointer, a slice or a map. docs/library.md lists the types.
func Read[T any](ctx context.Context, path string, options Options) ([]T, error) {
	t, err := onlyReading(newRecyclingJob(options).open(ctx, path))
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return structs.All[T](ctx, structs.Source{Plan: t.plan, Renamed: t.job.Rename})
}

// Structs ranges over a table as [Read] would return it, in memory that does not grow with
// it. An error is the last thing yielded.
func Structs[T any](ctx context.Context, t *Table) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		source := structs.Source{Plan: t.plan, Renamed: t.job.Rename}
		wantsMore := true
		err := structs.Each(ctx, source, func(row T) bool {
			wantsMore = yield(row, nil)
			return wantsMore
		})
		if err != nil && wantsMore {
			yield(*new(T), err)
		}
	}
}

// Write makes a file of structs, which appears only when it is whole. A tag may give a
// column's type after its name, as in `rugo:"price,decimal(9,2)"`.
func Write[T any](ctx context.Context, path string, rows []T, options Options) error {
	return WriteSeq(ctx, path, func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}, options)
}

// WriteSeq is [Write] for rows that come one by one. An error among them abandons the file.
func WriteSeq[T any](ctx context.Context, path string, rows iter.Seq2[T, error], options Options) error {
	encoder, err := structs.NewEncoder[T]()
	if err != nil {
		return err
	}
	if options.Allocator == nil {
		options.Allocator = &column.Recycler{}
	}
	w, err := Create(ctx, path, encoder.Schema, options)
	if err != nil {
		return err
	}
	defer w.Close()
	write := func(batch arrow.RecordBatch) error { return w.Write(ctx, batch) }
	if err := encoder.Encode(options.Allocator, rows, write); err != nil {
		return err
	}
	return w.Finish(ctx)
}
