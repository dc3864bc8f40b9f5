package sdk

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// RaiseNested reads lists, structs or maps back from the JSON text that they become in a
// format without nesting, which [Lowering.Raise] does not. The caller releases the result.
func RaiseNested(allocator memory.Allocator, texts *array.String, original arrow.DataType) (arrow.Array, error) {
	return jsonvalue.Parse(allocator, texts.Data(), original)
}
