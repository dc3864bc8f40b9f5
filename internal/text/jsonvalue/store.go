package jsonvalue

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// form is how a node's values are stored.
type form uint8

const (
	unstored form = iota
	asInt
	asFloat
	asBool
	// asString takes what is not a string as its JSON text.
	asString
	asJSON
	// asSpelled is asJSON in which null is a value, and only an absent key is null.
	asSpelled
	// asScalar is every other type that is not nested.
	asScalar
	asStruct
	asList
	asMap
)

// untouched is the length of a store that has no memory yet.
const untouched = -1

// store builds one array. A null costs nothing until a later value, or the end
// of the batch, reveals the gap.
type store struct {
	length int
	words  column.Vec[uint64]
	// ends are Arrow's offsets.
	ends  column.Vec[int32]
	bytes column.Vec[byte]
	nulls column.Nulls

	form     form
	required bool
	// quotesKept says that scalars takes JSON text.
	quotesKept bool
	scalars    *text.Builder
	// parsed is where scalars puts a value that is kept as a word or a bool.
	parsed   [1]uint64
	children []*store
	dataType arrow.DataType
	// width is how many slots one row takes, here and in the fields below.
	width int
	// The sizes of the last batch spare the next one its growing.
	lastLength, lastBytes int
}

func (s *store) hasOffsets() bool {
	return s.form == asString || s.form == asJSON || s.form == asSpelled || s.form == asList || s.form == asMap
}

func (s *store) begin() {
	s.length = 0
	const mostBytes = 4 << 20
	rows := min(s.lastLength+s.lastLength/16, mostBytes/8)
	if s.lastBytes > 0 {
		s.bytes.Reserve(min(s.lastBytes+s.lastBytes/16, mostBytes))
	}
	switch {
	case s.hasOffsets():
		s.ends.Reserve(rows + 1)
		s.ends.Append(0)
	case s.form == asInt || s.form == asFloat:
		s.words.Reserve(rows)
	}
}

// claim makes row the last, for the caller to fill.
func (s *store) claim(row int) {
	if s.length != row {
		s.pad(row)
	}
	s.length = row + 1
}

// pad adds nulls up to so many rows.
func (s *store) pad(rows int) {
	if s.length == untouched {
		s.begin()
	}
	gap := rows - s.length
	if gap <= 0 {
		return
	}
	switch {
	case s.form == asScalar:
		for range gap {
			s.scalars.AppendNull()
		}
	case s.form == asInt || s.form == asFloat:
		clear(s.words.Extend(gap))
	case s.hasOffsets():
		last := s.lastOffset()
		added := s.ends.Extend(gap)
		for i := range added {
			added[i] = int32(last)
		}
	}
	if s.form != asScalar {
		s.nulls.SetRange(s.length, rows)
	}
	s.length = rows
}

func (s *store) addWord(row int, word uint64) {
	s.claim(row)
	if len(s.words.Values) == cap(s.words.Values) {
		s.words.Reserve(1)
	}
	s.words.Values = append(s.words.Values, word)
}

func (s *store) addOffset(offset int) {
	if len(s.ends.Values) == cap(s.ends.Values) {
		s.ends.Reserve(1)
	}
	s.ends.Values = append(s.ends.Values, int32(offset))
}

func (s *store) lastOffset() int { return int(s.ends.Values[len(s.ends.Values)-1]) }

func (s *store) addBool(row int, bit byte) {
	s.claim(row)
	if row>>3 >= len(s.bytes.Values) {
		s.coverBits(row + 512)
	}
	s.bytes.Values[row>>3] |= bit << (row & 7)
}

func (s *store) coverBits(rows int) {
	clear(s.bytes.Extend(max(0, (rows+7)>>3-len(s.bytes.Values))))
}

// addNumber reports whether s is a store of words that holds the number.
func (s *store) addNumber(row int, number text.Number, spelling []byte) (fits bool) {
	var word uint64
	switch s.form {
	case asInt:
		var value int64
		value, fits = number.Int64(spelling)
		word = uint64(value)
	case asFloat:
		var value float64
		value, fits = number.Float64(spelling)
		word = math.Float64bits(value)
	}
	if fits {
		s.addWord(row, word)
	}
	return fits
}

// addText adds the number or bool that content spells.
func (s *store) addText(row int, content []byte) error {
	if err := s.scalars.Put(column.Cast[byte](s.parsed[:]), content); err != nil {
		return err
	}
	if s.form == asBool {
		s.addBool(row, column.Cast[byte](s.parsed[:])[0])
	} else {
		s.addWord(row, s.parsed[0])
	}
	return nil
}

func (s *store) addScalar(row int, content []byte) error {
	s.claim(row)
	return s.scalars.Append(content)
}

// openList returns the row of the list's first element.
func (s *store) openList(row int) int {
	s.claim(row)
	return s.lastOffset()
}

// release empties the store, but not its children.
func (s *store) release() {
	s.length = untouched
	s.words.Release()
	s.ends.Release()
	s.bytes.Release()
	s.nulls.Release()
	if s.scalars != nil {
		s.scalars.Release()
	}
}
