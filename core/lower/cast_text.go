package lower

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/text"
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
	builder, err := text.NewBuilder(to, c.allocator)
	if err != nil {
		return nil, err
	}
	defer builder.Release()
	validity, value := column.ValidityOf(data), column.Bytes(data)
	for row := range data.Len() {
		if validity.IsNull(row) {
			builder.AppendNull()
		} else if err := builder.Append(value(row)); err != nil {
			return nil, err
		}
	}
	return builder.Finish(), nil
}

func (c caster) format(data arrow.ArrayData) (arrow.ArrayData, error) {
	values := array.MakeFromData(data)
	defer values.Release()
	formatter := text.Plain
	if arrow.IsNested(data.DataType().ID()) {
		formatter = text.JSON
	}
	appendCell, err := formatter(values)
	if err != nil {
		return nil, err
	}
	var bytes []byte
	validity, offsets := column.ValidityOf(data), make([]int32, data.Len()+1)
	for row := range data.Len() {
		if !validity.IsNull(row) {
			bytes = appendCell(bytes, row)
		}
		if len(bytes) > math.MaxInt32 {
			return nil, column.ErrOverflow
		}
		offsets[row+1] = int32(len(bytes))
	}
	buffers := []*memory.Buffer{column.Copy(c.allocator, offsets), column.Copy(c.allocator, bytes)}
	return c.like(data, arrow.BinaryTypes.String, buffers), nil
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
