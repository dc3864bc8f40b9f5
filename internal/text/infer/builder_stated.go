package infer

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// scalars adapts a text.Builder, whose Finish cannot fail.
type scalars struct{ *text.Builder }

func (s scalars) Finish() (arrow.ArrayData, error) { return s.Builder.Finish(), nil }

func (b *Builder) startOther() error {
	if b.other != nil {
		return nil
	}
	t := b.plan.Field.Type
	builder, err := text.NewBuilder(t, b.allocator)
	if err == nil {
		builder.Notation = text.Notation{Order: b.plan.order, Leniency: b.leniency, IsSurveyed: true, MarksAreOfNumbers: b.rules.DecimalIsOfNumbers}
		if b.plan.mark != 0 {
			builder.Marks = text.MarksOf(b.plan.mark)
		}
		// The file's order decides which currency is the column's, and not the order of jobs.
		if b.leniency != nil && b.plan.currency != "" {
			b.leniency.Currency([]byte(b.plan.currency))
		}
		b.other = scalars{builder}
		return nil
	}
	if b.rules.Nested == nil {
		return core.Unsupported("%s cannot be read from this format's text", text.TypeName(t))
	}
	b.other, err = b.rules.Nested(b.plan.Field)
	return err
}

func (b *Builder) appendOther(cells *Cells, textual bool) error {
	if err := b.startOther(); err != nil {
		return err
	}
	take := b.other.Append
	for row := range cells.Spans {
		if b.isNull(cells, row, textual) {
			b.other.AppendNull()
			continue
		}
		cell := cells.At(row)
		if !textual {
			cell = trim(cell)
		}
		if err := b.readStated(cell, take); err != nil && b.plan.Stated {
			return &Misfit{row, err}
		} else if err != nil {
			return &Misfit{row, core.ErrTypesChanged}
		}
	}
	return nil
}

// storeStated leaves the last word on a value to package text, which reads more
// spellings of a stated type than inference does.
func (b *Builder) storeStated(v *value, slot []byte) error {
	if err := b.startOther(); err != nil {
		return err
	}
	return b.readStated(v.text, func(cell []byte) error { return b.other.(scalars).Put(slot, cell) })
}

// readStated gives a cell to take, and adds advice to its refusal.
func (b *Builder) readStated(cell []byte, take func(cell []byte) error) error {
	var v value
	t := b.plan.Field.Type
	if b.rules.Postgres {
		var err error
		if cell, err = fromPostgres(t, cell); err != nil {
			return err
		}
	}
	if b.plan.mark == 0 && text.IsNumeric(t) {
		if b.rules.readRelaxed(&v, cell); v.any(triples) {
			return core.Advise("%q may have a decimal mark or a thousands mark; %s decides", cell, core.Flag("decimal"))
		}
	}
	err := take(cell)
	if err == nil {
		return nil
	}
	switch b.rules.readRelaxed(&v, cell); {
	case hasDates(t) && !b.leniency.HasForm() && v.any(eitherOrder|orderProofs):
		return core.Advise("%w; %s says how to read dates", err, core.Flag("date-order"))
	case text.IsNumeric(t) && v.any(markProofs) && v.provenMark() != b.plan.mark:
		return core.Advise("%w; %s says how to read numbers", err, core.Flag("decimal"))
	}
	if bytes.ContainsAny(cell, "0123456789") { // As a null, it would be lost.
		return core.Advise("%w; %s FILE sets such rows aside", err, core.Flag("rejects"))
	}
	return core.Advise("%w; %s names a word for null, and %s sets such rows aside", err, core.Flag("null"), core.Flag("rejects"))
}
