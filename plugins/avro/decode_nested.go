package avro

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// builder makes one array, at any depth, from stored values.
type builder struct {
	*shape
	values decoder
	nulls  column.Nulls
	rows   int
}

// decoder holds the values of an array, without its nulls.
type decoder interface {
	decode(c *cursor)
	// blank adds the value that lies under a null.
	blank(c *cursor)
	// finish hands over what has been added, even after a fault.
	finish() ([]*memory.Buffer, []arrow.ArrayData)
}

func newBuilder(s *shape, allocator memory.Allocator) *builder {
	b := &builder{shape: s, nulls: column.NewNulls(allocator)}
	children := make(record, len(s.children))
	for i, child := range s.children {
		children[i] = newBuilder(child, allocator)
	}
	switch s.stored {
	case "record", "null":
		b.values = children
	case "union":
		b.values = &union{record: children, of: b}
	case "array", "map":
		items := &collection{item: children[0], ends: column.NewVec[int32](allocator)}
		items.ends.Append(0)
		b.values = items
	default:
		b.values = newScalar(s, allocator)
	}
	return b
}

func (b *builder) add(c *cursor) {
	if b.wrapped {
		if branch, _ := c.index(b.branches); branch == b.nullBranch {
			b.addNull(c)
			return
		}
	}
	b.values.decode(c)
	b.rows++
}

// addNull adds a blank in place of a null where only a parent may be null.
func (b *builder) addNull(c *cursor) {
	if b.Nullable {
		b.nulls.Set(b.rows)
	}
	b.values.blank(c)
	b.rows++
}

func (b *builder) finish() arrow.ArrayData {
	validity, nulls := b.nulls.Finish(b.rows)
	buffers, children := b.values.finish()
	if b.stored == "null" {
		if validity != nil {
			validity.Release()
		}
		validity, nulls = nil, b.rows
	}
	return column.NewData(b.Type, b.rows, nulls, append([]*memory.Buffer{validity}, buffers...), children...)
}

type record []*builder

func (r record) decode(c *cursor) {
	for _, field := range r {
		field.add(c)
	}
}

func (r record) blank(c *cursor) {
	for _, field := range r {
		field.addNull(c)
	}
}

func (r record) finish() (_ []*memory.Buffer, children []arrow.ArrayData) {
	for _, field := range r {
		children = append(children, field.finish())
	}
	return nil, children
}

// union fills the field of the branch taken, and leaves the others null.
type union struct {
	record
	of *builder
}

func (u *union) decode(c *cursor) {
	branch, _ := c.index(u.of.branches)
	if branch == u.of.nullBranch && u.of.Nullable {
		u.of.nulls.Set(u.of.rows)
	}
	for i, field := range u.record {
		if branch != u.of.nullBranch && i == u.of.childOf(branch) {
			field.add(c)
		} else {
			field.addNull(c)
		}
	}
}

type collection struct {
	item *builder
	ends column.Vec[int32]
}

func (l *collection) decode(c *cursor) {
	for count := c.items(); count > 0; count = c.items() {
		for ; count > 0 && c.err == nil; count-- {
			l.item.add(c)
		}
	}
	l.ends.Append(int32(l.item.rows))
}

func (l *collection) blank(c *cursor) {
	c.grow(4)
	l.ends.Append(int32(l.item.rows))
}

func (l *collection) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{l.ends.Finish()}, []arrow.ArrayData{l.item.finish()}
}
