package jsonvalue

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// ErrGuessFailed says that a value did not fit a guessed type.
var ErrGuessFailed = errors.New("a value does not fit the guessed types")

// Plan says what a [Decoder] does with each column. Every value is checked.
type Plan struct {
	// Build has the columns to make arrays of, or is nil. A field that is
	// [core.IsSpelled] takes each value's text.
	Build *arrow.Schema
	// Guess is where the types in Build came from, apart from the stated ones.
	Guess *Evidence
	// Stated, if set, picks the columns of which no evidence is gathered. A value
	// that does not fit the type of such a column is a fault.
	Stated func(column string) bool
	// Only, if set, names all the keys that a row may have.
	Only *arrow.Schema
	// Header, if set, says that rows are arrays, and names their cells.
	Header *infer.Header
	// Leniencies are those of the types that the user has stated.
	Leniencies *text.Leniencies
}

// Decoder reads rows. One goroutine uses it at a time.
type Decoder struct {
	walker
	plan    Plan
	raisers []raiser
	rows    int
	// places has the column of each cell, if rows are arrays.
	places []*node
}

// NewDecoder refuses, by name, a column whose type cannot be read from JSON.
func NewDecoder(allocator memory.Allocator, plan Plan) (*Decoder, error) {
	d := &Decoder{walker: newWalker(allocator), plan: plan}
	d.leniencies, d.columns = plan.Leniencies, plan.Only
	start := NewEvidence()
	if plan.Guess != nil {
		start.merge(start.root, plan.Guess.root)
	}
	d.root, d.nodes, d.newColumn = start.root, start.nodes, d.columnNode
	d.root.store = &store{}
	if plan.Build == nil {
		return d, nil
	}
	for _, field := range plan.Build.Fields() {
		raiser, stored, err := newRaiser(field)
		if err == nil {
			err = d.plantFields(d.root, []arrow.Field{stored}, "")
		}
		if err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
		d.raisers = append(d.raisers, raiser)
	}
	return d, nil
}

func (d *Decoder) columnNode(name string) (*node, error) {
	switch {
	case d.plan.Only != nil && !d.plan.Only.HasField(name):
		return nil, fmt.Errorf("the key %q is not in the schema", excerpt([]byte(name)))
	case d.plan.Stated != nil && d.plan.Stated(name):
		return newStatedNode(), nil
	}
	return &node{}, nil
}

// SetText gives the Decoder a piece of a file that starts at the offset. The
// text must have [Padding] to spare.
func (d *Decoder) SetText(text []byte, offset int64) {
	d.reset(text)
	d.base = offset
}

// Row reads the row at position p of the text, and returns the position after
// it. After a fault, what the Decoder holds and has learnt is unsound.
func (d *Decoder) Row(p int) (int, *Fault) {
	if d.plan.Header != nil {
		return d.cellRow(p)
	}
	if d.text[p] != '{' {
		d.expected(p, "an object as a row")
		return 0, d.fault
	}
	d.cells += d.root.store.width
	d.cellLimit = d.cells + maxRowCells
	end := d.object(d.root, p, d.rows, -1)
	if end == failed {
		return 0, d.fault
	}
	d.rows++
	return end, nil
}

// Cells counts the values and nulls that Finish would return.
func (d *Decoder) Cells() int { return d.cells }

// Finish hands over the rows read so far as a batch of the plan's columns, and
// leaves the Decoder ready for more.
func (d *Decoder) Finish() (arrow.RecordBatch, error) {
	defer d.Release()
	if d.lost {
		return nil, ErrGuessFailed
	}
	shared := blanks{}
	defer shared.release()
	return stream.Build(d.plan.Build, d.rows, func(i int) (arrow.Array, error) {
		stored := d.root.store.children[i].finish(d.rows, shared)
		return d.raisers[i].raise(d.allocator, stored)
	})
}

// Release drops the rows read so far, and frees all that came from the allocator.
func (d *Decoder) Release() {
	d.rows = 0
	d.release()
}
