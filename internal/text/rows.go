package text

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// Rows writes batches as lines of CSV or JSON. It may be used concurrently, with
// a [Workspace] for each goroutine.
type Rows struct {
	columns []rowColumn
	suffix  literal
	// amend, if set, turns the joined columns into the lines that are written.
	amend func(s *scratch, lines cells) (cells, error)
}

type rowColumn struct {
	name   string
	prefix literal
	encode encoder
}

// A block of so many rows and columns stays in cache between being written
// column by column and being joined row by row.
const (
	blockRows    = 256
	blockColumns = 32
)

// fullBuffer is the size past which Spell leaves the other rows for later.
const fullBuffer = 16 << 20

// Workspace is the memory needed to write lines of text.
type Workspace struct {
	text column.Vec[byte]
	// lastSize spares the next text its growing.
	lastSize int
	// columns lasts for one group of columns, and groups for one block of rows.
	columns, groups scratch
	columnParts     []part
	groupParts      []part
}

// NewWorkspace returns an empty Workspace, which must be released.
func NewWorkspace(allocator memory.Allocator) *Workspace {
	return &Workspace{text: column.NewVec[byte](allocator), columns: scratch{allocator: allocator}, groups: scratch{allocator: allocator}}
}

// Release frees the memory.
func (w *Workspace) Release() {
	w.text.Release()
	w.columns.release()
	w.groups.release()
}

// Spell returns the text of rows of a batch, starting at from, which the caller releases. It
// also returns the row at which it stopped, which is before to if the text is large.
func (r *Rows) Spell(w *Workspace, batch arrow.RecordBatch, from, to int) (text column.Vec[byte], end int, _ error) {
	w.text.Reset()
	w.text.Reserve(min(w.lastSize, fullBuffer))
	for step := blockRows; from < to && len(w.text.Values) < fullBuffer; {
		rows := min(step, to-from)
		err := r.appendBlock(w, batch, from, from+rows)
		switch {
		case err == nil:
			from, step = from+rows, min(2*step, blockRows)
		case rows > 1 && errors.Is(err, core.ErrLimit):
			step = (rows + 3) / 4
		default:
			return text, from, err
		}
	}
	w.lastSize = cap(w.text.Values) - 4*column.Slack
	text, w.text = w.text, column.NewVec[byte](w.columns.allocator)
	return text, from, nil
}

func (r *Rows) appendBlock(w *Workspace, batch arrow.RecordBatch, from, to int) error {
	rows, limit := to-from, limitFor(to-from)
	w.groups.reset(limit)
	parts, err := r.parts(w, batch, from, to)
	if err != nil {
		return err
	}
	size := joinedSize(rows, parts, r.suffix)
	offsets, _, err := w.groups.room(rows+1, 0)
	if err != nil || size > limit {
		return errTooLong
	}
	w.text.Reserve(size)
	start := len(w.text.Values)
	room := w.text.Values[start : start+size]
	joinRows(room, offsets, parts, r.suffix)
	lines := packedCells(offsets, room)
	if r.amend != nil {
		if lines, err = r.amend(&w.groups, lines); err != nil {
			return err
		}
	}
	switch {
	case len(lines.bytes) > core.MaxValueBytes:
		return errTooLong
	case !ValidUTF8(lines.bytes):
		return r.findInvalid(w, batch, from, to)
	case lines.size > 0 && &lines.bytes[0] != &room[:1][0]:
		w.text.Append(lines.bytes...)
	default:
		w.text.Values = w.text.Values[:start+lines.size]
	}
	return nil
}

// parts writes the columns of a block. Those of a wide table are joined in groups.
func (r *Rows) parts(w *Workspace, batch arrow.RecordBatch, from, to int) ([]part, error) {
	w.groupParts = w.groupParts[:0]
	for first := 0; first < len(r.columns); first += blockColumns {
		w.columns.reset(w.groups.limit)
		w.columnParts = w.columnParts[:0]
		for i := first; i < min(first+blockColumns, len(r.columns)); i++ {
			c, err := r.columns[i].encode(&w.columns, batch.Column(i).Data(), from, to)
			if err != nil {
				return nil, &core.DataError{Column: r.columns[i].name, Err: err}
			}
			w.columnParts = append(w.columnParts, part{prefix: r.columns[i].prefix, cells: c})
		}
		if len(r.columns) <= blockColumns {
			return w.columnParts, nil
		}
		nothing := r.suffix[:0]
		group, err := w.groups.join(to-from, nothing, w.columnParts...)
		if err != nil {
			return nil, err
		}
		w.groupParts = append(w.groupParts, part{prefix: nothing, cells: group})
	}
	return w.groupParts, nil
}

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// findInvalid names the column that spoiled a block.
func (r *Rows) findInvalid(w *Workspace, batch arrow.RecordBatch, from, to int) error {
	for i, col := range r.columns {
		w.columns.reset(rowLimit)
		c, _ := col.encode(&w.columns, batch.Column(i).Data(), from, to)
		for row := range c.starts {
			if !ValidUTF8(c.row(row)) {
				return &core.DataError{Column: col.name, Err: errNotUTF8}
			}
		}
	}
	return errNotUTF8
}
