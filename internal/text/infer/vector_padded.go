package infer

import (
	"encoding/binary"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

const (
	// paddedCells are padded at a time, each in a slot of paddedSlot bytes.
	paddedCells, paddedSlot = 64, 32
	// longestPadded leaves room in a slot for three zeros.
	longestPadded = paddedSlot - 3
)

// vectorMoments runs a moment kernel from a row on, and returns where it stopped.
// Once the cells have shown that they need it, it pads them first.
func (p *fastPath) vectorMoments(k kernel, cells *Cells, row int, out []byte) int {
	if !hasVectors() {
		return row
	}
	if !p.unpadded {
		if next := p.fixedMoments(k, cells, row, out); next > row || p.order == text.NoOrder {
			return next
		}
	}
	var (
		slots [paddedCells*paddedSlot + column.Slack]byte
		spans [paddedCells]Span
	)
	for row < len(cells.Spans) {
		padded := Cells{Text: slots[:], Spans: spans[:min(paddedCells, len(cells.Spans)-row)]}
		for i, span := range cells.Spans[row:][:len(padded.Spans)] {
			start := uint32(i * paddedSlot)
			length := pad((*[2 * paddedSlot]byte)(slots[start:]), cells.Text[span.Start:span.End])
			spans[i] = Span{start, start + length}
		}
		taken := p.fixedMoments(k, &padded, 0, out[min(len(out), row*k.width()):])
		if row, p.unpadded = row+taken, p.unpadded || taken > 0; taken < len(padded.Spans) {
			break
		}
	}
	return row
}

// pad respells 1/2/2024 5:06 PM as 01/02/2024 17:06, and returns its length. It
// checks nothing, but makes no valid moment of a cell that was not that moment.
func pad(slot *[2 * paddedSlot]byte, cell []byte) uint32 {
	length := uint32(len(cell))
	if length < uint32(len("1/2/2024")) || length > longestPadded {
		return min(length, 1)
	}
	source := (*[2 * paddedSlot]byte)(cell[:2*paddedSlot])
	word := binary.LittleEndian.Uint64(source[:])
	first, firstLength := twoDigits(word)
	word >>= 8 * (firstLength + 1) & 63
	second, secondLength := twoDigits(word)
	year := (firstLength + secondLength + 2) & 7
	binary.LittleEndian.PutUint64(slot[:], first&0xffffff|second<<24)
	binary.LittleEndian.PutUint64(slot[6:], binary.LittleEndian.Uint64(source[year:]))
	hour := year + uint32(len("2024 "))
	if length <= hour {
		return length + 6 - year
	}
	short := bit(source[hour+1] == ':')
	slot[11] = '0'
	*(*[24]byte)(slot[11+short:]) = [24]byte(source[hour:])
	return withoutMeridiem(slot, length+6-year+short)
}

// withoutMeridiem moves a padded timestamp to the 24-hour clock, and returns its length.
func withoutMeridiem(slot *[2 * paddedSlot]byte, length uint32) uint32 {
	const toMinutes, toSeconds = uint32(len("01/02/2024 05:06 PM")), uint32(len("01/02/2024 05:06:07 PM"))
	if length != toMinutes && (length != toSeconds || slot[16] != ':') {
		return length
	}
	suffix, high, low := slot[length-3:length], slot[11]-'0', slot[12]-'0'
	hour := 10*high + low
	if string(suffix) != " AM" && string(suffix) != " PM" || high > 1 || low > 9 || hour-1 >= 12 {
		return length
	}
	hour = hour%12 + 12*byte(bit(suffix[1] == 'P'))
	slot[11], slot[12] = '0'+hour/10, '0'+hour%10
	return length - 3
}
