package wire

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Validate checks every value of a batch against its schema.
func Validate(batch arrow.RecordBatch) error {
	if err := array.ValidateRecordFull(batch); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	for i, values := range batch.Columns() {
		if field := batch.Schema().Field(i); !field.Nullable && values.NullN() > 0 {
			return fmt.Errorf("%w: column %q has nulls, which its schema forbids", ErrMalformed, field.Name)
		}
	}
	return nil
}
