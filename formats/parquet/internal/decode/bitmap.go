package decode

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// bitmap says which slots of an array have a value. Nil stands for all of them.
type bitmap struct {
	words column.Vec[uint64]
	unset int
}

func (b *bitmap) nulls() int {
	if b == nil {
		return 0
	}
	return b.unset
}

func (b *bitmap) release() {
	if b != nil {
		b.words.Release()
	}
}

// atLeast sets a bit for each level that is at least the given one.
func atLeast(allocator memory.Allocator, levels []byte, least uint8) *bitmap {
	b := &bitmap{words: column.NewVec[uint64](allocator), unset: len(levels)}
	words := b.words.Extend((len(levels) + 63) / 64)
	for i := range words {
		var word uint64
		if len(levels) >= 64 {
			for at := 0; at < 64; at += 8 {
				word = word>>8 | bytesAtLeast(binary.LittleEndian.Uint64(levels[at:at+8]), least)<<56
			}
			levels = levels[64:]
		} else {
			for at, level := range levels {
				word |= uint64(arrays.OneIf(level >= least)) << at
			}
		}
		words[i] = word
		b.unset -= bits.OnesCount64(word)
	}
	return b
}

// bytesAtLeast compares eight bytes at once, and returns a bit for each.
func bytesAtLeast(x uint64, least uint8) uint64 {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	y := uint64(least) * ones
	lowBits := (x | high) - y&^high
	return (x&^y | lowBits&^(x^y)) & high * 0x02040810204081 >> 56
}

// spreadBytes moves the values at the end of slots to the places that valid
// gives them, and zeroes the others. Slots has slack.
func spreadBytes(slots []byte, width int, valid *bitmap) {
	switch width {
	case 1:
		spread(slots, valid)
	case 2:
		spread(column.Cast[uint16](slots), valid)
	case 4:
		spread(column.Cast[uint32](slots), valid)
	case 8:
		spread(column.Cast[uint64](slots), valid)
	default:
		next := slots[valid.unset*width:]
		for i := range len(slots) / width {
			if slot := slots[i*width : (i+1)*width]; valid.words.Values[i/64]>>(i%64)&1 == 0 {
				clear(slot)
			} else {
				next = next[copy(slot, next):]
			}
		}
	}
}

func spread[T uint8 | uint16 | uint32 | uint64](slots []T, valid *bitmap) {
	dense, next := slots[:len(slots)+1], valid.unset
	for i, word := range valid.words.Values {
		block := slots[64*i : min(64*i+64, len(slots))]
		if word == 1<<64-1 {
			next += copy(block, dense[next:])
			continue
		}
		for at := range block {
			block[at] = dense[next] & -T(word&1)
			next += int(word & 1)
			word >>= 1
		}
	}
}

// spreadOffsets is spread for offsets, where a null starts at the next value.
func spreadOffsets[O offset](offsets []O, valid *bitmap) {
	next := valid.unset
	for i, word := range valid.words.Values {
		block := offsets[64*i : min(64*i+64, len(offsets)-1)]
		for at := range block {
			block[at] = offsets[next]
			next += int(word & 1)
			word >>= 1
		}
	}
}
