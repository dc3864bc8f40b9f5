package infer

import "github.com/rugo/rugo/internal/arrays"

func (b *Builder) appendText(cells *Cells) {
	if len(b.offsets.Values) == 0 {
		b.offsets.Reserve(b.expected + 1)
		b.offsets.Append(0)
	}
	spans, start := cells.Spans, len(b.values.Values)
	end, lengths := sumLengths(b.offsets.Extend(len(spans)), spans, uint32(start))
	size := int(end) - start
	if start == 0 && size > 0 {
		b.values.Reserve(max(size, size*b.expected/len(spans)))
	}
	copyCells(b.values.Extend(size), cells.Text, spans, lengths)
	if int32(lengths) < 0 {
		b.valid.fill(b.rows)
		b.valid.appendFilled(spans, cells.Quoted)
	}
}

// sumLengths stores where each cell ends. It returns the last end, and the union
// of the bits of all lengths, of which the top one is set if a cell is empty.
func sumLengths(ends []int32, spans []Span, end uint32) (last, lengths uint32) {
	var shorter uint32
	ends = ends[:len(spans)]
	for i, span := range spans {
		n := span.End - span.Start
		lengths, shorter, end = lengths|n, shorter|(n-1), end+n
		ends[i] = int32(end)
	}
	return end, lengths | shorter&(1<<31)
}

// copyCells moves short cells as whole vectors, spilling into the next cell's
// place and at last into the slack.
func copyCells(dst, src []byte, spans []Span, lengths uint32) {
	var at uint64
	switch lengths &^= 1 << 31; {
	case lengths < 16:
		for _, span := range spans {
			from := uint64(span.Start)
			*(*[16]byte)(dst[at : at+16]) = [16]byte(src[from : from+16])
			at += uint64(span.End) - from
		}
	case lengths < 64:
		for _, span := range spans {
			from := uint64(span.Start)
			(*arrays.Block)(dst[at : at+64]).Set((*arrays.Block)(src[from : from+64]))
			at += uint64(span.End) - from
		}
	default:
		for _, span := range spans {
			at += uint64(copy(dst[at:], src[span.Start:span.End]))
		}
	}
}
