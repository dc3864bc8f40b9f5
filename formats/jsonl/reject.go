package jsonl

import (
	"bytes"
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// reject is a bad row, which runs from its fault's row to end.
type reject struct {
	*fault
	end int64
}

// sift lists the chunk's bad rows. It uses a decoder of its own, because a bad
// row must leave no trace in the batch or in the evidence.
func (c *chunk) sift() error {
	checker, err := jsonvalue.NewDecoder(c.file.env.Allocator, c.checks)
	if err != nil {
		return err
	}
	defer checker.Release()
	c.rejects, c.rows = nil, 0
	walk := c.newWalk(checker)
	for row := c.first; row < c.To; {
		end, err := walk.row(row)
		bad, isFault := errors.AsType[*fault](err)
		if isFault {
			end, err = c.setAside(bad)
		}
		if err != nil {
			return err
		}
		if isFault || checker.Cells() > c.maxCells {
			checker.Release()
		}
		if !isFault {
			if c.rows++; c.rows == c.MostRows {
				break
			}
		}
		if row, err = c.cursor.rowAfter(end); err != nil {
			return err
		}
	}
	return nil
}

// setAside returns the end of a bad row, or its fault if reading cannot go on.
func (c *chunk) setAside(bad *fault) (end int64, err error) {
	if errors.Is(bad, core.ErrLimit) {
		return 0, bad
	}
	whole := false
	if !bad.malformed {
		if end, whole, err = c.window.measure(bad.row); err != nil {
			return 0, err
		}
	}
	switch {
	case !whole && c.file.inArray:
		return 0, bad
	case !whole:
		if !bad.malformed { // What did not fit may be the next row, taken for a value.
			bad.column, bad.err = "", jsonvalue.ErrCutOff
		}
		end, err = c.window.linesEnd(bad.row)
	}
	if end-bad.row > core.MaxValueBytes {
		return 0, bad
	}
	c.rejects = append(c.rejects, reject{fault: bad, end: end})
	return end, err
}

// linesEnd finds the end of a malformed row by its looks. The row has the rest of
// its line, and the lines after it that are indented further or close a bracket.
func (w *window) linesEnd(row int64) (int64, error) {
	before := w.text.Values[:row-w.start]
	indent := int64(len(before) - len(bytes.TrimRight(before, " \t")))
	for offset := row; ; {
		end, _, err := w.search(offset, func(piece []byte) (int, bool) {
			n := bytes.IndexAny(piece, "\r\n")
			return n, n >= 0
		})
		if err != nil {
			return 0, err
		}
		var (
			depth int64
			first byte
		)
		offset, _, err = w.search(end, func(piece []byte) (int, bool) {
			for i, c := range piece {
				if depth++; c == '\r' || c == '\n' {
					depth = 0
				} else if !jsonvalue.IsSpace(c) {
					first = c
					return i, true
				}
			}
			return 0, false
		})
		if err != nil || first == 0 || depth-1 <= indent && first != '}' && first != ']' {
			return end, err
		}
	}
}

// report hands a chunk's bad rows to the caller.
func (f *file) report(rejects []reject, lines *lineCounter) error {
	var text []byte
	for _, bad := range rejects {
		line, err := lines.lineAt(bad.row)
		if err != nil {
			return err
		}
		text = append(text[:0], make([]byte, bad.end-bad.row)...)
		if err := core.ReadFull(f.text, text, bad.row); err != nil {
			return err
		}
		reason := &core.DataError{Column: bad.column, Err: bad.err}
		f.reject(core.RejectedRow{Path: f.text.Name(), Line: line, Reason: reason.Error(), Text: text, Position: bad.end})
	}
	return nil
}
