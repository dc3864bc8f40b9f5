package csv

import (
	"bytes"
	"slices"

	"github.com/rugo/rugo/internal/text/infer"
)

// columnView shows the columns of a scanner's block one at a time.
type columnView struct {
	infer.Cells
	*scanner
	column uint32
	quoted func(row int) bool
}

func newColumnView(s *scanner) *columnView {
	v := &columnView{scanner: s}
	v.Line, v.quoted = s.rowLine, v.isQuoted
	return v
}

// show points the cells at one column.
func (v *columnView) show(column int) *infer.Cells {
	rows := v.rows.Values
	v.column, v.Text, v.Quoted = uint32(column), v.memory.Values, nil
	v.Spans = slices.Grow(v.Spans[:0], len(rows))[:len(rows)]
	if v.column < v.fewestFields {
		gather(v.Spans, rows, v.separators.Values[column:])
	} else {
		gatherRagged(v.Spans, rows, v.separators.Values, v.column)
	}
	if v.spaced && column > 0 {
		skipSpace(v.Spans, v.Text)
	}
	if v.hasQuotes || v.coded {
		v.Quoted = v.quoted
	}
	switch {
	case v.hasCareful:
		v.unquoteCarefully()
	case v.hasQuotes && stripQuotes(v.Spans, v.Text, v.quote) && v.hasDoubled:
		v.undouble()
	}
	return &v.Cells
}

func gather(spans []infer.Span, rows []row, separators []uint32) {
	spans = spans[:len(rows)]
	for i, r := range rows {
		first := uint(r.first)
		end := separators[first+1]
		spans[i] = infer.Span{Start: separators[first] + 1, End: end}
	}
}

func gatherRagged(spans []infer.Span, rows []row, separators []uint32, column uint32) {
	for i, r := range rows {
		if column < r.fields {
			spans[i] = infer.Span{Start: separators[r.first+column] + 1, End: separators[r.first+column+1]}
		} else {
			end := separators[r.first+r.fields]
			spans[i] = infer.Span{Start: end, End: end}
		}
	}
}

func skipSpace(spans []infer.Span, text []byte) {
	for i, span := range spans {
		if text[span.Start] == ' ' && span.Start < span.End {
			spans[i].Start++
		}
	}
}

// stripQuotes is for fields whose quotes the index has checked. It reports
// whether any had them.
func stripQuotes(spans []infer.Span, text []byte, quote byte) bool {
	var found uint32
	for i, span := range spans {
		var quoted uint32
		if text[span.Start] == quote {
			quoted = 1
		}
		spans[i], found = infer.Span{Start: span.Start + quoted, End: span.End - quoted}, found|quoted
	}
	return found != 0
}

func (v *columnView) undouble() {
	for i := range v.Spans {
		if bytes.IndexByte(v.At(i), v.quote) >= 0 {
			v.rewrite(i, true)
		}
	}
}

func (v *columnView) unquoteCarefully() {
	for i, span := range v.Spans {
		quoted := false
		if first := v.text[span.Start]; first == v.quote || first == ' ' {
			var from, to int
			from, to, quoted = v.content(v.text, int(span.Start), int(span.End))
			v.Spans[i] = infer.Span{Start: uint32(from), End: uint32(to)}
		}
		if (quoted || v.escape != none) && v.needsUnescaping(v.At(i), quoted) {
			v.rewrite(i, quoted)
		}
	}
}

// rewrite unescapes a cell into the window's mirror.
func (v *columnView) rewrite(row int, quoted bool) {
	start := int(v.Spans[row].Start) + v.mirror()
	value := v.unescape(v.Text[start:start], v.At(row), quoted)
	v.Spans[row] = infer.Span{Start: uint32(start), End: uint32(start + len(value))}
}

func (v *columnView) isQuoted(index int) bool {
	r := v.rows.Values[index]
	if v.column >= r.fields {
		return false
	}
	start := v.separators.Values[r.first+v.column] + 1
	if v.coded {
		return isCodedText(v.text[start:v.separators.Values[r.first+v.column+1]], v.nulls)
	}
	return v.openingQuote(v.text, int(start)) >= 0
}
