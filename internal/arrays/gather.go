package arrays

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// Place is a row of one of several arrays. A negative Row stands for a null.
type Place struct{ Source, Row int32 }

// Gatherer is [TakeData] for several arrays at once. It may be called concurrently.
type Gatherer func(places []Place) (arrow.ArrayData, error)

// filler adds the buffers that follow the bitmap, and the children.
type filler func(p *parts, places []Place) error

// NewGatherer takes one or more arrays of one type, which must outlive it.
func NewGatherer(allocator memory.Allocator, sources []arrow.ArrayData) Gatherer {
	fill := newFiller(allocator, sources)
	if fill == nil {
		return func(places []Place) (arrow.ArrayData, error) { return gatherBySource(allocator, sources, places) }
	}
	validities := eachOf(sources, column.ValidityOf)
	return func(places []Place) (arrow.ArrayData, error) {
		gathered := parts{allocator: allocator}
		defer gathered.release()
		places = gathered.gatherValidity(validities, places)
		if err := fill(&gathered, places); err != nil {
			return nil, err
		}
		return gathered.finish(sources[0].DataType(), len(places)), nil
	}
}

func eachOf[T any](sources []arrow.ArrayData, view func(arrow.ArrayData) T) []T {
	views := make([]T, len(sources))
	for i, source := range sources {
		views[i] = view(source)
	}
	return views
}

// newFiller is nil for the rarer types.
func newFiller(allocator memory.Allocator, sources []arrow.ArrayData) filler {
	switch t := column.StorageType(sources[0].DataType()).(type) {
	case *arrow.DictionaryType:
		return nil
	case *arrow.BooleanType:
		return bitsFiller(sources)
	case *arrow.StringType, *arrow.BinaryType:
		return stringsFiller[int32](sources)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return stringsFiller[int64](sources)
	case *arrow.StructType:
		return structsFiller(allocator, sources)
	case *arrow.ListType, *arrow.LargeListType, *arrow.MapType:
		return listsFiller(allocator, t, sources)
	case arrow.FixedWidthDataType:
		switch t.Bytes() {
		case 1:
			return fixedFiller[uint8](sources)
		case 2:
			return fixedFiller[uint16](sources)
		case 4:
			return fixedFiller[uint32](sources)
		case 8:
			return fixedFiller[uint64](sources)
		case 16:
			return fixedFiller[[2]uint64](sources)
		}
	}
	return nil
}

// gatherValidity adds the bitmap, and returns places that are negative for every null.
func (p *parts) gatherValidity(validities []column.Validity, places []Place) []Place {
	nulls, isCopy := column.NewNulls(p.allocator), false
	for row, place := range places {
		if place.Row < 0 {
			nulls.Set(row)
		} else if validity := &validities[place.Source]; validity.Bits != nil && validity.IsNull(int(place.Row)) {
			if !isCopy {
				places, isCopy = append([]Place(nil), places...), true
			}
			places[row].Row = -1
			nulls.Set(row)
		}
	}
	bitmap, count := nulls.Finish(len(places))
	p.nulls = count
	p.add(bitmap)
	return places
}

func fixedFiller[T any](sources []arrow.ArrayData) filler {
	values := eachOf(sources, column.Values[T])
	return func(p *parts, places []Place) error {
		vec := column.NewVec[T](p.allocator)
		dst := vec.Extend(len(places))
		for row, place := range places {
			var value T
			if place.Row >= 0 {
				value = values[place.Source][place.Row]
			}
			dst[row] = value
		}
		p.add(vec.Finish())
		return nil
	}
}

func bitsFiller(sources []arrow.ArrayData) filler {
	bits := eachOf(sources, func(source arrow.ArrayData) []byte { return column.RawBuffer(source, 1) })
	offsets := eachOf(sources, arrow.ArrayData.Offset)
	return func(p *parts, places []Place) error {
		vec := column.NewVec[byte](p.allocator)
		dst := vec.Extend((len(places) + 7) / 8)
		clear(dst)
		for row, place := range places {
			if place.Row >= 0 {
				isSet := bitutil.BitIsSet(bits[place.Source], offsets[place.Source]+int(place.Row))
				dst[row/8] |= byte(OneIf(isSet)) << (row % 8)
			}
		}
		p.add(vec.Finish())
		return nil
	}
}

