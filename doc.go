// Package rugo reads, writes, converts and inspects tabular files: Parquet, CSV,
// JSON, Mosaic and Arrow IPC, and any other [core.Format].
//
// [Open] gives a [Table] to inspect or read, as batches, rows or slices.
// [NewWriter] streams batches to any writer. [Convert], [Merge] and [Split] make
// files that appear only when whole, and [DiffSchemas] and [DiffRows] compare.
//
// Every call takes [Options], whose zero value is ready to use. The package has
// no global state, and reads no configuration. A fault in a file is a
// [core.DataError], a mistaken option a [core.OptionError], and an ability that
// a format lacks [errors.ErrUnsupported].
package rugo
