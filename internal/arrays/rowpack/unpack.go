package rowpack

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Unpack returns the original columns of some packed rows.
func (l *Layout) Unpack(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	rows, packed := int(batch.NumRows()), batch.Column(len(l.loose)).Data()
	u := unpacking{Layout: l, allocator: allocator, starts: offsetsOf[int64](packed)[:rows], in: column.RawBuffer(packed, 2)}
	u.findNulls()
	columns := make([]arrow.Array, l.original.NumFields())
	for i, index := range l.loose {
		columns[index] = batch.Column(i)
		columns[index].Retain()
	}
	values, movers := make([]column.Vec[byte], len(l.fixed)), make([]mover, len(l.fixed))
	for i, f := range l.fixed {
		values[i] = column.NewVec[byte](allocator)
		movers[i] = u.fixedUnpacker(&values[i], f)
	}
	for from := 0; from < rows; from += blockRows {
		for _, unpack := range movers {
			unpack(from, u.starts[from:min(from+blockRows, rows)])
		}
	}
	for i, f := range l.fixed {
		columns[f.column] = u.finish(f, values[i].Finish())
	}
	if err := u.unpackStrings(columns); err != nil {
		column.ReleaseAll(columns)
		return nil, err
	}
	return column.NewBatch(l.original, columns, rows), nil
}

type unpacking struct {
	*Layout
	allocator memory.Allocator
	in        []byte
	starts    []int64
	// anyNulls has the bits of all rows together.
	anyNulls []byte
}

func (u *unpacking) findNulls() {
	u.anyNulls = make([]byte, u.nullBytes)
	for _, start := range u.starts {
		for i, bits := range u.in[start:][:len(u.anyNulls)] {
			u.anyNulls[i] |= bits
		}
	}
}

// finish takes over the buffers that follow a column's bitmap.
func (u *unpacking) finish(f field, buffers ...*memory.Buffer) arrow.Array {
	nulls, at, bit := column.NewNulls(u.allocator), int64(f.nullBit/8), byte(1)<<(f.nullBit%8)
	if u.anyNulls[at]&bit != 0 {
		for row, start := range u.starts {
			if u.in[start+at]&bit != 0 {
				nulls.Set(row)
			}
		}
	}
	bitmap, count := nulls.Finish(len(u.starts))
	return column.NewArray(column.NewData(u.original.Field(f.column).Type, len(u.starts), count, append([]*memory.Buffer{bitmap}, buffers...)))
}

func (u *unpacking) fixedUnpacker(values *column.Vec[byte], f field) mover {
	in, rows := u.in[min(f.place, len(u.in)):], len(u.starts)
	if f.isBoolean {
		bits := values.Extend(int(bitutil.BytesForBits(int64(rows))))
		clear(bits)
		return func(from int, starts []int64) {
			for i, start := range starts {
				bits[(from+i)/8] |= in[start] << ((from + i) % 8)
			}
		}
	}
	out := values.Extend(rows * f.width)
	switch f.width {
	case 4:
		return func(from int, starts []int64) {
			dst := column.Cast[uint32](out)[from:][:len(starts)]
			for i, start := range starts {
				dst[i] = binary.LittleEndian.Uint32(in[start : start+4])
			}
		}
	case 8:
		return func(from int, starts []int64) {
			dst := column.Cast[uint64](out)[from:][:len(starts)]
			for i, start := range starts {
				dst[i] = binary.LittleEndian.Uint64(in[start : start+8])
			}
		}
	}
	return func(from int, starts []int64) {
		for i, start := range starts {
			copy(out[(from+i)*f.width:][:f.width], in[start:])
		}
	}
}

func (u *unpacking) unpackStrings(columns []arrow.Array) (err error) {
	scratch := column.NewVec[int64](u.allocator)
	defer scratch.Release()
	places := scratch.Extend(len(u.starts))
	for row, start := range u.starts {
		places[row] = start + int64(u.fixedBytes)
	}
	for i := 0; i < len(u.strings) && err == nil; i++ {
		if f := u.strings[i]; f.width == 4 {
			columns[f.column], err = unpackTexts[int32](u, f, places)
		} else {
			columns[f.column], err = unpackTexts[int64](u, f, places)
		}
	}
	return err
}

// unpackTexts moves each place past its string.
func unpackTexts[O int32 | int64](u *unpacking, f field, places []int64) (arrow.Array, error) {
	offsets, content := column.NewVec[O](u.allocator), column.NewVec[byte](u.allocator)
	defer offsets.Release()
	offsets.Append(0)
	in, ends, total := u.in, offsets.Extend(len(places)), 0
	for row, at := range places {
		length := int(in[at])
		if at++; length == longString {
			length = int(binary.LittleEndian.Uint32(in[at:]))
			at += 4
		}
		total += length
		places[row], ends[row] = at, O(total)
	}
	if int(O(total)) != total {
		return nil, arrays.ErrOverflow
	}
	out, start := content.Extend(total)[:total+arrays.Stride], 0
	for row, end := range ends {
		at, length := int(places[row]), int(end)-start
		arrays.CopyString(out, start, in, at, length)
		places[row], start = int64(at+length), int(end)
	}
	return u.finish(f, offsets.Finish(), content.Finish()), nil
}
