package infer

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

func hasLoop(t arrow.DataType) bool { return slotWidth(t) > 0 }

// slotWidth is the bytes that a value takes while it is built, for the types
// that inference gives.
func slotWidth(t arrow.DataType) int {
	switch t.ID() {
	case arrow.BOOL:
		return 1
	case arrow.DATE32:
		return 4
	case arrow.INT64, arrow.FLOAT64, arrow.TIMESTAMP, arrow.TIME64:
		return 8
	case arrow.DECIMAL128:
		return 16
	}
	return 0
}

func (b *Builder) appendTyped(cells *Cells) error {
	width := slotWidth(b.plan.Field.Type)
	if b.rows == 0 {
		b.values.Reserve(b.expected * width)
	}
	out := b.values.Extend(len(cells.Spans) * width)
	sawNull := false
	var v value
	for row := 0; row < len(cells.Spans); row++ {
		b.fast.sawEmpty = false
		row = b.fast.convert(b.plan.Field.Type, cells, row, out)
		sawNull = sawNull || b.fast.sawEmpty
		if row == len(cells.Spans) {
			break
		}
		slot := out[row*width:][:width]
		if err := b.convertSlowly(&v, cells, row, slot); err != nil {
			return &Misfit{row, err}
		}
		if v.any(isNullWord) {
			clear(slot)
			cells.emptyRepeats(row)
			cells.empty(row)
			sawNull = true
		}
	}
	if sawNull {
		b.valid.fill(b.rows)
		b.valid.appendFilled(cells.Spans, nil)
	}
	return nil
}

// convertSlowly reads a cell into v, and unless it is null, into its slot.
func (b *Builder) convertSlowly(v *value, cells *Cells, row int, slot []byte) error {
	if b.plan.Stated {
		if b.rules.read(v, cells.At(row)); v.any(isNullWord) || b.store(v, slot) {
			return nil
		}
		return b.storeStated(v, slot)
	}
	if b.seen == nil {
		// The fast loops learn from it what they may take.
		b.seen = &Column{}
	}
	if b.rules.readCell(v, cells, row); b.seen.add(v, cells, row) {
		b.refresh()
	}
	widens := v.any(fraction) && b.plan.Field.Type.ID() == arrow.INT64
	if !b.seen.IsText() && !widens && (v.any(isNullWord) || b.store(v, slot)) {
		return nil
	}
	return core.ErrTypesChanged
}

// store reports whether the plan's type and notation take the value.
func (b *Builder) store(v *value, slot []byte) (ok bool) {
	if !b.plan.reread(v) {
		return false
	}
	switch t := b.plan.Field.Type.(type) {
	case *arrow.BooleanType:
		slot[0], ok = byte(bit(v.truth)), v.any(isBool)
	case *arrow.Date32Type:
		column.Cast[int32](slot)[0], ok = int32(v.moment.Days), v.any(isDate)
	case arrow.TemporalWithUnit:
		if v.any(b.plan.statedFacts().traits & typedClasses) {
			column.Cast[int64](slot)[0], ok = v.moment.In(t.TimeUnit())
		}
	default:
		ok = v.any(isNumber) && storeNumber(t, v, slot)
	}
	return ok
}

func storeNumber(t arrow.DataType, v *value, slot []byte) (ok bool) {
	switch t := t.(type) {
	case *arrow.Int64Type:
		column.Cast[int64](slot)[0], ok = v.number.Int64(v.text)
	case *arrow.Float64Type:
		column.Cast[float64](slot)[0], ok = v.number.Float64(v.text)
	case *arrow.Decimal128Type:
		var words [4]uint64
		words, ok = v.number.Decimal(v.text, t.Precision, t.Scale)
		copy(column.Cast[uint64](slot), words[:2])
	}
	return ok
}

// reread puts a value in the plan's notation, and reports whether it has one.
func (p *Plan) reread(v *value) (ok bool) {
	switch {
	case v.any(markProofs):
		return p.mark == 0 || v.provenMark() == p.mark
	case v.any(orderProofs):
		return p.order == text.NoOrder || v.provenOrder() == p.order
	case v.any(triples) && p.mark == ',':
		v.number, ok = text.ScanNumber(v.text, text.Marks{Decimal: ',', Thousands: '.'})
		return ok
	case v.any(triples):
		return p.mark != 0
	case v.any(eitherOrder) && p.order != text.DayFirst:
		v.moment, ok = text.ScanMoment(v.text, p.order)
		return ok
	}
	return true
}
