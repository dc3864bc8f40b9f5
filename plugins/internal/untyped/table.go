// Package untyped gives types to a table of cells, in two passes: one gathers
// the evidence of every cell, and the next builds the columns.
package untyped

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
)

// Source is a table that can be read many times.
type Source interface {
	// Begin starts a pass over the columns at some indexes, or over all for nil.
	// A limit above zero promises that the caller stops after so many rows.
	Begin(ctx context.Context, columns []int, limit int64) (Pass, error)
}

// Pass is one reading of a Source.
type Pass interface {
	Header() infer.Header
	// Next returns io.EOF after the last chunk.
	Next(ctx context.Context) (Chunk, error)
	Close() error
}

// ErrReshaped ends a pass that has learnt that its header was wrong. The next
// one knows better.
var ErrReshaped = errors.New("a late row changed the table's columns")

// Chunk is some rows. In a pass over all columns, it may be wider than the header.
type Chunk struct {
	Rows    int
	Bytes   int64
	Columns []Column
	Release func()
}

// Column is one column of a Chunk.
type Column struct {
	Cells infer.Cells
	// Text is the first row that the format marks as text, counting from one.
	Text int
	// Typed, if set, takes the place of cells. The column's type must be stated.
	Typed arrow.Array
}

// Table is the part of a [core.File] that depends on types.
type Table struct {
	Source  Source
	Name    string
	Env     core.Env
	Rules   infer.Rules
	Stated  core.StatedTypes
	Dialect []core.Finding

	whole *infer.Evidence
	rows  int64
	noted sync.Map
}

// Evidence implements [core.Inspector].
func (t *Table) Evidence(ctx context.Context) (core.Evidence, error) {
	evidence, err := t.settle(ctx, 0)
	if err != nil {
		return nil, err
	}
	return evidence, nil
}

// Schema implements [core.Inspector].
func (t *Table) Schema(ctx context.Context) (*arrow.Schema, error) {
	evidence, err := t.settle(ctx, 0)
	if err != nil {
		return nil, err
	}
	t.note(evidence.Notes(t.Name, nil))
	return evidence.Schema(), nil
}

// NumRows implements [core.Inspector], at half the cost of a scan.
func (t *Table) NumRows(ctx context.Context) (int64, error) {
	_, err := t.settle(ctx, 0)
	return t.rows, err
}

func (t *Table) note(notes []core.Note) {
	for _, note := range notes {
		note.Path = t.Name
		if _, given := t.noted.LoadOrStore(note, true); !given {
			t.Env.Note(note)
		}
	}
}

// settle returns the evidence of the first rows, or of all if limit is zero.
func (t *Table) settle(ctx context.Context, limit int64) (*infer.Evidence, error) {
	if t.whole != nil {
		return t.whole, nil
	}
	pass, err := t.Source.Begin(ctx, nil, limit)
	if err != nil {
		return nil, err
	}
	defer pass.Close()
	seen, rows, err := t.survey(ctx, pass, limit)
	if errors.Is(err, ErrReshaped) {
		return t.settle(ctx, limit)
	}
	if err != nil {
		return nil, err
	}
	header := pass.Header()
	if len(seen) > len(header.Names) {
		header.Widen(len(seen))
	}
	table, err := infer.NewTable(header, t.Rules, t.Stated)
	if err != nil {
		return nil, core.InFile(t.Name, err)
	}
	table.Dialect = t.Dialect
	t.note(header.Notes)
	evidence := t.conclude(table, seen)
	if limit == 0 {
		t.whole, t.rows = evidence, rows
	}
	return evidence, nil
}
