package csv

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

const (
	// indexStep is how much text is indexed at a time.
	indexStep = 16 << 10
	// longRow is the size beyond which a row's end is found before the row is held.
	longRow = 4 << 20
)

// errLongRow ends a tentative scan. It may have started inside quotes, and must
// not follow that mistake through the file.
var errLongRow = errors.New("a long row")

// scanner splits a stretch of a file into rows, a block at a time.
type scanner struct {
	*layout
	window
	block
	breaks column.Vec[uint32]

	// at is where the next row starts in the window.
	at int
	// The scan takes the rows that start before limit, up to a number.
	limit     int64
	rowsLeft  int
	tentative bool
	// keepGoing makes faults part of the block, where else the first ends the scan.
	keepGoing bool
	failed    bool
}

func newScanner(l *layout, src core.Source, env core.Env) *scanner {
	return &scanner{
		layout: l,
		window: window{src: src, allocator: env.Allocator},
		block:  block{separators: column.NewVec[uint32](env.Allocator), rows: column.NewVec[row](env.Allocator)},
		breaks: column.NewVec[uint32](env.Allocator),
	}
}

func (s *scanner) release() {
	s.memory.Release()
	s.breaks.Release()
	s.separators.Release()
	s.rows.Release()
}

// start begins a scan, whose lines count from 1.
func (s *scanner) start(offset, limit int64, rows int) {
	s.moveTo(offset)
	s.at, s.limit, s.rowsLeft, s.failed = 0, limit, rows, false
	s.firstLine, s.lines = 1, 0
	s.rows.Reset()
}

func (s *scanner) position() int64 { return s.offset + int64(s.at) }
func (s *scanner) exhausted() bool { return s.atEnd && s.at == len(s.text) }

func (s *scanner) done() bool {
	return s.position() >= s.limit || len(s.rows.Values) >= s.rowsLeft || s.exhausted() || s.failed
}

// next fills the block, perhaps with no rows, and returns false after the last.
func (s *scanner) next() (bool, error) {
	s.rowsLeft -= len(s.rows.Values)
	s.clear(s.at)
	if s.done() {
		return false, nil
	}
	if left := len(s.text) - s.at; left < s.blockBytes/2 && !s.atEnd && s.offset+int64(len(s.text)) < s.limit {
		if err := s.refill(s.windowBytes()); err != nil {
			return false, err
		}
	}
	for !s.done() && s.at-s.from < s.blockBytes {
		if s.indexRows(); s.done() || s.at-s.from >= s.blockBytes {
			break
		}
		field, cut := s.splitCarefully()
		if cut == whole {
			continue
		}
		if s.at > s.from {
			break
		}
		if err := s.readOn(field, cut); err != nil {
			return false, err
		}
	}
	return true, s.finishBlock()
}

// windowBytes is enough for the rows that are left, and a little more for the last.
func (s *scanner) windowBytes() int {
	return int(min(int64(max(s.readBytes, s.blockBytes)), min(s.limit-s.position(), 1<<30)+int64(s.blockBytes/16)))
}

// refill is called while the block is empty.
func (s *scanner) refill(size int) error {
	err := s.slide(s.at, size)
	s.at = 0
	s.clear(0)
	return err
}

// indexRows takes rows for as long as the index can tell them apart.
func (s *scanner) indexRows() {
	state := indexState{delimiter: uint64(s.delimiter), quote: uint64(s.quote), escape: uint64(s.escape), mayOpen: 1}
	if s.quote == none {
		state.quote = state.escape
	}
	first := uint32(len(s.separators.Values))
	s.separators.Append(uint32(s.at - 1))
	end := int(min(int64(len(s.text)), s.limit-s.offset+int64(s.blockBytes)))
	for from := s.at; from < end && state.irregular == 0; from += indexStep {
		to := min(from+indexStep, end)
		s.separators.Reserve(to - from + indexSlack)
		s.breaks.Reserve(to - from + indexSlack)
		separators, breaks := s.separators.Values[:cap(s.separators.Values)], s.breaks.Values[:cap(s.breaks.Values)]
		state.separators, state.breaks = uint64(len(s.separators.Values)), 0
		index(&state, s.text, from, to, separators, breaks)
		s.separators.Values = separators[:state.separators]
		s.hasDoubled = s.hasDoubled || state.doubled != 0
		first = s.takeRows(first, breaks[:state.breaks])
		if s.done() || s.at-s.from >= s.blockBytes || len(s.separators.Values)-int(first) > core.MaxColumns+2 {
			break
		}
	}
	s.separators.Values = s.separators.Values[:first+1]
	s.hasBreaks = s.hasBreaks || state.quotedBreaks != 0
	s.nonASCII = s.nonASCII || state.nonASCII != 0
}

