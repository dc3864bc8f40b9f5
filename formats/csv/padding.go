package csv

import (
	"slices"
	"sync"
)

// bareStretch remembers the last long run of separators and spaces that was
// searched, so that the chunks inside it do not each search it again.
type bareStretch struct {
	sync.Mutex
	from, to   int64
	reachesEnd bool
}

// dropPadding takes the rows of bare delimiters off the end of the block, if no
// value follows them in the file.
func (s *scanner) dropPadding() error {
	rows := s.rows.Values
	kept := len(rows)
	// Bad rows between them count as values.
	for end := len(s.text); kept > 0 && !s.keepPadding; kept-- {
		start, _ := s.extent(rows[kept-1])
		if !s.isBare(s.text[start:end]) {
			break
		}
		end = start
	}
	if kept == len(rows) {
		return nil
	}
	if last, err := s.onlyPaddingFrom(s.offset + int64(len(s.text))); err != nil || !last {
		return err
	}
	s.paddingLine, s.paddingRows = s.rowLine(kept), int64(len(rows)-kept)
	s.rows.Values, s.rowLines = rows[:kept], s.rowLines[:0]
	return nil
}

func (s *scanner) onlyPaddingFrom(offset int64) (bool, error) {
	known := s.bare
	known.Lock()
	defer known.Unlock()
	limit := int64(anyOffset)
	if offset < known.to {
		limit = known.from
	}
	end, found, err := search(s.src, offset, limit, func(piece []byte) (int, bool) {
		if at := slices.IndexFunc(piece, func(c byte) bool { return !s.isBare([]byte{c}) }); at >= 0 {
			return at, true
		}
		return len(piece), false
	})
	if err != nil {
		return false, err
	}
	if !found && end >= limit {
		known.from = min(known.from, offset)
	} else {
		known.from, known.to, known.reachesEnd = offset, end, !found
	}
	return known.reachesEnd, nil
}
