// Package codec compresses and decompresses blocks whose size is known, such as
// the pages of a columnar file.
package codec

// Codec is a compression format, by the name that users give it.
type Codec string

// LZ4 is a bare block. HadoopLZ4 is Parquet's legacy framing, and is only read.
const (
	None      Codec = "none"
	Snappy    Codec = "snappy"
	Gzip      Codec = "gzip"
	Brotli    Codec = "brotli"
	Zstd      Codec = "zstd"
	LZ4       Codec = "lz4"
	HadoopLZ4 Codec = "lz4_hadoop"
)

var limits = map[Codec]struct {
	// ratio is what the format's densest construct gains, rounded up.
	ratio int64
	// level is the slowest one, and 0 if there are no levels.
	level int
}{
	None:      {ratio: 1},
	Snappy:    {ratio: 32},
	LZ4:       {ratio: 256},
	HadoopLZ4: {ratio: 256},
	Gzip:      {ratio: 1040, level: 9},
	Zstd:      {ratio: 1 << 16, level: 22},
	Brotli:    {ratio: 1 << 23, level: 11},
}

// Known reports whether c is one of the codecs above.
func (c Codec) Known() bool { return limits[c].ratio > 0 }

// CanExpand reports whether so many stored bytes could hold size bytes. Ask before
// allocating for a size that a file declares.
func (c Codec) CanExpand(stored, size int) bool {
	return size >= 0 && int64(size) <= int64(stored)*limits[c].ratio
}
