package jsonvalue

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// Builder makes an array of a stated type from the JSON text of its cells.
type Builder struct {
	walker
	node   *node
	raiser raiser
	padded column.Vec[byte]
	rows   int
}

// NewBuilder takes every type but unions.
func NewBuilder(allocator memory.Allocator, t arrow.DataType) (*Builder, error) {
	return newBuilder(allocator, arrow.Field{Type: t}, nil)
}

func newBuilder(allocator memory.Allocator, stated arrow.Field, leniencies *text.Leniencies) (*Builder, error) {
	raiser, field, err := newRaiser(arrow.Field{Name: "value", Type: stated.Type, Nullable: true})
	if err != nil {
		return nil, err
	}
	b := &Builder{walker: newWalker(allocator), node: newStatedNode(), raiser: raiser, padded: column.NewVec[byte](allocator)}
	b.leniencies = leniencies
	if err := b.plant(b.node, field, stated.Name); err != nil {
		return nil, err
	}
	return b, nil
}

// Appenders is [NewBuilder] as [infer.Rules] takes it, for cells that hold JSON.
func Appenders(allocator memory.Allocator, leniencies *text.Leniencies) func(arrow.Field) (infer.Appender, error) {
	return func(field arrow.Field) (infer.Appender, error) {
		builder, err := newBuilder(allocator, field, leniencies)
		if err != nil {
			return nil, err
		}
		return builder, nil
	}
}

// Append adds one value. After an error the Builder can only be released.
func (b *Builder) Append(text []byte) error {
	b.padded.Reset()
	b.padded.Reserve(len(text) + Padding)
	b.padded.Append(text...)
	b.reset(b.padded.Values)
	b.cellLimit = b.cells + maxRowCells
	if end := b.value(b.node, 0, b.rows, 0); end != failed {
		if end = skipSpace(b.text, end); end < b.end {
			b.expected(end, "nothing after the value")
		}
	}
	if b.fault != nil {
		return b.fault
	}
	b.rows++
	return nil
}

// AppendNull adds a null.
func (b *Builder) AppendNull() { b.rows++ }

// Finish hands the cells over, and leaves the Builder empty.
func (b *Builder) Finish() (arrow.ArrayData, error) {
	shared := blanks{}
	defer shared.release()
	data := b.node.store.finish(b.rows, shared)
	b.Release()
	values, err := b.raiser.raise(b.allocator, data)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	values.Data().Retain()
	return values.Data(), nil
}

// Release frees the cells that were not finished, and leaves the Builder empty.
func (b *Builder) Release() {
	b.rows = 0
	b.padded.Release()
	b.release()
}

// Parse makes an array of a type from an array of JSON texts. A null stays a null.
func Parse(allocator memory.Allocator, texts arrow.ArrayData, t arrow.DataType) (arrow.Array, error) {
	builder, err := NewBuilder(allocator, t)
	if err != nil {
		return nil, err
	}
	defer builder.Release()
	validity, textAt := column.ValidityOf(texts), column.Bytes(texts)
	for row := range texts.Len() {
		if validity.IsNull(row) {
			builder.AppendNull()
		} else if err := builder.Append(textAt(row)); err != nil {
			return nil, err
		}
	}
	data, err := builder.Finish()
	if err != nil {
		return nil, err
	}
	return column.NewArray(data), nil
}
