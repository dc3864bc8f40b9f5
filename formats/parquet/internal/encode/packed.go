package encode

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
)

// packed holds a page's levels, indexes or booleans in as few bits as they will be
// written in, which is what keeps the open pages of a wide table small.
type packed struct{ bitpack.Vec }

func newPacked(allocator memory.Allocator, width int) packed {
	return packed{bitpack.Vec{Bytes: column.NewVec[byte](allocator), Width: width}}
}

// appendBits is for a width of one.
func (p *packed) appendBits(bitmap column.Validity, count int) {
	clear(p.Bytes.Extend(bitpack.Size(p.Count+count, 1) - len(p.Bytes.Values)))
	bitutil.CopyBitmap(bitmap.Bits, bitmap.Offset, count, p.Bytes.Values, p.Count)
	p.Count += count
}

// encode appends the values in Parquet's hybrid of runs and packed groups.
func (p *packed) encode(s *Scratch, dst *column.Vec[byte]) {
	if p.hasRuns() {
		appendHybrid(dst, p.Unpack(&s.unpacked), p.Width)
	} else if p.Count > 0 {
		copy(extendGroups(dst, p.Count, p.Width), p.Bytes.Values)
	}
}

// hasRuns guesses whether runs would save much, without unpacking: within a run,
// the bytes repeat with each group of eight values.
func (p *packed) hasRuns() bool {
	bytes, repeats := p.Bytes.Values, 0
	for at := 0; at+p.Width+8 <= len(bytes); at += 8 {
		if binary.LittleEndian.Uint64(bytes[at:]) == binary.LittleEndian.Uint64(bytes[at+p.Width:]) {
			repeats += 8
		}
	}
	return repeats > len(bytes)/16
}

func appendHybrid(dst *column.Vec[byte], values []uint32, width int) {
	// A shorter run saves less than the two headers that it costs.
	shortest := max(8, 48/width)
	written := 0
	for at := 0; at+shortest <= len(values); {
		end := at + 1
		for end < len(values) && values[end] == values[at] {
			end++
		}
		if end-at < shortest {
			at += 8 // Only the last packed group may be partly filled.
			continue
		}
		appendGroups(dst, values[written:at], width)
		appendRun(dst, values[at], end-at, width)
		at, written = end, end
	}
	appendGroups(dst, values[written:], width)
}

func appendRun(dst *column.Vec[byte], value uint32, count, width int) {
	dst.Reserve(binary.MaxVarintLen64 + 4)
	run := binary.AppendUvarint(dst.Values, uint64(count)<<1)
	dst.Values = binary.LittleEndian.AppendUint32(run, value)[:len(run)+(width+7)/8]
}

func appendGroups(dst *column.Vec[byte], values []uint32, width int) {
	if len(values) > 0 {
		bitpack.Pack(extendGroups(dst, len(values), width), values, width)
	}
}

// extendGroups appends the header of so many packed values, and returns the room
// for them, with the padding of the last group zeroed.
func extendGroups(dst *column.Vec[byte], count, width int) []byte {
	groups := (count + 7) / 8
	dst.Reserve(binary.MaxVarintLen64 + groups*width)
	dst.Values = binary.AppendUvarint(dst.Values, uint64(groups)<<1|1)
	body := dst.Extend(groups * width)
	clear(body[len(body)-width:])
	return body
}

// levels holds one kind of level for a page. Most pages have no null, so the
// highest level is only counted until another follows it.
type levels struct {
	packed
	highest uint32
	counted int
}

func newLevels(allocator memory.Allocator, highest uint32) levels {
	return levels{packed: newPacked(allocator, bits.Len32(highest)), highest: highest}
}

func (l *levels) packCounted(s *Scratch) {
	l.Append(repeat(&s.unpacked, l.counted, l.highest))
	l.counted = 0
}

// flush appends the levels with their length before them, and empties l.
func (l *levels) flush(s *Scratch, dst *column.Vec[byte]) {
	if l.highest == 0 {
		return
	}
	dst.Extend(4)
	start := len(dst.Values)
	if l.Count == 0 {
		appendRun(dst, l.highest, l.counted, l.Width)
	} else {
		l.packCounted(s)
		l.encode(s, dst)
	}
	binary.LittleEndian.PutUint32(dst.Values[start-4:], uint32(len(dst.Values)-start))
	l.Reset()
	l.counted = 0
}
