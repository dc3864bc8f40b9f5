package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk/cells"
)

// pass reads the sheets' tables once, one after another, as chunks of cells.
type pass struct {
	file *file
	// table is being read, and the sheets in left are still to come.
	table *table
	left  []sheet
	// header is that of the first table that has one, which is on the sheet headed.
	header cells.Header
	headed string
	notes  []core.Note

	// wanted is how many more rows to yield, if it is not negative.
	wanted int64
}

// nextSheet starts on the next sheet that is not empty, or on the last.
func (p *pass) nextSheet() (err error) {
	for len(p.left) > 0 {
		if p.table != nil {
			p.notes = p.allNotes()
			p.table.close()
		}
		next := p.left[0]
		p.left = p.left[1:]
		if p.table, err = p.file.openTable(next); err != nil {
			return p.located(next, err)
		}
		if len(p.table.header.Names) > 0 {
			return p.located(next, p.matchHeader())
		}
	}
	return nil
}

func (p *pass) matchHeader() error {
	own := p.table.header
	if p.headed == "" {
		p.header, p.headed = own, p.table.sheet.name
		return nil
	}
	named := func(h cells.Header) []string {
		if h.Data == h.Titles {
			return nil
		}
		return h.Names[:len(h.Names)-h.Unnamed]
	}
	if !slices.Equal(named(own), named(p.header)) {
		return core.Advise("its header %q is not that of the sheet %q, %q; convert them apart, and merge the results with %s",
			named(own), p.headed, named(p.header), core.Flag("union"))
	}
	return nil
}

// located names the file, and the sheet if there are several.
func (p *pass) located(s sheet, err error) error {
	if err == nil || errors.Is(err, cells.ErrReshaped) {
		return err
	}
	if p.part(s) == "" {
		return core.InFile(p.file.name, err)
	}
	return &core.DataError{Path: p.file.name, Err: core.InFile(p.part(s), err)}
}

func (p *pass) part(s sheet) string {
	if len(p.file.sheets) == 1 {
		return ""
	}
	return fmt.Sprintf("sheet %q", s.name)
}

// Header adds notes on all that the pass has met so far.
func (p *pass) Header() cells.Header {
	header := p.header
	header.Notes = p.allNotes()
	return header
}

// allNotes gives each remark for the first sheet that calls for it.
func (p *pass) allNotes() []core.Note {
	notes := slices.Clip(p.notes)
	for _, note := range p.table.notes() {
		if slices.ContainsFunc(p.notes, func(earlier core.Note) bool { return strings.HasSuffix(earlier.Message, note.Message) }) {
			continue
		}
		if len(p.file.sheets) > 1 {
			note.Message = fmt.Sprintf("on the sheet %q, %s", p.table.sheet.name, note.Message)
		}
		notes = append(notes, note)
	}
	return notes
}

func (p *pass) Next(ctx context.Context) (*cells.Chunk, error) {
	for ctx.Err() == nil {
		chunk := cells.NewChunk(p.file.env.Allocator, len(p.header.Names))
		if err := p.table.fill(chunk, p.wanted); err != nil {
			chunk.Release()
			return nil, p.located(p.table.sheet, err)
		}
		p.wanted -= int64(chunk.Rows)
		if chunk.Rows > 0 {
			chunk.Part = p.part(p.table.sheet)
			return chunk, nil
		}
		if p.wanted == 0 || len(p.left) == 0 {
			return nil, io.EOF
		}
		if err := p.nextSheet(); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (p *pass) Close() error {
	if p.table != nil {
		p.table.close()
	}
	return nil
}
