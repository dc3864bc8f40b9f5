package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Need is the columns that the rest of a plan looks at.
type Need struct {
	// Columns are passed on as they are, spelled or not. Nil is all of them.
	Columns []string
	// Typed are those whose values must be seen.
	Typed []string
}

// reading adds columns whose values must be seen.
func (n Need) reading(names []string) Need {
	for _, name := range names {
		if !slices.Contains(n.Typed, name) {
			n.Typed = append(slices.Clip(n.Typed), name)
		}
	}
	return n
}

// Rows is what passes from stage to stage. Each batch has the columns of Shown, and after
// them any that are only there for a later stage to see.
type Rows struct {
	core.Reader
	Shown *arrow.Schema
}

// Typed finds the column of the batches that has a column's values with their type.
func (r Rows) Typed(name string) (int, error) {
	if found := r.Schema().FieldIndices(name); len(found) > 0 && found[len(found)-1] >= r.Shown.NumFields() {
		return found[len(found)-1], nil
	}
	return core.ColumnIndex(r.Schema(), name)
}

// layout is some of the columns of [Rows], as rows of their own.
type layout struct {
	shown   *arrow.Schema
	fields  []arrow.Field
	indexes []int
}

// layoutFor has what is needed, and nothing twice.
func (r Rows) layoutFor(need Need) (l layout, err error) {
	if l.shown, l.indexes, err = core.Project(r.Shown, need.Columns); err != nil {
		return l, err
	}
	l.fields = l.shown.Fields()
	for _, name := range need.Typed {
		index, err := r.Typed(name)
		if err != nil {
			return l, err
		}
		if !slices.Contains(l.indexes, index) {
			l.add(r, index)
		}
	}
	return l, nil
}

func (l *layout) add(from Rows, index int) {
	l.fields = append(l.fields, from.Schema().Field(index))
	l.indexes = append(l.indexes, index)
}

func (l layout) schema() *arrow.Schema { return arrow.NewSchema(l.fields, new(l.shown.Metadata())) }

// of lays out all the rows of in.
func (l layout) of(in Rows) Rows {
	if len(l.indexes) == in.Schema().NumFields() && slices.IsSorted(l.indexes) && l.schema().Equal(in.Schema()) {
		return Rows{Reader: in.Reader, Shown: l.shown}
	}
	return Rows{Reader: stream.Picked(in.Reader, l.schema(), l.indexes), Shown: l.shown}
}

// withKeys is the end of a plan: the shown columns, and then the keys.
func (r Rows) withKeys(keys []string) (core.Reader, error) {
	l, err := r.layoutFor(Need{})
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		index, err := r.Typed(key)
		if err != nil {
			return nil, err
		}
		l.add(r, index)
	}
	return l.of(r).Reader, nil
}
