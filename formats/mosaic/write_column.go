package mosaic

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// An encoder builds one physical column of one row group, and its children.
type encoder struct {
	*physical
	store    store
	children []*encoder

	cells, valid int
	// validity has Arrow's meaning, and is empty until the first null.
	validity column.Vec[byte]
}

// newEncoders returns one for each of a bucket's physical columns.
func newEncoders(plan *bucketPlan, set *settings, work *scratch) []encoder {
	encoders := make([]encoder, len(plan.columns))
	for i := range encoders {
		e := &encoders[i]
		e.physical, e.validity = &plan.columns[i], column.NewVec[byte](work.allocator)
		e.store = newStore(e.kind, set, work)
		for _, child := range e.physical.children {
			e.children = append(e.children, &encoders[child])
		}
	}
	return encoders
}

func (e *encoder) release() {
	e.store.release()
	e.validity.Release()
}

func (e *encoder) held() int { return e.store.held() + len(e.validity.Values) }

// append adds rows from to to of an array.
func (e *encoder) append(data arrow.ArrayData, from, to int, work *scratch) error {
	if from == to {
		return nil
	}
	validity := column.ValidityOf(data)
	validity.Offset += from
	valid := to - from
	if validity.Bits != nil {
		valid = bitutil.CountSetBits(validity.Bits, validity.Offset, to-from)
	}
	switch {
	case valid == to-from:
		validity.Bits = nil
	case !e.Nullable:
		return errRequired
	}
	e.appendValidity(validity, to-from)
	e.cells, e.valid = e.cells+to-from, e.valid+valid
	if valid == 0 {
		return nil
	}
	return e.appendValues(data, from, to, validity, work)
}

func (e *encoder) appendValidity(validity column.Validity, n int) {
	if validity.Bits == nil && e.valid == e.cells {
		return
	}
	added := e.validity.Extend(bitmapSize(e.cells+n) - len(e.validity.Values))
	arrays.Fill(added, math.MaxUint8)
	if validity.Bits != nil {
		bitutil.CopyBitmap(validity.Bits, validity.Offset, n, e.validity.Values, e.cells)
	}
}

func (e *encoder) appendValues(data arrow.ArrayData, from, to int, validity column.Validity, work *scratch) error {
	switch e.kind {
	case boolKind:
		values, bits := room[int32](&work.widened, to-from), data.Buffers()[1].Bytes()
		for i, at := 0, data.Offset()+from; i < len(values); i, at = i+1, at+1 {
			values[i] = int32(bits[at>>3] >> (at & 7) & 1)
		}
		appendNumbers(&e.store, dense(values, validity, work), work)
	case bits8Kind:
		appendNumbers(&e.store, widen(dense(column.Values[int8](data)[from:to], validity, work), work), work)
	case bits16Kind:
		appendNumbers(&e.store, widen(dense(column.Values[int16](data)[from:to], validity, work), work), work)
	case bits32Kind:
		appendNumbers(&e.store, dense(column.Values[int32](data)[from:to], validity, work), work)
	case bits64Kind, nanosKind:
		appendNumbers(&e.store, dense(column.Values[int64](data)[from:to], validity, work), work)
	case shortDecimalKind:
		return e.appendShortDecimals(dense(column.Values[int128](data)[from:to], validity, work), work)
	case longDecimalKind:
		return e.appendLongDecimals(dense(column.Values[int128](data)[from:to], validity, work), work)
	case stringKind, bytesKind:
		offsets, bytes := column.Strings(data)
		offsets, bytes = arrays.DenseStrings(&work.offsets, &work.widened, offsets[from:to+1], bytes, validity)
		return e.store.appendStrings(offsets, bytes, work)
	case lengthKind:
		return e.appendLists(data, column.Offsets(data)[from:to+1], validity, work)
	}
	return nil
}

// dense leaves out the values of null cells.
func dense[T any](values []T, validity column.Validity, work *scratch) []T {
	if validity.Bits == nil {
		return values
	}
	// With this much room already, Dense has no need of an allocator.
	view := column.Vec[T]{Values: room[T](&work.dense, len(values))}
	return arrays.Dense(&view, values, validity)
}

func widen[T int8 | int16](values []T, work *scratch) []int32 {
	wide := room[int32](&work.widened, len(values))
	for i, value := range values {
		wide[i] = int32(value)
	}
	return wide
}

func (e *encoder) appendShortDecimals(values []int128, work *scratch) error {
	short := room[int64](&work.widened, len(values))
	for i, value := range values {
		if short[i] = int64(value.low); int64(value.high) != short[i]>>63 {
			return errors.New("a decimal has more digits than its type")
		}
	}
	appendNumbers(&e.store, short, work)
	return nil
}

func (e *encoder) appendLongDecimals(values []int128, work *scratch) error {
	offsets, bytes := work.offsets.Reuse(len(values)+1), room[byte](&work.widened, 16*len(values))[:0]
	offsets[0] = 0
	for i, value := range values {
		bytes = appendLongDecimal(bytes, value)
		offsets[i+1] = int32(len(bytes))
	}
	return e.store.appendStrings(offsets, bytes, work)
}

func (e *encoder) appendLists(data arrow.ArrayData, offsets []int32, validity column.Validity, work *scratch) error {
	lengths := room[int32](&work.widened, len(offsets)-1)
	for i := range lengths {
		lengths[i] = offsets[i+1] - offsets[i]
	}
	appendNumbers(&e.store, dense(lengths, validity, work), work)

	// In Arrow a null list may have items, which are no part of the table.
	start := offsets[0]
	for row := 0; validity.Bits != nil && row < len(offsets)-1; row++ {
		if offsets[row] != offsets[row+1] && validity.IsNull(row) {
			if err := e.appendItems(data.Children()[0], int(start), int(offsets[row]), work); err != nil {
				return err
			}
			start = offsets[row+1]
		}
	}
	return e.appendItems(data.Children()[0], int(start), int(offsets[len(offsets)-1]), work)
}

func (e *encoder) appendItems(items arrow.ArrayData, from, to int, work *scratch) error {
	if len(e.children) == 1 {
		return e.children[0].append(items, from, to, work)
	}
	for i, child := range e.children {
		if err := child.append(items.Children()[i], items.Offset()+from, items.Offset()+to, work); err != nil {
			return err
		}
	}
	return nil
}

// finish returns the column as a page, which points into the encoder.
func (e *encoder) finish(work *scratch) page {
	p := page{encoding: AllNull, cells: e.cells, valid: e.valid}
	if e.valid == 0 {
		return p
	}
	e.store.finish(&p, work)
	if p.hasNulls = e.valid < e.cells; p.hasNulls {
		p.nulls = e.validity.Values
		for i, b := range p.nulls {
			p.nulls[i] = ^b
		}
	}
	return p
}
