package arrays

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// Concat joins one or more arrays of the same type.
func Concat(allocator memory.Allocator, arrays []arrow.Array) (arrow.Array, error) {
	pieces := make([]arrow.ArrayData, len(arrays))
	for i, values := range arrays {
		pieces[i] = values.Data()
	}
	return wrap(ConcatData(allocator, pieces))
}

// ConcatData is [Concat] for arrays' data. It copies even a single piece, and the
// result has no offset and no unused rows at any depth, but in a dictionary.
func ConcatData(allocator memory.Allocator, pieces []arrow.ArrayData) (arrow.ArrayData, error) {
	t, rows := pieces[0].DataType(), 0
	for _, piece := range pieces {
		rows += piece.Len()
	}
	switch column.StorageType(t).ID() {
	case arrow.NULL:
		return column.NewData(t, rows, rows, []*memory.Buffer{nil}), nil
	case arrow.DICTIONARY:
		return concatDictionaries(allocator, pieces)
	case arrow.RUN_END_ENCODED:
		return concatRuns(allocator, pieces)
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		return concatUnions(allocator, pieces)
	}
	joined := parts{allocator: allocator}
	defer joined.release()
	bitmap, nulls := JoinValidity(allocator, pieces...)
	joined.nulls = nulls
	joined.add(bitmap)
	if err := joined.concat(pieces, rows); err != nil {
		return nil, err
	}
	return joined.finish(t, rows), nil
}

// JoinValidity returns the bitmap of the pieces' rows, nil if none is null, and
// the number of nulls.
func JoinValidity(allocator memory.Allocator, pieces ...arrow.ArrayData) (*memory.Buffer, int) {
	rows, nulls := 0, 0
	for _, piece := range pieces {
		rows += piece.Len()
		nulls += NullCount(piece)
	}
	if nulls == 0 {
		return nil, 0
	}
	return joinBits(allocator, pieces, rows, func(piece arrow.ArrayData) []byte { return column.ValidityOf(piece).Bits }), nulls
}

// NullCount counts the nulls in an array's bitmap, sliced or not.
func NullCount(data arrow.ArrayData) int {
	validity := column.ValidityOf(data)
	switch {
	case validity.Bits == nil:
		return 0
	case data.NullN() > 0:
		return data.NullN()
	}
	return data.Len() - bitutil.CountSetBits(validity.Bits, validity.Offset, data.Len())
}

// joinBits takes a missing bitmap for one with every bit set.
func joinBits(allocator memory.Allocator, pieces []arrow.ArrayData, rows int, bitsOf func(arrow.ArrayData) []byte) *memory.Buffer {
	vec := column.NewVec[byte](allocator)
	dst, at := vec.Extend((rows+7)/8), 0
	clear(dst)
	for _, piece := range pieces {
		if bits := bitsOf(piece); bits != nil {
			bitutil.CopyBitmap(bits, piece.Offset(), piece.Len(), dst, at)
		} else {
			bitutil.SetBitsTo(dst, int64(at), int64(piece.Len()), true)
		}
		at += piece.Len()
	}
	return vec.Finish()
}

func (p *parts) concat(pieces []arrow.ArrayData, rows int) error {
	switch t := column.StorageType(pieces[0].DataType()).(type) {
	case *arrow.BooleanType:
		p.add(joinBits(p.allocator, pieces, rows, func(piece arrow.ArrayData) []byte { return column.RawBuffer(piece, 1) }))
	case *arrow.StringType, *arrow.BinaryType:
		return concatStrings[int32](p, pieces, rows)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return concatStrings[int64](p, pieces, rows)
	case arrow.BinaryViewDataType:
		buffers, err := ViewBuffers(p.allocator, pieces...)
		p.add(buffers...)
		return err
	case arrow.FixedWidthDataType:
		values := column.NewVec[byte](p.allocator)
		values.Reserve(rows * t.Bytes())
		for _, piece := range pieces {
			if size := piece.Len() * t.Bytes(); size > 0 {
				values.Append(column.RawBuffer(piece, 1)[piece.Offset()*t.Bytes():][:size]...)
			}
		}
		p.add(values.Finish())
	case *arrow.StructType:
		for i := range t.NumFields() {
			fields := make([]arrow.ArrayData, len(pieces))
			for j, piece := range pieces {
				fields[j] = Field(piece, i)
			}
			err := p.addChild(ConcatData(p.allocator, fields))
			if column.ReleaseAll(fields); err != nil {
				return err
			}
		}
	case arrow.ListLikeType:
		return p.concatLists(t, pieces, rows)
	}
	return nil
}

func concatStrings[O int32 | int64](p *parts, pieces []arrow.ArrayData, rows int) error {
	ends, total := column.NewVec[O](p.allocator), 0
	ends.Reserve(rows + 1)
	ends.Append(0)
	texts := make([][]byte, len(pieces))
	for i, piece := range pieces {
		offsets := column.Buffer[O](piece, 1, piece.Len()+1)
		shift, dst := O(total)-offsets[0], ends.Extend(piece.Len())
		for row, end := range offsets[1:] {
			dst[row] = end + shift
		}
		texts[i] = column.RawBuffer(piece, 2)[offsets[0]:offsets[piece.Len()]]
		total += len(texts[i])
	}
	p.add(ends.Finish())
	if int(O(total)) != total {
		return ErrOverflow
	}
	bytes := column.NewVec[byte](p.allocator)
	bytes.Reserve(total)
	for _, text := range texts {
		bytes.Append(text...)
	}
	p.add(bytes.Finish())
	return nil
}

