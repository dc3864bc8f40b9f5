package stream

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// RowsPerPiece cuts a batch evenly, unless it is near [core.BatchBytes].
func RowsPerPiece(batch arrow.RecordBatch) int64 {
	// This bounds a batch whose rows take next to no bytes.
	const mostRows = 1 << 20
	pieces := column.BatchSize(batch) / int64(core.BatchBytes(int(batch.NumCols())))
	if pieces <= 2 {
		pieces = 1
	}
	return min((batch.NumRows()+pieces-1)/pieces, mostRows)
}

// Slice returns the rows from a place to another, or to the end. The caller releases them.
func Slice(batch arrow.RecordBatch, from, to int64) arrow.RecordBatch {
	if from == 0 && to >= batch.NumRows() {
		batch.Retain()
		return batch
	}
	return batch.NewSlice(from, min(to, batch.NumRows()))
}

// Pieces cuts a batch by [RowsPerPiece], and drops an empty one. The caller releases each piece.
func Pieces(batch arrow.RecordBatch) iter.Seq[arrow.RecordBatch] {
	return func(yield func(arrow.RecordBatch) bool) {
		step := RowsPerPiece(batch)
		for from := int64(0); from < batch.NumRows(); from += step {
			if !yield(Slice(batch, from, from+step)) {
				return
			}
		}
	}
}
