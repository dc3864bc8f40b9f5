package infer

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Words with one byte in all eight places.
const (
	ones     = 0x0101010101010101
	highBits = 0x80 * ones
	zeros    = '0' * ones
)

func load(bytes []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64(bytes[at : uint64(at)+8])
}

// lastBytes keeps the first n bytes of a word, up to 8, as its last. The digits
// among them become their values, and the bytes before them zero.
func lastBytes(word uint64, n uint32) uint64 {
	half := (32 - 4*n) & 63
	return (word ^ zeros) << half << half
}

// nonDigits has a high bit set if a byte of the word is above nine. Its lowest
// bit is that of the first such byte.
func nonDigits(word uint64) uint64 { return (word + 0x76*ones | word) & highBits }

// joinDigits is the value of eight digits, the first in the lowest byte.
func joinDigits(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// digitRun reads from 1 to wordDigits digits.
func digitRun(bytes []byte, start, n uint32) (uint64, bool) {
	first := (n-1)&7 + 1
	word := lastBytes(load(bytes, start), first)
	value, bad := joinDigits(word), nonDigits(word)
	for at := start + first; at < start+n; at += 8 {
		word = load(bytes, at) ^ zeros
		value, bad = value*1e8+joinDigits(word), bad|nonDigits(word)
	}
	return value, bad == 0
}

// leastOfLength is the least value of so many digits that has no leading zero.
var leastOfLength = [9]uint32{0, 0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// integers has no branch that depends on a short cell's length or sign, or on
// its being empty, for those are what a processor cannot predict.
func (p *fastPath) integers(cells *Cells, row int, out []int64) int {
	bytes, spans, limit := cells.Text, cells.Spans, max(p.intLimit, 1)
	if !p.any(isNumber) {
		return p.empties(cells, row, out)
	}
	var lengths uint32
	for ; uint(row) < uint(len(spans)); row++ {
		start, n := spans[row].Start, spans[row].End-spans[row].Start
		lengths |= n - 1
		word := load(bytes, start)
		var value uint64
		negative := bit(byte(word) == '-') & bit(n > 1)
		if n <= 8 {
			n -= negative
			word = lastBytes(word>>(8*negative&8), n)
			if value = joinDigits(word); nonDigits(word) != 0 || value < uint64(leastOfLength[n%9]) {
				break
			}
		} else if value = longInteger(bytes, start+negative, n-negative); value == 0 {
			break
		}
		if value >= limit {
			break
		}
		if row < len(out) {
			out[row] = int64(value) ^ -int64(negative) + int64(negative)
		}
	}
	p.sawEmpty = p.sawEmpty || int32(lengths) < 0
	return row
}

// longInteger returns zero for a cell that it cannot take.
func longInteger(bytes []byte, start, n uint32) uint64 {
	if n > uint32(wordDigits) || bytes[start] == '0' {
		return 0
	}
	if value, ok := digitRun(bytes, start, n); ok {
		return value
	}
	return 0
}

func (p *fastPath) empties(cells *Cells, row int, out []int64) int {
	from := row
	for row < len(cells.Spans) && cells.Spans[row].Start == cells.Spans[row].End {
		row++
	}
	clear(out[min(from, len(out)):min(row, len(out))])
	p.sawEmpty = p.sawEmpty || row > from
	return row
}

// numberSink takes floats, or decimals of a precision and scale, or nothing.
type numberSink struct {
	floats           []float64
	decimals         []wide
	precision, scale int32
}

// divisors are indexed by how many bytes a decimal mark and fraction take.
var divisors = [9]float64{1, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

func (p *fastPath) numbers(cells *Cells, row int, out numberSink) int {
	for row < len(cells.Spans) {
		if out.decimals == nil {
			row = p.shortFloats(cells, row, out.floats)
		}
		for ; row < len(cells.Spans); row++ {
			span := cells.Spans[row]
			if !p.longNumber(cells, row, &out) {
				return row
			}
			if span.End-span.Start <= 6 && out.decimals == nil {
				row++
				break
			}
		}
	}
	return row
}

// shortFloats takes numbers of up to eight bytes besides the sign, whose digits
// and power of ten are both exact as floats, so that one division rounds right.
func (p *fastPath) shortFloats(cells *Cells, row int, out []float64) int {
	bytes, spans, mark := cells.Text, cells.Spans, uint64(p.mark^'0')
	var lengths uint32
	for ; uint(row) < uint(len(spans)); row++ {
		start, n := spans[row].Start, spans[row].End-spans[row].Start
		lengths |= n - 1
		negative := bit(byte(load(bytes, start)) == '-') & bit(n > 1)
		if n -= negative; n > 8 {
			break
		}
		word := load(bytes, start+negative)
		zeroFirst := bit(byte(word) == '0')
		word = lastBytes(word, n)
		unit := nonDigits(word) >> 7
		places := 8 - uint32(bits.TrailingZeros64(unit))>>3
		word ^= unit * mark
		before := unit - uint64(bit(unit != 0))
		value := joinDigits(word + (word&before)*255)
		if unit&before|word&(unit*255)|uint64(zeroFirst&bit(n-places > 1)) != 0 || value >= uint64(p.limits[places%9]) {
			break
		}
		if row < len(out) {
			out[row] = math.Float64frombits(math.Float64bits(float64(int64(value))/divisors[places%9]) | uint64(negative)<<63)
		}
	}
	p.sawEmpty = p.sawEmpty || int32(lengths) < 0
	return row
}
