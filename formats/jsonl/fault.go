package jsonl

import (
	"errors"
	"fmt"
	"io"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// fault is an error whose place is still an offset. Lines are counted only when
// one is reported, which spares sound files the counting.
type fault struct {
	at, row   int64
	column    string
	malformed bool
	err       error
}

func (f *fault) Error() string { return f.err.Error() }
func (f *fault) Unwrap() error { return f.err }

// locate makes err name its file and, if it is a fault, its line.
func (f *file) locate(err error) error {
	bad, ok := errors.AsType[*fault](err)
	if !ok {
		return core.InFile(f.text.Name(), err)
	}
	lines := lineCounter{src: f.text}
	rowLine, rowErr := lines.lineAt(bad.row)
	line, lineErr := lines.lineAt(bad.at)
	if err := errors.Join(rowErr, lineErr); err != nil {
		return core.InFile(f.text.Name(), err)
	}
	located := &core.DataError{Path: f.text.Name(), Line: line, Column: bad.column, Err: bad.err}
	switch {
	case errors.Is(bad, jsonvalue.ErrCutOff):
		located.Line = rowLine
	case errors.Is(bad, errRowTooLong) && bad.row == f.firstRow && f.isBareObjects():
		located.Err = f.adviseRecords(bad.err)
	case bad.malformed && line != rowLine:
		// A line that was cut short shows only in the lines after it.
		located.Err = fmt.Errorf("%w, in the row that begins on line %d", bad.err, rowLine)
	}
	return located
}

// lineCounter turns ascending offsets into line numbers.
type lineCounter struct {
	src     io.ReaderAt
	offset  int64
	breaks  int64
	afterCR bool
	buffer  []byte
}

func (c *lineCounter) lineAt(offset int64) (int64, error) {
	for c.offset < offset {
		size := int(min(offset-c.offset, 256<<10))
		if len(c.buffer) < size {
			c.buffer = make([]byte, size)
		}
		piece := c.buffer[:size]
		if err := core.ReadFull(c.src, piece, c.offset); err != nil {
			return 0, err
		}
		breaks := chunks.CountLines(piece)
		if c.afterCR && piece[0] == '\n' {
			breaks--
		}
		c.offset, c.breaks, c.afterCR = c.offset+int64(size), c.breaks+breaks, piece[size-1] == '\r'
	}
	return c.breaks + 1, nil
}
