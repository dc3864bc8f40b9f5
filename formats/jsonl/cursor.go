package jsonl

import (
	"errors"
	"fmt"

	"github.com/rugo/rugo/internal/text/jsonvalue"
)

var (
	errArrayOpen   = fmt.Errorf("%w: the array of rows is never closed", jsonvalue.ErrCutOff)
	errTextFollows = errors.New("invalid JSON: text follows the array of rows")
)

// cursor passes what stands between rows.
type cursor struct {
	*layout
	window *window
	// stream reads what stands between arrays, which no window need hold, as far as limit.
	stream *jsonvalue.Stream
	limit  int64
}

func (f *file) newCursor(w *window) cursor {
	return cursor{layout: &f.layout, window: w, limit: noRow}
}

func (c *cursor) streamAt(offset int64) *jsonvalue.Stream {
	if c.stream == nil {
		c.stream = jsonvalue.NewStream(c.window.src)
	}
	c.stream.Limit = c.limit
	c.stream.MoveTo(offset)
	return c.stream
}

// rowAfter finds the row that follows one which ended at an offset.
func (c *cursor) rowAfter(end int64) (int64, error) {
	if text := c.window.from(end); !c.inArray {
		if p := skipSpace(text, 0); p < len(text) {
			return end + int64(p), nil
		}
	}
	bad := func(at int64, err error) (int64, error) { return 0, &fault{at: at, row: at, malformed: true, err: err} }
	at, token, err := c.window.token(end)
	switch {
	case err != nil:
		return 0, err
	case !c.inArray && token == endOfText:
		return noRow, nil
	case !c.inArray:
		return at, nil
	case token == ']':
		return c.firstItem(at+1, true)
	case token == ',':
		if at, token, err = c.window.token(at + 1); err != nil {
			return 0, err
		}
	case token != endOfText:
		return bad(at, errors.New("invalid JSON: expected ',' or ']' after a row"))
	}
	if token == endOfText {
		return bad(end, errArrayOpen)
	}
	return at, nil
}

// firstItem finds the first row of the next array that has one, from the start of
// the file or from the end of an array.
func (c *cursor) firstItem(offset int64, afterArray bool) (int64, error) {
	s := c.streamAt(offset)
	for ; c.toArray(s, afterArray); afterArray = true {
		hasRow := s.Enter(']')
		if hasRow && c.header != nil && c.header.passRepeat(s) {
			hasRow = s.Proceed(']')
		}
		if !hasRow {
			continue
		}
		if s.Peek() != jsonvalue.End {
			return s.Offset(), nil
		}
		s.Fail(errArrayOpen)
	}
	return noRow, faultOf(s)
}

// toArray reads on to the opening bracket of an array of rows, if there is one more.
func (c *cursor) toArray(s *jsonvalue.Stream, afterArray bool) bool {
	if c.records != nil {
		return c.records.toArray(s, afterArray)
	}
	token := s.Peek()
	if token != '[' && token != jsonvalue.End {
		s.Fail(errTextFollows)
	}
	return token == '['
}

// faultOf returns a stream's error, as a fault if it has a place.
func faultOf(s *jsonvalue.Stream) error {
	if bad, ok := errors.AsType[*jsonvalue.StreamFault](s.Err()); ok {
		return &fault{at: bad.Offset, row: bad.Offset, malformed: true, err: bad.Err}
	}
	return s.Err()
}
