package csv

import (
	"bytes"
	"slices"

	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// passComments moves the start past the lines that begin with #. The last stays if it
// may be the header, and all do if they may be rows, unless a plain header follows.
func (o *opening) passComments(start []byte) error {
	if o.areMarkedRows(start) {
		return nil
	}
	lines, starts, err := o.readComments()
	if len(lines) == 0 {
		return err
	}
	below, err := peek(o.src, starts[len(lines)].offset, 0)
	if err != nil {
		return err
	}
	table := try(sniff(o.dialect, o.format.delimiter(), below, &o.rules), below)
	rows := table.cells()
	if len(rows) == 0 {
		return nil
	}
	count := len(lines)
	if last := o.commentOf(lines[count-1], table.dialect); o.isHeader(last, rows) {
		count--
		starts[count].offset += int64(last.markLength)
		isOther := func(line []byte) bool { return o.commentOf(line, table.dialect).fields != last.fields }
		if count == 0 || !slices.ContainsFunc(lines[:count], isOther) && o.file.longDelimiter != runsOfSpaces {
			o.start.offset += int64(last.markLength)
			o.noteKeptComment(last, starts[count+1], rows)
			return nil
		}
	}
	o.remark(starts[0].line, "skipped %s that began with #; --skip says where the table starts", text.Plural(count, "line"))
	o.start = starts[count]
	return nil
}

// areMarkedRows reports whether the first lines are a table whose values begin with #,
// as the numbers of orders do.
func (o *opening) areMarkedRows(start []byte) bool {
	rows := new(try(sniff(o.dialect, o.format.delimiter(), start, &o.rules), start)).cells()
	count := slices.IndexFunc(rows, func(row infer.Row) bool { return !bytes.HasPrefix(row.Cells[0], []byte("#")) })
	if count < 0 {
		count = len(rows)
	}
	if count < 2 || o.startsWithHeader(rows[count:]) {
		return false
	}
	isValue := func(row infer.Row) bool {
		cell := row.Cells[0]
		return len(cell) > 1 && cell[1] != ' ' && cell[1] != '#' && !isLabel(cell)
	}
	width, even := commonest(widthsOf(rows[:count]))
	return width > 1 && width == len(rows[0].Cells) && 2*even > count && isValue(rows[1]) && isValue(rows[count-1])
}

func (o *opening) startsWithHeader(rows []infer.Row) bool {
	return len(rows) > 0 && o.settings.header != infer.NoHeader && o.rules.ProvesHeader(rows[0], rows[1:])
}

// comment is a line that begins with #, as the table below it would be split.
type comment struct {
	fields int
	// isLoose says that a space or another # follows the first, and isProse that one follows a delimiter.
	isLoose, isProse bool
	// namesNumbers says that its first field is the # alone.
	namesNumbers bool
	// markLength is not zero where a # or a label such as #Fields: comes before names that spaces part.
	markLength int
}

func (o *opening) commentOf(line []byte, d dialect) comment {
	mark, _, _ := bytes.Cut(line, []byte{standIn})
	if o.file.longDelimiter == runsOfSpaces && len(mark) < len(line) && (len(mark) == 1 || isLabel(mark)) {
		return comment{fields: bytes.Count(line, []byte{standIn}), isLoose: true, markLength: len(mark) + 1}
	}
	_, widths := new(try(d, line)).shape()
	return comment{
		fields:       slices.Max(append(widths, 0)),
		isLoose:      line[1] == ' ' || line[1] == '#',
		isProse:      !d.spaced && bytes.Contains(line, []byte{d.delimiter, ' '}),
		namesNumbers: line[1] == d.delimiter,
	}
}

func isLabel(field []byte) bool { return bytes.HasSuffix(field, []byte(":")) }

func (o *opening) isHeader(c comment, below []infer.Row) bool {
	width, _ := commonest(widthsOf(below))
	if o.startsWithHeader(below) {
		return c.namesNumbers && c.fields == width
	}
	isAboveData := !o.rules.AreWords(infer.Row{Cells: below[0].Cells[:below[0].Filled()]})
	holdsThem := c.fields >= below[0].Filled() && isAboveData && c.markLength == 0
	return c.fields == width || c.fields > 1 && !c.isProse && (!c.isLoose || holdsThem)
}

func (o *opening) noteKeptComment(c comment, next place, below []infer.Row) {
	mayBeNames := len(below) > 1 && o.rules.AreWords(below[0]) && !o.rules.ShapeOf(below[1:]).HasKey(below[0])
	if (c.isLoose || c.isProse) && mayBeNames && o.settings.header == infer.GuessHeader {
		o.remark(o.start.line, "read as the header, though it may be a comment; --skip %d starts below it", next.line-1)
	}
}

// readComments returns the lines that begin with #, with the place of each and of the
// row that follows them. It returns none if they go on for longer than comments would.
func (o *opening) readComments() (lines [][]byte, starts []place, _ error) {
	const longest = 16 * headBytes
	for at := o.start; at.offset-o.start.offset < longest; {
		piece, err := peek(o.src, at.offset, 0)
		if len(piece) == 0 {
			return nil, nil, err
		}
		for len(piece) > 0 {
			end := indexLineEnd(piece)
			length := afterLineEnd(piece, end)
			if piece[0] == '#' {
				lines, starts = append(lines, piece[:length]), append(starts, at)
			} else if len(bytes.TrimSpace(piece[:end])) > 0 {
				return lines, append(starts, at), nil
			}
			piece, at = piece[length:], place{at.offset + int64(length), at.line + 1}
		}
	}
	return nil, nil, nil
}
