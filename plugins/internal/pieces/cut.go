// Package pieces cuts batches to a handy size, and encodes them in parallel.
package pieces

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// Of cuts a batch that is far above [core.BatchBytes], and drops an empty one.
// The caller releases each piece.
func Of(batch arrow.RecordBatch) iter.Seq[arrow.RecordBatch] {
	return func(yield func(arrow.RecordBatch) bool) {
		rows := batch.NumRows()
		count := column.BatchSize(batch) / int64(core.BatchBytes(int(batch.NumCols())))
		if rows > 0 && count < 3 {
			batch.Retain()
			yield(batch)
			return
		}
		step := rows/max(1, count) + 1
		for from := int64(0); from < rows && yield(batch.NewSlice(from, min(from+step, rows))); {
			from += step
		}
	}
}
