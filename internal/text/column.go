package text

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Column writes a whole array as [Plain] does, into the offsets and bytes of a
// string array in which each null is empty. The caller releases both.
func Column(allocator memory.Allocator, data arrow.ArrayData) (offsets, bytes *memory.Buffer, err error) {
	encode, err := style{}.encoder(data.DataType())
	if err != nil {
		return nil, nil, err
	}
	s, ends, text := &scratch{allocator: allocator}, column.NewVec[int32](allocator), column.NewVec[byte](allocator)
	defer s.release()
	defer ends.Release()
	defer text.Release()
	ends.Append(0)
	for from, step := 0, blockRows; from < data.Len(); {
		rows := min(step, data.Len()-from)
		s.reset(limitFor(rows))
		c, err := encode(s, data, from, from+rows)
		if rows > 1 && errors.Is(err, core.ErrLimit) {
			step = (rows + 3) / 4
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		for i := range rows {
			if len(text.Values)+len(c.row(i)) > math.MaxInt32 {
				return nil, nil, arrays.ErrOverflow
			}
			text.Append(c.row(i)...)
			ends.Append(int32(len(text.Values)))
		}
		from, step = from+rows, min(2*step, blockRows)
	}
	return ends.Finish(), text.Finish(), nil
}
