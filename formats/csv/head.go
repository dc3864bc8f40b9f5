package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/infer"
)

const (
	// firstRead is all that is read of most files to open them.
	firstRead = 16 << 10
	// headBytes bounds the first rows of a wide file.
	headBytes = 1 << 20
)

// peek returns the whole lines at the start of a file: enough to find the
// dialect by, and at least so many bytes.
func peek(src core.Source, offset int64, atLeast int) ([]byte, error) {
	for size := max(firstRead, atLeast); ; size *= 4 {
		text := make([]byte, size+1)
		n, err := src.ReadAt(text[:size], offset)
		if n < size && !errors.Is(err, io.EOF) {
			return nil, err
		}
		text = text[:n]
		if n == size && size < headBytes && chunks.CountLines(text) < sniffRows/2 {
			continue
		}
		// A last CR may be half of a line end.
		if last := bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n"); n == size && last >= 0 {
			return text[:last+1], nil
		}
		return endLastLine(text), nil
	}
}

// declaredDelimiter reads the sep=; line by which spreadsheets are told. In
// quotes it is a column's name, unless the delimiter does part the next row.
func declaredDelimiter(text []byte) (byte, bool) {
	end := max(0, indexLineEnd(text))
	line := bytes.Trim(text[:end], `"`)
	if len(line) < len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[4:], string(line[4:5]))) > 0 {
		return 0, false
	}
	delimiter := line[4]
	_, err := parseDelimiter(string(line[4:5]))
	if err == nil && len(line) < end {
		below := try(dialect{delimiter: delimiter, quote: '"', escape: none}, text[afterLineEnd(text, end):])
		start, _ := below.shape()
		return delimiter, start >= 0
	}
	return delimiter, err == nil
}

// matchHeader returns the dialect in which text starts with just the schema's
// names, and the length of that row.
func matchHeader(given dialect, preferred byte, text []byte, schema *arrow.Schema) (dialect, int, bool) {
	delimiters := append([]byte{preferred}, knownDelimiters...)
	if given.delimiter != 0 {
		delimiters = []byte{given.delimiter}
	}
	given.escape = cmp.Or(given.escape, none)
	names := core.ColumnNames(schema)
	for _, given.delimiter = range delimiters {
		row, end, v := given.splitRow([]uint32{math.MaxUint32}, text, 0)
		if v == whole && slices.EqualFunc(given.values(text, row), names, func(cell []byte, name string) bool { return string(cell) == name }) {
			return given, afterLineEnd(text, end), true
		}
	}
	return given, 0, false
}

// longestHeader is the most bytes that a schema's names can take.
func longestHeader(schema *arrow.Schema) int {
	size := len("\r\n ")
	for i := 0; schema != nil && i < schema.NumFields(); i++ {
		size += 2*len(schema.Field(i).Name) + len(`"",`)
	}
	return size
}

// head is a file's first rows that are not blank, of any width.
type head struct {
	rows []infer.Row
	// starts has the place of each row, and ends that of the line after it.
	starts, ends []place
	// hasQuotes marks the rows that hold the quote character.
	hasQuotes []bool
	// fault is the first row that could not be split.
	fault     *fault
	multiline bool
}

// looseScanner starts on rows of any width and any bytes, and goes on past bad ones.
func (f *file) looseScanner(from place, rows, readBytes int) *scanner {
	s := newScanner(&layout{
		dialect: f.layout.dialect, columns: core.MaxColumns + 1, mostFields: core.MaxColumns + 1, keepPadding: true, unchecked: true,
		sizes: sizes{blockBytes: firstRead, readBytes: readBytes},
	}, f.src, f.env)
	s.start(from.offset, anyOffset, rows)
	s.keepGoing, s.firstLine = true, from.line
	return s
}

func (f *file) readHead(from place) (h head, err error) {
	s := f.looseScanner(from, infer.HeadRows, firstRead)
	defer s.release()
	for s.position()-from.offset < headBytes || len(h.rows) < 3 {
		s.tentative = len(h.rows) > 0
		more, err := s.next()
		if errors.Is(err, errLongRow) || err == nil && !more {
			break
		} else if err != nil {
			return h, err
		}
		h.take(s)
	}
	return h, nil
}

func (h *head) take(s *scanner) {
	if h.fault == nil && len(s.faults) > 0 {
		h.fault = new(s.faults[0])
	}
	text := slices.Clone(s.text[:s.at])
	for i, r := range s.rows.Values {
		start, end := s.extent(r)
		line, inner := s.rowLine(i), chunks.CountLines(text[start:end])
		h.rows = append(h.rows, infer.Row{Line: line, Cells: s.cellsOf(text, r)})
		h.hasQuotes = append(h.hasQuotes, bytes.IndexByte(text[start:end], s.quote) >= 0)
		h.starts = append(h.starts, place{s.offset + int64(start), line})
		h.ends = append(h.ends, place{s.offset + int64(afterLineEnd(text, end)), line + inner + 1})
		h.multiline = h.multiline || inner > 0
	}
}

// cellsOf is given the window's text, or a copy. A last field of white space is no value.
func (s *scanner) cellsOf(text []byte, r row) [][]byte {
	cells := s.values(text, s.separators.Values[r.first:][:r.fields+1])
	if last := len(cells) - 1; len(bytes.TrimSpace(cells[last])) == 0 {
		cells[last] = nil
	}
	return cells
}

// insertHeader stands in for a header that was passed before the head was read.
func (h *head) insertHeader(below place, names []string) {
	row := infer.Row{Line: below.line - 1}
	for _, name := range names {
		row.Cells = append(row.Cells, []byte(name))
	}
	h.rows, h.hasQuotes = slices.Insert(h.rows, 0, row), slices.Insert(h.hasQuotes, 0, false)
	h.starts, h.ends = slices.Insert(h.starts, 0, below), slices.Insert(h.ends, 0, below)
}

func (h *head) remove(index int) {
	h.rows, h.hasQuotes = slices.Delete(h.rows, index, index+1), slices.Delete(h.hasQuotes, index, index+1)
	h.starts, h.ends = slices.Delete(h.starts, index, index+1), slices.Delete(h.ends, index, index+1)
}

// rowBytes is the average size of the rows from the given one on.
func (h *head) rowBytes(first int) int {
	first = min(first, len(h.rows)-1)
	if first < 0 {
		return 1
	}
	return int(h.ends[len(h.ends)-1].offset-h.starts[first].offset) / (len(h.rows) - first)
}
