package jsonl

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

func (f *file) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	limit := cmp.Or(scan.Limit, noLimit)
	r := &reader{file: f, scan: scan, lines: lineCounter{src: f.text}}
	plan, err := r.choosePlan(ctx, limit)
	if err != nil {
		return nil, err
	}
	r.schema, plan.Leniencies = plan.Build, f.stated.leniencies
	plan.Build = withoutTwins(r.schema)
	// Making a decoder now refuses a type that cannot be read, even in a file of no rows.
	decoder, err := jsonvalue.NewDecoder(f.env.Allocator, f.withHeader(plan))
	if err != nil {
		return nil, f.locate(err)
	}
	r.pass = f.newPass(plan, f.firstRow, noRow, limit)
	r.pass.schema = r.schema
	r.pass.idle = append(r.pass.idle, decoder)
	return chunks.NewReader(r.schema, r.pass.Pass, r), nil
}

// choosePlan finds the types by reading as little as the scan allows.
func (r *reader) choosePlan(ctx context.Context, limit int64) (jsonvalue.Plan, error) {
	f := r.file
	if r.scan.Evidence != nil {
		return r.settledPlan(r.scan.Evidence.Schema())
	}
	if f.whole == nil && f.stated.Schema == nil && (r.scan.Guess || limit != noLimit) {
		plan, err := r.planFromHead(ctx, limit)
		if _, unknown := errors.AsType[*core.UnknownColumnError](err); !unknown && !errors.Is(err, errNeedsSurvey) {
			return plan, err
		}
		// The column may yet turn up.
	}
	schema, err := f.Schema(ctx)
	if err != nil {
		return jsonvalue.Plan{}, err
	}
	return r.settledPlan(schema)
}

var errNeedsSurvey = errors.New("the head of the file does not settle its types")

func (r *reader) planFromHead(ctx context.Context, limit int64) (jsonvalue.Plan, error) {
	f, head := r.file, r.file.newSurvey()
	stop := int64(noRow)
	if limit == noLimit && f.firstRow != noRow {
		stop = f.firstRow + f.sampleBytes
	}
	err := f.extend(ctx, head, stop, limit)
	if err == nil && head.next != noRow && head.rows*int64(leaves(head.evidence.Fields())) > head.next {
		// With more cells than bytes, building costs far more than surveying, and
		// keys so rare have hardly all been seen.
		err = f.extend(ctx, head, noRow, noLimit)
	}
	if err != nil {
		return jsonvalue.Plan{}, err
	}
	schema, err := f.stated.apply(head.evidence.Fields())
	if err != nil {
		return jsonvalue.Plan{}, err
	}
	// The rows that a stated field sets aside are not known to a survey, nor its misfits to a guess.
	if f.whole == nil && f.stated.hasFields(schema) && (head.next != noRow || f.reject != nil) {
		return jsonvalue.Plan{}, errNeedsSurvey
	}
	if head.next == noRow {
		return r.settledPlan(schema)
	}
	build, err := r.wanted(schema)
	if err != nil {
		return jsonvalue.Plan{}, err
	}
	// Decoders copy the guess while the reader adds to what it knows.
	r.known = f.newSurvey()
	r.known.evidence.Add(head.evidence)
	return jsonvalue.Plan{Build: build, Guess: head.evidence, Stated: f.stated.has}, nil
}

func (r *reader) settledPlan(schema *arrow.Schema) (jsonvalue.Plan, error) {
	build, err := r.wanted(schema)
	return jsonvalue.Plan{Build: build, Stated: everyColumn, Only: schema}, err
}

// wanted returns the schema of the batches, given that of the file.
func (r *reader) wanted(whole *arrow.Schema) (*arrow.Schema, error) {
	schema, _, err := core.Project(whole, r.scan.Columns)
	if err != nil || r.scan.SpellFor == nil {
		return schema, err
	}
	fields, metadata := schema.Fields(), schema.Metadata()
	spelled := arrow.NewMetadata([]string{core.SpelledKey}, []string{"json"})
	for i, field := range fields {
		if stated := r.file.stated; !stated.has(field.Name) && !stated.reachesInto(field.Name, whole) {
			fields[i] = arrow.Field{Name: field.Name, Type: arrow.BinaryTypes.String, Nullable: true, Metadata: spelled}
		}
	}
	return r.scan.WithTyped(arrow.NewSchema(fields, &metadata), whole)
}
