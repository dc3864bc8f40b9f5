package mosaic

import (
	"github.com/rugo/rugo/core/bitpack"
	"github.com/rugo/rugo/core/column"
)

// packedIndexes holds dictionary indexes as a file does, at the width that the
// dictionary needs so far. That keeps a row group of a wide table small.
type packedIndexes struct {
	packed       column.Vec[byte]
	count, width int

	last uint32
	// changes counts the indexes that differ from the one before.
	changes int
}

func (p *packedIndexes) append(indexes []uint32, entries int, work *scratch) {
	if width := bitpack.IndexWidth(entries); width > p.width {
		p.widen(width, work)
	}
	// Packing starts on a byte, as every eighth index does.
	if loose := p.count % 8; loose > 0 {
		var eight [8]uint32
		p.count -= loose
		bitpack.Unpack(eight[:loose], p.packed.Values[p.count/8*p.width:], p.width)
		taken := copy(eight[loose:], indexes)
		p.pack(eight[:loose+taken])
		indexes = indexes[taken:]
	}
	if len(indexes) > 0 {
		p.pack(indexes)
	}
}

func (p *packedIndexes) pack(indexes []uint32) {
	p.packed.Values = p.packed.Values[:p.count/8*p.width]
	bitpack.Pack(p.packed.Extend(bitpack.Size(len(indexes), p.width)), indexes, p.width)
	p.count += len(indexes)
}

func (p *packedIndexes) countChanges(indexes []uint32) {
	last, changes := p.last, 0
	for _, index := range indexes {
		changes += int((uint64(index^last) + 1<<32 - 1) >> 32)
		last = index
	}
	p.last, p.changes = last, p.changes+changes
}

func (p *packedIndexes) widen(width int, work *scratch) {
	narrow := *p
	defer narrow.packed.Release()
	p.packed, p.count, p.width = column.NewVec[byte](work.allocator), 0, width
	narrow.each(work, p.pack)
}

// each unpacks the indexes, a chunk at a time.
func (p *packedIndexes) each(work *scratch, do func(indexes []uint32)) {
	for first := 0; first < p.count; first += chunkValues {
		indexes := room[uint32](&work.unpacked, min(chunkValues, p.count-first))
		bitpack.Unpack(indexes, p.packed.Values[first/8*p.width:], p.width)
		do(indexes)
	}
}
