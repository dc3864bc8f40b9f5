package xlsx

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/plugins/internal/untyped"
)

// pass reads a sheet's table once, as chunks of cells.
type pass struct {
	file   *file
	part   io.Closer
	rows   *rowReader
	header infer.Header
	// margin counts the empty columns to the left of the table.
	margin int
	// picks are the wanted columns, or nil for all.
	picks []int
	// wanted is how many more rows to yield, if it is not negative.
	wanted int64

	// ahead has rows that were read and not yet taken.
	ahead []*row
	spare [1]*row
	ended bool
	// next is the number of the next row, which the sheet leaves out if it is empty.
	next     int64
	firstGap int64
}

// findHeader reads the first rows, and leaves those that are data ahead.
func (p *pass) findHeader() error {
	skip := int64(p.file.options.Int("skip"))
	for size := 0; len(p.ahead) < infer.HeadRows && size < 16<<20 && !p.ended; {
		next := &row{}
		if err := p.read(next); err != nil {
			return err
		}
		if !p.ended && next.number > skip {
			p.ahead, size = append(p.ahead, next), size+len(next.text)
		}
	}
	if len(p.ahead) == 0 {
		return nil
	}
	for _, r := range p.ahead {
		p.margin = min(p.margin, r.cells[0].column)
	}
	head := p.headRows()
	p.header = infer.FindHeader(head, p.file.headerMode(), p.file.options.Has("skip"), &p.file.Rules)
	if p.next = p.ahead[p.header.Titles].number; p.header.Data > p.header.Titles {
		p.next++
	}
	p.ahead = p.ahead[p.header.Data:]
	return nil
}

func (p *pass) headRows() []infer.Row {
	width := 0
	for _, r := range p.ahead {
		width = max(width, r.cells[len(r.cells)-1].column+1-p.margin)
	}
	head := make([]infer.Row, len(p.ahead))
	for i, r := range p.ahead {
		head[i] = infer.Row{Line: r.number, Cells: make([][]byte, width)}
		for _, c := range r.cells {
			value := r.text[c.Start:c.End]
			if p.isWord(c, value) {
				// A line break makes a word of "2024", and is trimmed off a name.
				value = append([]byte("\n"), value...)
			}
			head[i].Cells[c.column-p.margin] = value
		}
	}
	return head
}

// isWord reports whether a cell is text, and not such as may stand for null.
func (p *pass) isWord(c cell, value []byte) bool {
	value = bytes.Trim(value, " \t")
	if !c.isText || len(value) == 0 {
		return false
	}
	if nulls := p.file.Rules.Nulls; nulls != nil {
		return !slices.Contains(nulls, string(value))
	}
	return !text.IsNullWord(value)
}

func (p *pass) read(into *row) error {
	err := p.rows.read(into)
	if p.ended = err == io.EOF; p.ended { //nolint:errorlint // a wrapped EOF is a file cut short
		return nil
	}
	return core.InFile(p.file.Name, err)
}

// peek returns the next row that holds something, or nil at the end.
func (p *pass) peek() (*row, error) {
	if len(p.ahead) == 0 && !p.ended {
		if err := p.read(p.spare[0]); err != nil || p.ended {
			return nil, err
		}
		p.ahead = p.spare[:]
	}
	if len(p.ahead) == 0 {
		return nil, nil
	}
	return p.ahead[0], nil
}

// Header adds notes on all that the pass has met so far.
func (p *pass) Header() infer.Header {
	header := p.header
	note := func(line int64, message string) {
		if line > 0 {
			header.Notes = append(slices.Clip(header.Notes), core.Note{Line: line, Message: message})
		}
	}
	note(p.firstGap, "empty rows inside the table are read as rows of nulls; --where can leave them out")
	note(p.rows.uncomputed, "a formula has no saved value, and is read as null; saving the workbook in a spreadsheet program computes it")
	note(p.rows.doubtful, "a formula's saved value is 0, which is likely a placeholder, since the workbook asks to be recalculated; "+
		"saving it in a spreadsheet program computes it")
	note(p.rows.undated, "a cell formatted as a date or time is outside Excel's calendar, and is read as its number of days")
	return header
}

func (p *pass) Next(ctx context.Context) (untyped.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return untyped.Chunk{}, err
	}
	g := &grid{firstRow: p.next, columns: make([]gridColumn, len(p.header.Names)), text: column.NewVec[byte](p.file.Env.Allocator)}
	for p.wanted != 0 && g.size() < core.BatchBytes(len(g.columns)) {
		next, err := p.peek()
		if err == nil && next != nil {
			err = p.take(g, next)
		}
		if err != nil {
			g.text.Release()
			return untyped.Chunk{}, err
		}
		if next == nil {
			break
		}
	}
	if g.rows == 0 {
		return untyped.Chunk{}, io.EOF
	}
	return g.chunk(p.picks), nil
}

// take adds one row to the grid: next, or an empty one above it.
func (p *pass) take(g *grid, next *row) error {
	switch {
	case next.number > p.next:
		p.firstGap = cmp.Or(p.firstGap, p.next)
	case next.cells[0].column < p.margin:
		p.file.margin = 0
		return untyped.ErrReshaped
	default:
		base := uint32(len(g.text.Values))
		g.text.Append(next.text...)
		for _, c := range next.cells {
			into := g.add(c.column-p.margin, infer.Span{Start: base + c.Start, End: base + c.End})
			if c.isText && !c.isBlank && c.Start == c.End {
				into.emptyStrings = append(into.emptyStrings, g.rows)
			}
			if into.firstWord == 0 && p.isWord(c, next.text[c.Start:c.End]) {
				into.firstWord = g.rows + 1
			}
		}
		p.ahead = p.ahead[1:]
	}
	g.rows, p.next, p.wanted = g.rows+1, p.next+1, p.wanted-1
	return nil
}

func (p *pass) Close() error { return p.part.Close() }
