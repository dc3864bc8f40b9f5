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
	blocks []bitpack.Vec
	count  int
	bytes  int

	last uint32
	// changes counts the indexes that differ from the one before.
	changes int
}

func (p *packedIndexes) append(indexes []uint32, entries int, work *scratch) {
	width := bitpack.IndexWidth(entries)
	for len(indexes) > 0 {
		if p.count%blockIndexes == 0 {
			p.blocks = append(p.blocks, bitpack.Vec{Bytes: column.NewVec[byte](work.allocator)})
		}
		b := &p.blocks[len(p.blocks)-1]
		n, before := min(len(indexes), blockIndexes-b.Count), len(b.Bytes.Values)
		// The first block may be all that there is, so it grows by need.
		b.Widen(width, min(p.count, blockIndexes), &work.unpacked)
		b.Append(indexes[:n])
		indexes, p.count, p.bytes = indexes[n:], p.count+n, p.bytes+len(b.Bytes.Values)-before
	}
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
	width := p.blocks[len(p.blocks)-1].Width
	for i := range p.blocks {
		if b := &p.blocks[i]; b.Width == width {
			dst.Append(b.Bytes.Values...)
		} else {
			bitpack.Pack(dst.Extend(bitpack.Size(b.Count, width)), b.Unpack(&work.unpacked), width)
		}
	}
}

func (p *packedIndexes) release() {
	for i := range p.blocks {
		p.blocks[i].Bytes.Release()
	}
	p.blocks = nil
}
