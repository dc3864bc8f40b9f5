// Package arrow reads and writes Arrow IPC files and streams.
package arrow

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/ipcmeta"
)

// Format is the IPC file format, also known as Feather 2, or the stream format.
// Either reads both, since files of each kind go by the extension .arrow.
type Format struct{ Stream bool }

const (
	fileMagic = "ARROW1"
	// marker comes before the length of each message.
	marker = "\xff\xff\xff\xff"
)

// compressionNames is indexed by [ipcmeta.Compression].
var compressionNames = [...]string{0: "none", ipcmeta.LZ4Frame: "lz4", ipcmeta.Zstd: "zstd"}

// Describe implements [core.Format].
func (f Format) Describe() core.Descriptor {
	descriptor := core.Descriptor{
		Name:       "arrow",
		Summary:    "Arrow IPC file, also called Feather",
		Extensions: []string{".arrow", ".feather"},
		Magic:      []core.Magic{{Bytes: []byte(fileMagic)}},
		Reads:      true,
		Writes:     true,
		WriteOptions: core.OptionSet{{
			Name: "compression", Kind: core.StringOption, Help: "how to compress each buffer",
			Default: compressionNames[0], Choices: compressionNames[:],
		}},
	}
	if f.Stream {
		descriptor.Name, descriptor.Summary = "arrows", "Arrow IPC stream"
		descriptor.Extensions, descriptor.Magic = []string{".arrows"}, []core.Magic{{Bytes: []byte(marker)}}
	}
	return descriptor
}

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
