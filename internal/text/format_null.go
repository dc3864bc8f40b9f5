package text

import (
	"bytes"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

func (st style) encodeNulls(s *scratch, _ arrow.ArrayData, from, to int) (cells, error) {
	null := st.null()
	c, err := s.newCells(to-from, len(null))
	copy(c.bytes, null)
	for i := range c.starts {
		c.starts[i], c.ends[i] = 0, uint32(len(null))
	}
	c.size *= to - from
	return c, err
}

// withNulls points the spans of nulls at the text for one.
func withNulls(encode encoder, null string) encoder {
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		values, err := encode(s, data, from, to)
		validity := column.ValidityOf(data)
		if err != nil || validity.Bits == nil {
			return values, err
		}
		c, err := s.newCells(to-from, 0)
		if err != nil {
			return c, err
		}
		copy(c.starts, values.starts)
		copy(c.ends, values.ends)
		var start uint32
		c.bytes, start = withTail(values.bytes, null)
		c.size = values.size + len(null)*(to-from)
		for first := 0; first < to-from; first += 64 {
			count := min(64, to-from-first)
			for nulls := ^validity.Word(from+first, count) & (1<<count - 1); nulls != 0; nulls &= nulls - 1 {
				i := first + bits.TrailingZeros64(nulls)
				c.starts[i], c.ends[i] = start, start+uint32(len(null))
			}
		}
		return c, nil
	}
}

// withTail makes bytes end with a short text, and says where that starts. It
// writes in place, so a text that is not empty is only for scratch memory.
func withTail(text []byte, tail string) ([]byte, uint32) {
	if !bytes.HasSuffix(text, []byte(tail)) {
		text = append(text, tail...)
	}
	return text, uint32(len(text) - len(tail))
}