func stringsFiller[O int32 | int64](sources []arrow.ArrayData) filler {
	offsets := eachOf(sources, func(source arrow.ArrayData) []O { return column.Buffer[O](source, 1, source.Len()+1) })
	contents := eachOf(sources, func(source arrow.ArrayData) []byte { return column.RawBuffer(source, 2) })
	return func(p *parts, places []Place) error {
		endsVec, startsVec := column.NewVec[O](p.allocator), column.NewVec[O](p.allocator)
		defer startsVec.Release()
		ends, starts, total := endsVec.Extend(len(places)+1), startsVec.Extend(len(places)), 0
		ends[0] = 0
		for row, place := range places {
			if place.Row >= 0 {
				span := offsets[place.Source][place.Row:]
				starts[row] = span[0]
				total += int(span[1] - span[0])
			}
			ends[row+1] = O(total)
		}
		defer endsVec.Release()
		if int(O(total)) != total {
			return ErrOverflow
		}
		bytes := column.NewVec[byte](p.allocator)
		dst := bytes.Extend(total)[:total+Stride]
		for row, place := range places {
			if place.Row < 0 {
				continue
			}
			CopyString(dst, int(ends[row]), contents[place.Source], int(starts[row]), int(ends[row+1]-ends[row]))
		}
		p.add(endsVec.Finish(), bytes.Finish())
		return nil
	}
}

func childGatherer(allocator memory.Allocator, sources []arrow.ArrayData, child int) Gatherer {
	return NewGatherer(allocator, eachOf(sources, func(source arrow.ArrayData) arrow.ArrayData { return source.Children()[child] }))
}

func structsFiller(allocator memory.Allocator, sources []arrow.ArrayData) filler {
	offsets := eachOf(sources, arrow.ArrayData.Offset)
	fields := make([]Gatherer, len(sources[0].Children()))
	for i := range fields {
		fields[i] = childGatherer(allocator, sources, i)
	}
	return func(p *parts, places []Place) error {
		inFields := make([]Place, len(places))
		for row, place := range places {
			if place.Row >= 0 {
				place.Row += int32(offsets[place.Source])
			}
			inFields[row] = place
		}
		for _, field := range fields {
			if err := p.addChild(field(inFields)); err != nil {
				return err
			}
		}
		return nil
	}
}

func listsFiller(allocator memory.Allocator, t arrow.DataType, sources []arrow.ArrayData) filler {
	spans, gatherItems := eachOf(sources, column.Spans), childGatherer(allocator, sources, 0)
	return func(p *parts, places []Place) error {
		offsets, items := make([]int32, len(places)+1), make([]Place, 0, len(places))
		for row, place := range places {
			if place.Row >= 0 {
				from, to := spans[place.Source](int(place.Row))
				if max(to, len(items)+to-from) > math.MaxInt32 {
					return ErrOverflow
				}
				for item := from; item < to; item++ {
					items = append(items, Place{place.Source, int32(item)})
				}
			}
			offsets[row+1] = int32(len(items))
		}
		p.add(ListBuffers(allocator, t, offsets)...)
		return p.addChild(gatherItems(items))
	}
}

// gatherBySource serves any type. It takes each source's rows, joins them, and puts them in order.
func gatherBySource(allocator memory.Allocator, sources []arrow.ArrayData, places []Place) (arrow.ArrayData, error) {
	var used []int32
	rowsOf, indexes := map[int32][]int32{}, make([]int32, len(places))
	for row, place := range places {
		if indexes[row] = -1; place.Row < 0 {
			continue
		}
		rows := rowsOf[place.Source]
		if rows == nil {
			used = append(used, place.Source)
		}
		indexes[row] = int32(len(rows))
		rowsOf[place.Source] = append(rows, place.Row)
	}
	if used == nil {
		return NullData(allocator, sources[0].DataType(), len(places))
	}
	pieces, starts, total := make([]arrow.ArrayData, len(used)), map[int32]int32{}, 0
	defer column.ReleaseAll(pieces)
	for i, source := range used {
		taken, err := TakeData(allocator, sources[source], rowsOf[source])
		if err != nil {
			return nil, err
		}
		pieces[i], err = Compact(allocator, taken)
		if taken.Release(); err != nil {
			return nil, err
		}
		starts[source] = int32(total)
		total += pieces[i].Len()
	}
	joined, err := ConcatData(allocator, pieces)
	if err != nil {
		return nil, err
	}
	defer joined.Release()
	for row, place := range places {
		if place.Row >= 0 {
			indexes[row] += starts[place.Source]
		}
	}
	return TakeData(allocator, joined, indexes)
}
