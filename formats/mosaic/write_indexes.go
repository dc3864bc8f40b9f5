package mosaic

import (
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
)

// blockIndexes is a multiple of 8, so that each block starts on a byte.
const blockIndexes = 2048

// packedIndexes holds dictionary indexes in blocks, each at the width that the
// dictionary needed at the time. A row group of a wide table thus stays small,
// and leaves no outgrown buffers behind.
type packedIndexes struct {
	blocks []indexBlock
	count  int
	bytes  int

	last uint32
	// changes counts the indexes that differ from the one before.
	changes int
}

type indexBlock struct {
	packed       column.Vec[byte]
	count, width int
}

func (p *packedIndexes) append(indexes []uint32, entries int, work *scratch) {
	width := bitpack.IndexWidth(entries)
	for len(indexes) > 0 {
		if p.count%blockIndexes == 0 {
			p.blocks = append(p.blocks, indexBlock{packed: column.NewVec[byte](work.allocator)})
		}
		b := &p.blocks[len(p.blocks)-1]
		n, before := min(len(indexes), blockIndexes-b.count), len(b.packed.Values)
		if width > b.width {
			// The first block may be all that there is, so it grows by need.
			b.widen(width, min(p.count, blockIndexes), work)
		}
		b.append(indexes[:n])
		indexes, p.count, p.bytes = indexes[n:], p.count+n, p.bytes+len(b.packed.Values)-before
	}
}

func (b *indexBlock) append(indexes []uint32) {
	b.packed.Extend(bitpack.Size(b.count+len(indexes), b.width) - len(b.packed.Values))
	bitpack.PackAfter(b.packed.Values, b.count, indexes, b.width)
	b.count += len(indexes)
}

func (b *indexBlock) unpack(work *scratch) []uint32 {
	indexes := room[uint32](&work.unpacked, b.count)
	bitpack.Unpack(indexes, b.packed.Values[:cap(b.packed.Values)], b.width)
	return indexes
}

// widen leaves room for so many indexes.
func (b *indexBlock) widen(width, room int, work *scratch) {
	indexes := b.unpack(work)
	b.packed.Reset()
	b.packed.Reserve(bitpack.Size(room, width))
	b.count, b.width = 0, width
	b.append(indexes)
}

func (p *packedIndexes) countChanges(indexes []uint32) {
	last, changes := p.last, 0
	for _, index := range indexes {
		changes += int((uint64(index^last) + 1<<32 - 1) >> 32)
		last = index
	}
	p.last, p.changes = last, p.changes+changes
}

// join appends all indexes to dst, at the width of the last block.
func (p *packedIndexes) join(dst *column.Vec[byte], work *scratch) {
	width := p.blocks[len(p.blocks)-1].width
	for i := range p.blocks {
		if b := &p.blocks[i]; b.width == width {
			dst.Append(b.packed.Values...)
		} else {
			bitpack.Pack(dst.Extend(bitpack.Size(b.count, width)), b.unpack(work), width)
		}
	}
}

func (p *packedIndexes) release() {
	for i := range p.blocks {
		p.blocks[i].packed.Release()
	}
	p.blocks = nil
}
