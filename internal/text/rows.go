package text

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// Rows writes batches as lines of CSV or JSON. It may be used concurrently, with
// a [Buffer] for each goroutine.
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

// fullBuffer is the size past which Fill leaves the other rows for later.
const fullBuffer = 16 << 20

// Buffer holds lines of text, and the memory needed to write them.
type Buffer struct {
	text column.Vec[byte]
	// columns lasts for one group of columns, and groups for one block of rows.
	columns, groups scratch
	columnParts     []part
	groupParts      []part
}

// NewBuffer returns an empty Buffer, which must be released.
func NewBuffer(allocator memory.Allocator) *Buffer {
	return &Buffer{text: column.NewVec[byte](allocator), columns: scratch{allocator: allocator}, groups: scratch{allocator: allocator}}
}

// Bytes is the text, until the Buffer is next used.
func (b *Buffer) Bytes() []byte { return b.text.Values }

// Release frees the memory.
func (b *Buffer) Release() {
	b.text.Release()
	b.columns.release()
	b.groups.release()
}

// Fill replaces a buffer's text with rows of a batch, starting at from. It
// returns the row at which it stopped, which is before to if the text is large.
func (r *Rows) Fill(b *Buffer, batch arrow.RecordBatch, from, to int) (int, error) {
	if b.text.Reset(); cap(b.text.Values) > 4*fullBuffer {
		b.text.Release()
	}
	for step := blockRows; from < to && len(b.text.Values) < fullBuffer; {
		rows := min(step, to-from)
		err := r.appendBlock(b, batch, from, from+rows)
		switch {
		case err == nil:
			from, step = from+rows, min(2*step, blockRows)
		case rows > 1 && errors.Is(err, core.ErrLimit):
			step = (rows + 3) / 4
		default:
			return from, err
		}
	}
	return from, nil
}

func (r *Rows) appendBlock(b *Buffer, batch arrow.RecordBatch, from, to int) error {
	rows, limit := to-from, limitFor(to-from)
	b.groups.reset(limit)
	parts, err := r.parts(b, batch, from, to)
	if err != nil {
		return err
	}
	size := joinedSize(rows, parts, r.suffix)
	offsets, _, err := b.groups.room(rows+1, 0)
	if err != nil || size > limit {
		return errTooLong
	}
	b.text.Reserve(size)
	start := len(b.text.Values)
	room := b.text.Values[start : start+size]
	joinRows(room, offsets, parts, r.suffix)
	lines := packedCells(offsets, room)
	if r.amend != nil {
		if lines, err = r.amend(&b.groups, lines); err != nil {
			return err
		}
	}
	switch {
	case len(lines.bytes) > core.MaxValueBytes:
		return errTooLong
	case !ValidUTF8(lines.bytes):
		return r.findInvalid(b, batch, from, to)
	case lines.size > 0 && &lines.bytes[0] != &room[:1][0]:
		b.text.Append(lines.bytes...)
	default:
		b.text.Values = b.text.Values[:start+lines.size]
	}
	return nil
}

// parts writes the columns of a block. Those of a wide table are joined in groups.
func (r *Rows) parts(b *Buffer, batch arrow.RecordBatch, from, to int) ([]part, error) {
	b.groupParts = b.groupParts[:0]
	for first := 0; first < len(r.columns); first += blockColumns {
		b.columns.reset(b.groups.limit)
		b.columnParts = b.columnParts[:0]
		for i := first; i < min(first+blockColumns, len(r.columns)); i++ {
			c, err := r.columns[i].encode(&b.columns, batch.Column(i).Data(), from, to)
			if err != nil {
				return nil, &core.DataError{Column: r.columns[i].name, Err: err}
			}
			b.columnParts = append(b.columnParts, part{r.columns[i].prefix, c})
		}
		if len(r.columns) <= blockColumns {
			return b.columnParts, nil
		}
		nothing := r.suffix[:0]
		group, err := b.groups.join(to-from, nothing, b.columnParts...)
		if err != nil {
			return nil, err
		}
		b.groupParts = append(b.groupParts, part{nothing, group})
	}
	return b.groupParts, nil
}

var errNotUTF8 = errors.New("the text is not valid UTF-8")

// findInvalid names the column that spoiled a block.
func (r *Rows) findInvalid(b *Buffer, batch arrow.RecordBatch, from, to int) error {
	for i, col := range r.columns {
		b.columns.reset(rowLimit)
		c, _ := col.encode(&b.columns, batch.Column(i).Data(), from, to)
		for row := range c.starts {
			if !ValidUTF8(c.row(row)) {
				return &core.DataError{Column: col.name, Err: errNotUTF8}
			}
		}
	}
	return errNotUTF8
}
