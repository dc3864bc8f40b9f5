package jsonl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// evidence implements [core.Evidence], for one file or several.
type evidence struct {
	values      *jsonvalue.Evidence
	stated      statedTypes
	schema      *arrow.Schema
	explanation core.Explanation
	// offers, if set, reads the file for what only an explanation needs.
	offers func() map[string]string
}

func (e *evidence) Schema() *arrow.Schema { return e.schema }

func (e *evidence) Explain() core.Explanation {
	explanation := e.explanation
	if e.offers != nil {
		offers := e.offers()
		explanation.Reasons = slices.Clone(explanation.Reasons)
		for i, name := range core.ColumnNames(e.schema) {
			explanation.Reasons[i] += offers[name]
		}
	}
	return explanation
}

// Numbers lets a column of numbers take one type with that of a CSV file.
func (e *evidence) Numbers(column string) (infer.Numbers, bool) { return e.values.Numbers(column) }

// Join implements [infer.Nested]. A key that one of the files lacks is null there.
func (e *evidence) Join(others []infer.Nested) core.Evidence {
	joint := &evidence{values: jsonvalue.NewEvidence(), stated: e.stated}
	joint.values.Add(e.values)
	// Each file was given the types of just those columns that it has.
	joint.stated.Columns = map[string]arrow.DataType{}
	maps.Copy(joint.stated.Columns, e.stated.Columns)
	for _, other := range others {
		if later, ok := other.(*evidence); ok {
			joint.values.Add(later.values)
			maps.Copy(joint.stated.Columns, later.stated.Columns)
		}
	}
	joint.schema = joint.stated.override(joint.values.Fields())
	joint.explanation.Reasons = make([]string, joint.schema.NumFields())
	return joint
}

func (e *evidence) reasons() []jsonvalue.Reason {
	reasons := make([]jsonvalue.Reason, e.schema.NumFields())
	for i, name := range core.ColumnNames(e.schema) {
		if e.stated.has(name) {
			reasons[i] = jsonvalue.Reason{Offset: core.Unknown, Clause: "its type was stated"}
		} else {
			reasons[i] = e.values.Reason(name)
		}
	}
	return reasons
}

func (f *file) Evidence(ctx context.Context) (core.Evidence, error) {
	whole, err := f.settle(ctx)
	if err != nil {
		return nil, err
	}
	e, err := f.evidenceOf(whole)
	if err != nil {
		return nil, err
	}
	e.offers = func() map[string]string { return f.offers(ctx, e.schema) }
	return e, nil
}

// HeadEvidence implements [infer.HeadSurveyor].
func (f *file) HeadEvidence(ctx context.Context, rows int64) (core.Evidence, error) {
	head := f.newSurvey()
	if err := f.extend(ctx, head, noRow, rows); err != nil {
		return nil, err
	}
	e, err := f.evidenceOf(head)
	if err != nil {
		return nil, err
	}
	return e, nil
}

func (f *file) evidenceOf(s *survey) (_ *evidence, err error) {
	e := &evidence{values: s.evidence, stated: f.stated}
	if e.schema, err = f.stated.apply(s.evidence.Fields()); err != nil {
		return nil, err
	}
	e.explanation.Dialect = []core.Finding{{Name: "encoding", Value: f.text.Encoding}, {Name: "rows", Value: f.describe()}}
	if e.explanation.Reasons, err = f.withLines(e.reasons()); err != nil {
		return nil, f.locate(err)
	}
	return e, nil
}

// withLines words reasons, in one sweep for their lines.
func (f *file) withLines(reasons []jsonvalue.Reason) ([]string, error) {
	order := make([]int, len(reasons))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(reasons[a].Offset, reasons[b].Offset) })
	clauses := make([]string, len(reasons))
	lines := lineCounter{src: f.text}
	for _, i := range order {
		if clauses[i] = reasons[i].Clause; reasons[i].Offset != core.Unknown {
			line, err := lines.lineAt(reasons[i].Offset)
			if err != nil {
				return nil, err
			}
			clauses[i] = fmt.Sprintf("line %s %s", humanize.Comma(line), clauses[i])
		}
	}
	return clauses, nil
}