// ViewBuffers returns the buffers, after the bitmap, of an array of views with
// the values of the pieces, which are any kind of string or binary array.
func ViewBuffers(allocator memory.Allocator, pieces ...arrow.ArrayData) ([]*memory.Buffer, error) {
	views, bytes := column.NewVec[arrow.ViewHeader](allocator), column.NewVec[byte](allocator)
	defer views.Release()
	defer bytes.Release()
	for _, piece := range pieces {
		validity, valueAt, dst := column.ValidityOf(piece), column.Bytes(piece), views.Extend(piece.Len())
		clear(dst)
		for row := range dst {
			if validity.IsNull(row) {
				continue
			}
			value := valueAt(row)
			if len(bytes.Values)+len(value) > math.MaxInt32 {
				return nil, ErrOverflow
			}
			if dst[row].SetBytes(value); !dst[row].IsInline() {
				dst[row].SetIndexOffset(0, int32(len(bytes.Values)))
				bytes.Append(value...)
			}
		}
	}
	return []*memory.Buffer{views.Finish(), bytes.Finish()}, nil
}

// concatLists copies the items in stretches, of which a plain list has just one.
func (p *parts) concatLists(t arrow.ListLikeType, pieces []arrow.ArrayData, rows int) error {
	items := []arrow.ArrayData{emptyData(t.Elem())}
	defer func() { column.ReleaseAll(items) }()
	offsets, total := make([]int32, 1, rows+1), 0
	for _, piece := range pieces {
		span, validity, start, end := column.Spans(piece), column.ValidityOf(piece), 0, 0
		flush := func() {
			if start < end {
				items = append(items, Slice(piece.Children()[0], start, end))
			}
		}
		for row := range piece.Len() {
			if from, to := span(row); from < to && (t.ID() == arrow.FIXED_SIZE_LIST || !validity.IsNull(row)) {
				if from != end {
					flush()
					start = from
				}
				end = to
				total += to - from
			}
			offsets = append(offsets, int32(total))
		}
		flush()
	}
	if total > math.MaxInt32 {
		return ErrOverflow
	}
	p.add(ListBuffers(p.allocator, t, offsets)...)
	return p.addChild(ConcatData(p.allocator, items))
}

func concatDictionaries(allocator memory.Allocator, pieces []arrow.ArrayData) (arrow.ArrayData, error) {
	var (
		dictionaries []arrow.ArrayData
		indexes      []int32
		start, total int
	)
	for _, piece := range pieces {
		if piece.Len() == 0 {
			continue
		}
		values, own := Entries(piece)
		if len(dictionaries) == 0 || values != dictionaries[len(dictionaries)-1] {
			dictionaries, start, total = append(dictionaries, values), total, total+values.Len()
		}
		indexes = appendShifted(indexes, own, start)
	}
	t := pieces[0].DataType()
	switch len(dictionaries) {
	case 0:
		return emptyData(t), nil
	case 1:
		return NewDictionary(allocator, t, dictionaries[0], indexes)
	}
	all, err := ConcatData(allocator, dictionaries)
	if err != nil {
		return nil, err
	}
	defer all.Release()
	numbers, firsts := new(Distinct).Add(all)
	values, err := TakeData(allocator, all, firsts)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	return NewDictionary(allocator, t, values, remap(indexes, numbers))
}

func appendShifted(dst, indexes []int32, shift int) []int32 {
	for _, index := range indexes {
		if index >= 0 {
			index += int32(shift)
		}
		dst = append(dst, index)
	}
	return dst
}

func concatRuns(allocator memory.Allocator, pieces []arrow.ArrayData) (arrow.ArrayData, error) {
	var indexes []int32
	used, total := make([]arrow.ArrayData, len(pieces)), 0
	defer column.ReleaseAll(used)
	for i, piece := range pieces {
		values, runs := Entries(piece)
		first, end := 0, 0
		if len(runs) > 0 {
			first, end = int(runs[0]), int(runs[len(runs)-1])+1
		}
		used[i], indexes = Slice(values, first, end), appendShifted(indexes, runs, total-first)
		total += end - first
	}
	values, err := ConcatData(allocator, used)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	return NewRuns(allocator, pieces[0].DataType(), values, indexes)
}

func concatUnions(allocator memory.Allocator, pieces []arrow.ArrayData) (arrow.ArrayData, error) {
	var places [][2]int
	count := len(pieces[0].Children())
	used, totals := make([][]arrow.ArrayData, count), make([]int, count)
	for _, piece := range pieces {
		variant, picks := Variants(piece), make([][]int32, count)
		for row := range piece.Len() {
			child, index := variant(row)
			picks[child] = append(picks[child], int32(index))
			places = append(places, [2]int{child, totals[child]})
			totals[child]++
		}
		for child, values := range piece.Children() {
			picked, err := TakeData(allocator, values, picks[child])
			if err != nil {
				return nil, err
			}
			defer picked.Release()
			used[child] = append(used[child], picked)
		}
	}
	joined := parts{}
	defer joined.release()
	for _, child := range used {
		if err := joined.addChild(ConcatData(allocator, child)); err != nil {
			return nil, err
		}
	}
	return NewUnion(allocator, pieces[0].DataType(), joined.children, len(places), func(row int) (int, int) {
		return places[row][0], places[row][1]
	})
}
