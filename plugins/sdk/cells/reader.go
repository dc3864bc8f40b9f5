package cells

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text/infer"
)

// Scan implements [core.File].
func (t *Table) Scan(ctx context.Context, scan core.Scan) (_ core.Reader, err error) {
	if t.sifts() {
		scan.Limit = 0 // It counts only the good rows.
	}
	evidence, planned := infer.Planned(scan.Evidence)
	if !planned {
		if evidence, err = t.restated(scan.Evidence).settle(ctx, scan.Limit); err != nil {
			return nil, err
		}
	}
	schema, picks, err := core.Project(evidence.Schema(), scan.Columns)
	if err != nil {
		return nil, err
	}
	read := picks
	if t.sifts() {
		read = nil // A row is bad whichever of its columns are wanted.
	}
	pass, err := t.source.Begin(ctx, read, scan.Limit)
	if err != nil {
		return nil, err
	}
	t.note(evidence.Notes(t.name, picks))
	// Past a limit, rows may not fit types that were taken from the first.
	convert := jobsOf(pass, scan.Limit, nil, func(chunk *Chunk) (converted, error) {
		return t.convertOrSift(chunk, schema, evidence, picks)
	})
	feed := stream.NewFeed(t.env.Pool, convert, converted.release)
	return &reader{schema: schema, feed: feed, pass: pass, reject: t.reject}, nil
}

type reader struct {
	schema *arrow.Schema
	feed   *stream.Feed[converted]
	pass   Pass
	reject func(core.RejectedRow)
	// rejected counts the bad rows, whose lines may start again with each sheet.
	rejected int64
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for {
		next, err := r.feed.Next(ctx)
		for _, row := range next.bad {
			r.rejected++
			row.Position = r.rejected
			r.reject(row)
		}
		if next.batch != nil || err != nil {
			return next.batch, err
		}
	}
}

func (r *reader) Close() error {
	r.feed.Close()
	return r.pass.Close()
}

// restated is the table with the types of some evidence, if there is any, as stated ones.
func (t *Table) restated(evidence core.Evidence) *Table {
	if evidence == nil {
		return t
	}
	restated := *t
	restated.stated = core.StatedTypes{Schema: evidence.Schema()}
	restated.whole = nil
	return &restated
}

func (t *Table) convert(chunk *Chunk, schema *arrow.Schema, evidence *infer.Evidence, picks []int) (arrow.RecordBatch, error) {
	built := make([]arrow.Array, len(picks))
	for i, pick := range picks {
		var err error
		if built[i], err = t.build(chunk, evidence, pick); err != nil {
			column.ReleaseAll(built)
			return nil, core.InFile(t.name, chunk.locate(err))
		}
	}
	return column.NewBatch(schema, built, chunk.Rows), nil
}

func (t *Table) build(chunk *Chunk, evidence *infer.Evidence, place int) (arrow.Array, error) {
	plan := &evidence.Plans[place]
	if typed := chunk.column(place).typed; typed != nil {
		statement := lower.Statement{Leniencies: t.rules.Leniencies, Columns: evidence.Schema(), FromJSON: t.rules.Nested}
		cast, err := statement.Cast(t.env.Allocator, typed, plan.Field, func(row int) int64 { return chunk.FirstLine - 1 + int64(row) })
		if err != nil {
			return nil, &core.DataError{Column: plan.Field.Name, Err: err}
		}
		return cast, nil
	}
	data, err := infer.Convert(t.env.Allocator, plan, &t.rules, chunk.cells(place))
	if err != nil {
		return nil, err
	}
	return column.NewArray(data), nil
}
