package arrow

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// maxRows bounds a batch whose rows take next to no bytes.
const maxRows = 1 << 20

// rowsPerPiece cuts a batch evenly, unless it is near the size that rugo likes.
func rowsPerPiece(batch arrow.RecordBatch) int64 {
	pieces := max(1, column.BatchSize(batch)/int64(core.BatchBytes(int(batch.NumCols()))))
	if pieces <= 2 {
		pieces = 1
	}
	return min((batch.NumRows()+pieces-1)/pieces, maxRows)
}

// piece returns so many rows from a place, or the rest. The caller releases them.
func piece(batch arrow.RecordBatch, from, rows int64) arrow.RecordBatch {
	if from == 0 && rows >= batch.NumRows() {
		batch.Retain()
		return batch
	}
	return batch.NewSlice(from, min(from+rows, batch.NumRows()))
}
