package cells

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text/infer"
)

// converted is the good rows of a chunk, or nil for none, and those that were set aside.
type converted struct {
	batch arrow.RecordBatch
	bad   []core.RejectedRow
}

func (c converted) release() {
	if c.batch != nil {
		c.batch.Release()
	}
}

// sifts reports whether rows are set aside. Only a stated type can be one that a cell does not fit.
func (t *Table) sifts() bool {
	return t.reject != nil && (t.stated.Schema != nil || len(t.stated.Columns) > 0)
}

func (t *Table) convertOrSift(chunk *Chunk, schema *arrow.Schema, evidence *infer.Evidence, picks []int) (_ converted, err error) {
	if !t.sifts() || slices.ContainsFunc(chunk.columns, func(c chunkColumn) bool { return c.typed != nil }) {
		batch, err := t.convert(chunk, schema, evidence, picks)
		return converted{batch: batch}, err
	}
	columns, reasons := make([]infer.Cells, len(evidence.Plans)), make([]string, chunk.Rows)
	for place := range columns {
		columns[place] = chunk.cells(place)
		t.findMisfits(reasons, &evidence.Plans[place], columns[place], 0)
	}
	var (
		result converted
		good   []int
	)
	for row, reason := range reasons {
		if reason == "" {
			good = append(good, row)
		} else {
			reason = chunk.locate(errors.New(reason)).Error()
			result.bad = append(result.bad, core.RejectedRow{Path: t.name, Line: chunk.FirstLine + int64(row), Reason: reason, Text: asCSV(columns, row)})
		}
	}
	if good != nil {
		result.batch, err = stream.Build(schema, len(good), func(i int) (arrow.Array, error) {
			data, err := infer.Convert(t.env.Allocator, &evidence.Plans[picks[i]], &t.rules, someOf(columns[picks[i]], good))
			if err != nil {
				return nil, core.InFile(t.name, err)
			}
			return column.NewArray(data), nil
		})
	}
	if err != nil {
		return converted{}, err
	}
	return result, nil
}

// findMisfits gives a reason to each row, of those from first on, whose cell does not fit. It
// halves them until it has found each.
func (t *Table) findMisfits(reasons []string, plan *infer.Plan, cells infer.Cells, first int) {
	rows := make([]int, len(reasons))
	for i := range rows {
		rows[i] = first + i
	}
	data, err := infer.Convert(t.env.Allocator, plan, &t.rules, someOf(cells, rows))
	switch half := len(rows) / 2; {
	case err == nil:
		data.Release()
	case half > 0:
		t.findMisfits(reasons[:half], plan, cells, first)
		t.findMisfits(reasons[half:], plan, cells, first+half)
	case len(reasons) == 1 && reasons[0] == "":
		if located, ok := errors.AsType[*core.DataError](err); ok {
			err = located.Err
		}
		reasons[0] = fmt.Sprintf("column %q: %v", plan.Field.Name, err)
	}
}

// someOf copies the spans, which a conversion may change.
func someOf(all infer.Cells, rows []int) infer.Cells {
	some := infer.Cells{Text: all.Text, Spans: make([]infer.Span, len(rows)), Line: func(i int) int64 { return all.Line(rows[i]) }}
	for i, row := range rows {
		some.Spans[i] = all.Spans[row]
	}
	if all.Quoted != nil {
		some.Quoted = func(i int) bool { return all.Quoted(rows[i]) }
	}
	return some
}

func asCSV(columns []infer.Cells, row int) []byte {
	fields := make([]string, len(columns))
	for i := range columns {
		fields[i] = string(columns[i].At(row))
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // A buffer takes every write.
	return bytes.TrimSuffix(line.Bytes(), []byte("\n"))
}
