package encode

import (
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rugo/rugo/core/column"
)

var errNull = errors.New("a null in a field that is declared not null")

// cells are rows of an array, of which those that are live hold a value to write.
// The others are null, or lie under a null.
type cells struct {
	data     arrow.ArrayData
	from, to int
	// live starts at from.
	live column.Validity
}

func (c cells) len() int { return c.to - c.from }

// A shredder walks from a column down to one leaf, and works out the levels on the
// way. A slot is one pair of levels. It keeps the highest definition level until
// a null or an empty list ends it, so the slots that have that level are the live
// cells, in order, and an array without nulls costs nothing to pass.
type shredder struct {
	cells
	leaf    *Leaf
	scratch *Scratch

	slots int
	// def is nil while every cell is live and has one slot, and for a flat leaf,
	// whose levels are its validity. rep is nil above the first list.
	def, rep []uint32
	// The levels reached so far.
	defined, depth uint32
}

func (l *Leaf) isFlat() bool { return l.maxDef == 1 && l.maxRep == 0 }

func shred(scratch *Scratch, leaf *Leaf, data arrow.ArrayData, from, to int) (shredder, error) {
	s := shredder{cells: cells{data: data, from: from, to: to}, leaf: leaf, scratch: scratch, slots: to - from}
	for i, hop := range leaf.route {
		if err := s.passNulls(hop.nullable); err != nil {
			return s, err
		}
		switch {
		case hop.list:
			if err := s.enterList(); err != nil {
				return s, err
			}
		case i < len(leaf.route)-1:
			offset := s.data.Offset()
			s.data, s.from, s.to = s.data.Children()[hop.child], s.from+offset, s.to+offset
		}
	}
	return s, nil
}

func (s *shredder) passNulls(nullable bool) error {
	valid := s.validity()
	if valid.Bits != nil && s.hasLiveNull(valid) {
		if !nullable {
			return errNull
		}
		if !s.leaf.isFlat() {
			s.endNullSlots(valid)
		}
		s.narrow(valid)
	}
	if nullable {
		s.defined++
	}
	return nil
}

func (s *shredder) validity() column.Validity {
	if s.data.DataType().ID() == arrow.NULL {
		none := s.scratch.dense.Reuse(s.len()/8 + 1)
		clear(none)
		return column.Validity{Bits: none}
	}
	valid := column.ValidityOf(s.data)
	valid.Offset += s.from
	return valid
}

// liveWord is which of up to 64 cells from row on are live.
func (c cells) liveWord(row, count int) uint64 {
	if c.live.Bits == nil {
		return 1<<count - 1
	}
	return c.live.Word(row, count)
}

func (s *shredder) hasLiveNull(valid column.Validity) bool {
	for row := 0; row < s.len(); row += 64 {
		if count := min(64, s.len()-row); s.liveWord(row, count)&^valid.Word(row, count) != 0 {
			return true
		}
	}
	return false
}

func (s *shredder) endNullSlots(valid column.Validity) {
	if s.def == nil {
		s.def = repeat(&s.scratch.def[s.depth%2], s.slots, s.leaf.maxDef)
		for row := 0; row < s.slots; row += 64 {
			count := min(64, s.slots-row)
			for nulls := ^valid.Word(row, count) & (1<<count - 1); nulls != 0; nulls &= nulls - 1 {
				s.def[row+bits.TrailingZeros64(nulls)] = s.defined
			}
		}
		return
	}
	row := 0
	for slot, level := range s.def {
		if level != s.leaf.maxDef {
			continue
		}
		for s.live.IsNull(row) {
			row++
		}
		if valid.IsNull(row) {
			s.def[slot] = s.defined
		}
		row++
	}
}

// narrow leaves live only the cells that are valid.
func (s *shredder) narrow(valid column.Validity) {
	if s.live.Bits == nil && s.data.DataType().ID() != arrow.NULL {
		s.live = valid
		return
	}
	words := s.scratch.live[s.depth%2].Reuse((s.len() + 63) / 64)
	for i := range words {
		count := min(64, s.len()-64*i)
		words[i] = s.liveWord(64*i, count) & valid.Word(64*i, count)
	}
	s.live = column.Validity{Bits: column.Cast[byte](words)}
}

// enterList gives each live list a slot for each of its items.
func (s *shredder) enterList() error {
	offsets, base, err := offsetsOf(s.scratch, s.cells)
	if err != nil {
		return err
	}
	items := cells{data: s.data.Children()[0], from: base + int(offsets[0]), to: base + int(offsets[s.len()])}
	s.depth++
	def := repeat(&s.scratch.def[s.depth%2], s.slots+items.len(), s.leaf.maxDef)
	rep := repeat(&s.scratch.rep[s.depth%2], len(def), s.depth)
	slots, liveItems := s.spreadSlots(def, rep, offsets)
	s.def, s.rep, s.slots = def[:slots], rep[:slots], slots
	if liveItems < items.len() {
		items.live = s.itemsOfLiveLists(offsets)
	} else if slots == liveItems {
		s.def = nil
	}
	s.cells = items
	s.defined++
	return nil
}

func (s *shredder) spreadSlots(def, rep []uint32, offsets []int32) (slots, liveItems int) {
	row := 0
	for slot := range s.slots {
		rep[slots] = 0
		if s.rep != nil {
			rep[slots] = s.rep[slot]
		}
		if s.def != nil {
			if s.def[slot] != s.leaf.maxDef {
				def[slots] = s.def[slot]
				slots++
				continue
			}
			for s.live.IsNull(row) {
				row++
			}
		}
		length := int(offsets[row+1] - offsets[row])
		if length == 0 {
			def[slots] = s.defined
		}
		row, slots, liveItems = row+1, slots+max(1, length), liveItems+length
	}
	return slots, liveItems
}

// itemsOfLiveLists is needed because Arrow lets a null list span items.
func (s *shredder) itemsOfLiveLists(offsets []int32) column.Validity {
	live := column.Cast[byte](s.scratch.live[s.depth%2].Reuse(int(offsets[s.len()]-offsets[0])/64 + 1))
	clear(live)
	for row := range s.len() {
		if !s.live.IsNull(row) {
			bitutil.SetBitsTo(live, int64(offsets[row]-offsets[0]), int64(offsets[row+1]-offsets[row]), true)
		}
	}
	return column.Validity{Bits: live}
}
