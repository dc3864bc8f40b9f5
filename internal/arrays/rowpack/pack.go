package rowpack

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Pack returns a batch of the layout's schema.
func (l *Layout) Pack(allocator memory.Allocator, batch arrow.RecordBatch) arrow.RecordBatch {
	rows, texts := int(batch.NumRows()), make([]arrow.ArrayData, len(l.strings))
	defer column.ReleaseAll(texts)
	for i, f := range l.strings {
		texts[i] = withEmptyNulls(allocator, batch.Column(f.column).Data())
	}
	offsets, content := column.NewVec[int64](allocator), column.NewVec[byte](allocator)
	starts := offsets.Extend(rows + 1)
	l.measure(texts, starts)
	p := packing{Layout: l, out: content.Extend(int(starts[rows]))[:starts[rows]+arrays.Stride]}
	for i, f := range l.strings {
		p.texts = append(p.texts, p.textPacker(texts[i], f))
	}
	for _, f := range l.fixed {
		p.others = append(p.others, p.fixedPacker(batch.Column(f.column).Data(), f))
	}
	for _, f := range slices.Concat(l.fixed, l.strings) {
		if validity := column.ValidityOf(batch.Column(f.column).Data()); validity.Bits != nil {
			p.others = append(p.others, p.nullPacker(validity, f))
		}
	}
	for from := 0; from < rows; from += blockRows {
		p.block(from, starts[from:min(from+blockRows, rows)])
	}
	packed := column.NewArray(column.NewData(arrow.BinaryTypes.LargeBinary, rows, 0, []*memory.Buffer{nil, offsets.Finish(), content.Finish()}))
	defer packed.Release()
	columns := make([]arrow.Array, 0, len(l.loose)+1)
	for _, i := range l.loose {
		columns = append(columns, batch.Column(i))
	}
	return array.NewRecordBatch(l.Schema, append(columns, packed), batch.NumRows())
}

// withEmptyNulls returns a new reference to strings with nothing beneath their nulls, as most have.
func withEmptyNulls(allocator memory.Allocator, data arrow.ArrayData) arrow.ArrayData {
	validity, textAt, isHiding := column.ValidityOf(data), column.Bytes(data), false
	for row := 0; validity.Bits != nil && row < data.Len() && !isHiding; row++ {
		isHiding = validity.IsNull(row) && len(textAt(row)) > 0
	}
	if !isHiding {
		data.Retain()
		return data
	}
	rows := arrays.Numbered(make([]int32, data.Len()))
	taken, _ := arrays.TakeData(allocator, data, rows) // Fewer bytes cannot overflow.
	return taken
}

// measure sets where each row starts, and where the last ends.
func (l *Layout) measure(texts []arrow.ArrayData, starts []int64) {
	starts[0] = 0
	sizes := starts[1:]
	arrays.Fill(sizes, int64(l.fixedBytes+len(l.strings)))
	for i, f := range l.strings {
		if data := texts[i]; f.width == 4 {
			addLengths(sizes, offsetsOf[int32](data))
		} else {
			addLengths(sizes, offsetsOf[int64](data))
		}
	}
	var end int64
	for row, size := range sizes {
		end += size
		sizes[row] = end
	}
}

func addLengths[O int32 | int64](sizes []int64, offsets []O) {
	for row := range sizes {
		length := int64(offsets[row+1] - offsets[row])
		sizes[row] += length + 4*int64(arrays.OneIf(length >= longString))
	}
}

// A mover copies one column of a block of rows, of which the first is from. Each row is at its
// place in the packed bytes, and a mover of strings advances that.
type mover func(from int, places []int64)

type packing struct {
	*Layout
	out           []byte
	texts, others []mover
}

// block writes the strings first, since their excess may run into the start of the next row.
func (p *packing) block(from int, starts []int64) {
	var room [blockRows]int64
	places := room[:len(starts)]
	for i, start := range starts {
		places[i] = start + int64(p.fixedBytes)
	}
	for _, pack := range p.texts {
		pack(from, places)
	}
	for bits := range int64(p.nullBytes) {
		for _, start := range starts {
			p.out[start+bits] = 0
		}
	}
	for _, pack := range p.others {
		pack(from, starts)
	}
}

func (p *packing) textPacker(data arrow.ArrayData, f field) mover {
	// The excess of a stride must not reach the strings of the next row.
	mayOverrun, content := p.fixedBytes >= arrays.Stride, column.RawBuffer(data, 2)
	if f.width == 4 {
		offsets := offsetsOf[int32](data)
		return func(from int, places []int64) { packTexts(p.out, places, offsets[from:], content, mayOverrun) }
	}
	offsets := offsetsOf[int64](data)
	return func(from int, places []int64) { packTexts(p.out, places, offsets[from:], content, mayOverrun) }
}

func packTexts[O int32 | int64](out []byte, places []int64, offsets []O, content []byte, mayOverrun bool) {
	start := int(offsets[0])
	for i, end := range offsets[1:][:len(places)] {
		at, length := int(places[i])+1, int(end)-start
		out[at-1] = byte(min(length, longString))
		if length >= longString {
			binary.LittleEndian.PutUint32(out[at:], uint32(length))
			at += 4
		}
		if mayOverrun {
			arrays.CopyString(out, at, content, start, length)
		} else {
			copy(out[at:], content[start:end])
		}
		places[i], start = int64(at+length), int(end)
	}
}

func (p *packing) fixedPacker(data arrow.ArrayData, f field) mover {
	out := p.out[min(f.place, len(p.out)):]
	switch {
	case f.isBoolean:
		bits, offset := column.RawBuffer(data, 1), data.Offset()
		return func(from int, starts []int64) {
			for i, start := range starts {
				out[start] = byte(arrays.OneIf(bitutil.BitIsSet(bits, offset+from+i)))
			}
		}
	case f.width == 4:
		values := column.Values[uint32](data)
		return func(from int, starts []int64) {
			for i, value := range values[from:][:len(starts)] {
				binary.LittleEndian.PutUint32(out[starts[i]:starts[i]+4], value)
			}
		}
	case f.width == 8:
		values := column.Values[uint64](data)
		return func(from int, starts []int64) {
			for i, value := range values[from:][:len(starts)] {
				binary.LittleEndian.PutUint64(out[starts[i]:starts[i]+8], value)
			}
		}
	}
	valueAt := column.Bytes(data)
	return func(from int, starts []int64) {
		for i, start := range starts {
			copy(out[start:], valueAt(from+i))
		}
	}
}

// nullPacker also clears what lay beneath a null, lest that show in a file.
func (p *packing) nullPacker(validity column.Validity, f field) mover {
	slot := f.width * arrays.OneIf(f.place > 0)
	return func(from int, starts []int64) {
		for i, start := range starts {
			if validity.IsNull(from + i) {
				p.out[start+int64(f.nullBit/8)] |= 1 << (f.nullBit % 8)
				clear(p.out[start+int64(f.place):][:slot])
			}
		}
	}
}
