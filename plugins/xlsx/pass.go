package xlsx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/plugins/internal/untyped"
)

// pass reads the sheets' tables once, one after another, as chunks of cells.
type pass struct {
	file *file
	// table is being read, and the sheets in left are still to come.
	table *table
	left  []sheet
	// header is that of the first table that has one, which is on the sheet headed.
	header infer.Header
	headed string
	notes  []core.Note

	// picks are the wanted columns, or nil for all.
	picks []int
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
	named := func(h infer.Header) []string {
		if h.Data == h.Titles {
			return nil
		}
		return h.Names[:len(h.Names)-h.Unnamed]
	}
	if !slices.Equal(named(own), named(p.header)) {
		return fmt.Errorf("its header %q is not that of the sheet %q, %q; convert them apart, and merge the results with --union",
			named(own), p.headed, named(p.header))
	}
	return nil
}

// located names the file, and the sheet if there are several.
func (p *pass) located(s sheet, err error) error {
	if err == nil || errors.Is(err, untyped.ErrReshaped) {
		return err
	}
	if len(p.file.sheets) == 1 {
		return core.InFile(p.file.Name, err)
	}
	return &core.DataError{Path: p.file.Name, Err: core.InFile(fmt.Sprintf("sheet %q", s.name), err)}
}

// Header adds notes on all that the pass has met so far.
func (p *pass) Header() infer.Header {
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

func (p *pass) Next(ctx context.Context) (untyped.Chunk, error) {
	for ctx.Err() == nil {
		g := &grid{columns: make([]gridColumn, len(p.header.Names)), text: column.NewVec[byte](p.file.Env.Allocator)}
		if err := p.table.fill(g, p.wanted); err != nil {
			g.text.Release()
			return untyped.Chunk{}, p.located(p.table.sheet, err)
		}
		if p.wanted -= int64(g.rows); g.rows > 0 {
			return g.chunk(p.picks), nil
		}
		if p.wanted == 0 || len(p.left) == 0 {
			return untyped.Chunk{}, io.EOF
		}
		if err := p.nextSheet(); err != nil {
			return untyped.Chunk{}, err
		}
	}
	return untyped.Chunk{}, ctx.Err()
}

func (p *pass) Close() error {
	if p.table != nil {
		p.table.close()
	}
	return nil
}
