package lower

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// castText writes values as text, or reads them back.
func (c caster) castText(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	if isText(to) {
		formatted, err := c.format(data)
		return then(formatted, err, c.castTo(to))
	}
	if arrow.IsNested(to.ID()) {
		return nil, cannotCast(data.DataType(), to)
	}
	return c.parse(data, to, nil)
}

func (c caster) parse(data arrow.ArrayData, to arrow.DataType, leniency *text.Leniency) (arrow.ArrayData, error) {
	builder, err := text.NewBuilder(to, c.allocator)
	if err != nil {
		return nil, err
	}
	builder.Leniency = leniency
	defer builder.Release()
	if err := appendAll(builder, data); err != nil {
		return nil, err
	}
	return builder.Finish(), nil
}

type textAppender interface {
	Append(text []byte) error
	AppendNull()
}

func appendAll(builder textAppender, texts arrow.ArrayData) error {
	validity, value := column.ValidityOf(texts), column.Bytes(texts)
	for row := range texts.Len() {
		if validity.IsNull(row) {
			builder.AppendNull()
		} else if err := builder.Append(value(row)); err != nil {
			return err
		}
	}
	return nil
}

func (c caster) format(data arrow.ArrayData) (arrow.ArrayData, error) {
	offsets, bytes, err := text.Column(c.allocator, data)
	if err != nil {
		return nil, err
	}
	return c.like(data, arrow.BinaryTypes.String, []*memory.Buffer{offsets, bytes}), nil
}

// spell shows one value in a message.
func spell(data arrow.ArrayData, row int) string {
	values := array.MakeFromData(data)
	defer values.Release()
	appendCell, err := text.Plain(values)
	if err != nil {
		return "a value"
	}
	return fmt.Sprintf("%.60s", appendCell(nil, row))
}
