package text

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// cells is the text of some rows of one column: row i is bytes[starts[i]:ends[i]].
// Every span lies within bytes, which has [column.Slack] of capacity to spare,
// so that copies may overrun.
type cells struct {
	starts, ends []uint32
	bytes        []byte
	// size is at least the sum of the lengths.
	size int
}

func (c cells) row(i int) []byte { return c.bytes[c.starts[i]:c.ends[i]] }

// packedCells are those that lie end to end from the start of bytes, between the offsets.
func packedCells(offsets []uint32, bytes []byte) cells {
	last := len(offsets) - 1
	return cells{starts: offsets[:last], ends: offsets[1:], bytes: bytes[:offsets[last]], size: int(offsets[last])}
}

var errTooLong = fmt.Errorf("a row of text over %d MB is %w", core.MaxValueBytes/1_000_000, core.ErrLimit)

// Scratch space is bounded. A block of rows that needs more is written in
// pieces; a single row may have all that a span can address.
const (
	blockLimit = 32 << 20
	rowLimit   = math.MaxInt32
)

func limitFor(rows int) int {
	if rows == 1 {
		return rowLimit
	}
	return blockLimit
}

// tailRoom is kept after the bytes, for the text of a null.
const tailRoom = len("null")

// scratch hands out memory that is all given back at once.
type scratch struct {
	allocator memory.Allocator
	chunks    []column.Vec[byte]
	// last is the newest chunk, as far as it is handed out.
	last        []byte
	used, limit int
	// held are the arrays that cells may point into.
	held []arrow.ArrayData
}

// room returns offsets for so many rows and size bytes with slack, uncleared.
func (s *scratch) room(rows, size int) (offsets []uint32, bytes []byte, err error) {
	offsetBytes := (4*rows + 63) &^ 63
	needed := offsetBytes + padded(size)
	if s.used+needed > s.limit {
		return nil, nil, errTooLong
	}
	if needed > cap(s.last)-len(s.last) {
		s.addChunk(max(needed, min(s.used, 1<<20)))
	}
	start, end := len(s.last), len(s.last)+needed
	taken := s.last[start:end:end]
	s.last, s.used = s.last[:end], s.used+needed
	return column.Cast[uint32](taken)[:rows], taken[offsetBytes:][:size], nil
}

func padded(size int) int { return (size + tailRoom + column.Slack + 63) &^ 63 }

// shrink takes back all but size of the bytes that were handed out last.
func (s *scratch) shrink(bytes []byte, size int) []byte {
	spare := cap(bytes) - padded(size)
	s.last, s.used = s.last[:len(s.last)-spare], s.used-spare
	return bytes[:size:padded(size)]
}

func (s *scratch) addChunk(size int) {
	chunk := column.NewVec[byte](s.allocator)
	chunk.Reserve(size)
	s.last = chunk.Values
	s.chunks = append(s.chunks, chunk)
}

// newCells returns cells to be filled.
func (s *scratch) newCells(rows, size int) (cells, error) {
	spans, bytes, err := s.room(2*rows, size)
	if err != nil {
		return cells{}, err
	}
	return cells{starts: spans[:rows], ends: spans[rows:], bytes: bytes, size: size}, nil
}

// take copies rows out of an array, for as long as the scratch lasts.
func (s *scratch) take(data arrow.ArrayData, indexes []int32) (arrow.ArrayData, error) {
	taken, err := arrays.TakeData(s.allocator, data, indexes)
	if err == nil {
		s.held = append(s.held, taken)
	}
	return taken, err
}

// reset takes everything back, and keeps one chunk that would have held it all.
func (s *scratch) reset(limit int) {
	column.ReleaseAll(s.held)
	clear(s.held)
	s.held = s.held[:0]
	if len(s.chunks) > 1 || cap(s.last) > 2*blockLimit {
		size := 0
		for i := range s.chunks {
			size += cap(s.chunks[i].Values)
		}
		s.release()
		s.addChunk(min(size, blockLimit))
	}
	s.last, s.used, s.limit = s.last[:0], 0, limit
}

func (s *scratch) release() {
	column.ReleaseAll(s.held)
	for i := range s.chunks {
		s.chunks[i].Release()
	}
	*s = scratch{allocator: s.allocator}
}
