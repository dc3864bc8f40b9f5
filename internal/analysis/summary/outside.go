package summary

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// mayLieOutside drops, in place, the places of values that are plainly within some bounds.
// It knows the types that often have too many values to count.
func mayLieOutside(bounds, values arrow.Array, places []int32) []int32 {
	if bounds == nil {
		return places
	}
	switch values.DataType().ID() {
	case arrow.STRING, arrow.BINARY:
		return outsideText[int32](bounds.Data(), values.Data(), places)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return outsideText[int64](bounds.Data(), values.Data(), places)
	case arrow.TIMESTAMP, arrow.TIME64, arrow.DURATION:
		ends, all, kept := column.Values[int64](bounds.Data()), column.Values[int64](values.Data()), 0
		for _, place := range places {
			places[kept] = place
			kept += arrays.OneIf(all[place] < ends[0]) | arrays.OneIf(all[place] > ends[1])
		}
		return places[:kept]
	default:
		return places
	}
}

// outsideText goes by the first bytes alone.
func outsideText[O int32 | int64](bounds, values arrow.ArrayData, places []int32) []int32 {
	end := column.Bytes(bounds)
	least, greatest := arrays.FirstWord(end(0)), arrays.FirstWord(end(1))
	offsets, content := column.Buffer[O](values, 1, values.Len()+1), column.RawBuffer(values, 2)
	kept := 0
	for _, place := range places {
		first := arrays.FirstWord(content[offsets[place]:offsets[place+1]])
		places[kept] = place
		kept += arrays.OneIf(first <= least) | arrays.OneIf(first >= greatest)
	}
	return places[:kept]
}