// takeRows takes the rows that end at the breaks. It is given, and returns, the
// index of the separator before the next row.
func (s *scanner) takeRows(first uint32, breaks []uint32) uint32 {
	s.rows.Reserve(len(breaks))
	limit := int(min(s.limit-s.offset, int64(len(s.text))))
	for _, last := range breaks {
		end := int(s.separators.Values[last])
		// The LF of a CRLF has been passed already.
		if end >= s.at {
			if s.at >= limit || len(s.rows.Values) >= s.rowsLeft || s.failed {
				break
			}
			if r := (row{first, last - first}); r.fields == s.commonFields {
				s.rows.Values = append(s.rows.Values, r)
			} else {
				s.admit(r)
			}
			s.at = afterLineEnd(s.text, end)
			s.lines++
		}
		first = last
	}
	return first
}

// splitCarefully takes one row, unless it is cut off by the window's end, in the
// field whose place is returned.
func (s *scanner) splitCarefully() (field int, cut verdict) {
	first := uint32(len(s.separators.Values))
	var place int
	s.careful, place, cut = s.splitRow(append(s.careful[:0], uint32(s.at-1)), s.text, s.at)
	switch {
	case (cut == cutShort || cut == cutInQuotes) && !s.atEnd:
		return place, cut
	case cut > verbatim && indexLineEnd(s.text[place:]) < 0:
		return place, cutShort
	case cut > verbatim:
		s.refuseLine(place, cut)
		return 0, whole
	case cut == verbatim && s.verbatimLine == 0:
		s.verbatimLine = s.lineAt(s.at)
	}
	s.hasCareful, s.hasBreaks, s.nonASCII = true, true, true
	s.separators.Append(s.careful...)
	s.rows.Reserve(1)
	s.admit(row{first, uint32(len(s.careful) - 1)})
	s.at = afterLineEnd(s.text, place)
	return 0, whole
}

// refuseLine sets a row aside as far as the end of the line on which its quotes
// went wrong, or of the window if that line is a long one.
func (s *scanner) refuseLine(field int, why verdict) {
	end := len(s.text)
	if at := indexLineEnd(s.text[field:]); at >= 0 {
		end = field + at
	}
	s.refuse(s.at, end, s.lineAt(field), quoteFault(why))
	if s.hasBreaks, s.at = true, end; end < len(s.text) {
		s.at = afterLineEnd(s.text, end)
	}
}

// readOn makes the window hold more of a row that it cuts off.
func (s *scanner) readOn(field int, cut verdict) error {
	held := len(s.text) - s.at
	if held < max(longRow, s.blockBytes) {
		return s.refill(max(s.windowBytes(), 2*held))
	}
	if s.tentative {
		return errLongRow
	}
	limit := s.position() + core.MaxValueBytes
	end, why, err := s.findEnd(field, cut, limit)
	switch {
	case err != nil:
		return err
	case end >= limit || held > core.MaxValueBytes:
		what := "a row"
		if cut == cutInQuotes {
			what = "a quoted field, perhaps never closed,"
		}
		err := fmt.Errorf("%s is %w of %s for a row", what, core.ErrLimit, humanize.Bytes(core.MaxValueBytes))
		return &core.DataError{Line: s.lineAt(field), Err: err}
	case why != whole:
		s.refuseLine(field, why)
		return nil
	}
	return s.refill(min(max(int(end-s.position())+s.blockBytes, held+held/2), core.MaxValueBytes+3))
}

// findEnd looks beyond the window, in flat memory, for the end of the field's
// quotes or else of its line.
func (s *scanner) findEnd(field int, cut verdict, limit int64) (end int64, why verdict, err error) {
	if cut == cutShort {
		end, _, err = search(s.src, s.offset+int64(len(s.text)), limit, findLineEnd)
		return end, whole, err
	}
	why = cutInQuotes
	open := s.openingQuote(s.text, field)
	end, _, err = search(s.src, s.offset+int64(open)+1, limit, func(piece []byte) (int, bool) {
		at, found := s.closingQuote(piece, 0)
		if found {
			why = whole
			if next := piece[at+1]; !s.isSeparator(next) && next != ' ' && indexLineEnd(s.text[open:]) >= 0 {
				why = brokenQuote
			}
		}
		return at, found
	})
	return end, why, err
}
