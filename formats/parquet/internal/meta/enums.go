package meta

import "strconv"

// Type is a physical type.
type Type int32

// The physical types.
const (
	Boolean Type = iota
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedLenByteArray
)

func (t Type) String() string {
	return nameOf(t, "boolean", "int32", "int64", "int96", "float32", "float64", "byte_array", "fixed_len_byte_array")
}

// Repetition says how often a field occurs in its parent.
type Repetition int32

// A field occurs once, at most once, or any number of times.
const (
	Required Repetition = iota
	Nullable
	Repeated
)

// Encoding is how a page's values or levels are laid out.
type Encoding int32

// The encodings. Number 1 was never used.
const (
	Plain Encoding = iota
	_
	PlainDictionary
	RLE
	BitPacked
	DeltaBinaryPacked
	DeltaLengthByteArray
	DeltaByteArray
	RLEDictionary
	ByteStreamSplit
)

func (e Encoding) String() string {
	return nameOf(e, "plain", "1", "plain_dictionary", "rle", "bit_packed", "delta_binary_packed",
		"delta_length_byte_array", "delta_byte_array", "rle_dictionary", "byte_stream_split")
}

// Codec is how a chunk's pages are compressed.
type Codec int32

// The codecs. LZ4 is the legacy one, which most writers frame as Hadoop does.
const (
	Uncompressed Codec = iota
	Snappy
	Gzip
	LZO
	Brotli
	LZ4
	Zstd
	LZ4Raw
)

func (c Codec) String() string {
	return nameOf(c, "none", "snappy", "gzip", "lzo", "brotli", "lz4_hadoop", "zstd", "lz4")
}

// PageType tells the kinds of page apart.
type PageType int32

// The kinds of page.
const (
	DataPage PageType = iota
	IndexPage
	DictionaryPage
	DataPageV2
)

func (t PageType) String() string { return nameOf(t, "data", "index", "dictionary", "data_v2") }

func nameOf[T ~int32](value T, names ...string) string {
	if value < 0 || int(value) >= len(names) {
		return strconv.Itoa(int(value))
	}
	return names[value]
}

// IsIndexed reports whether values are indexes into a dictionary page.
func (e Encoding) IsIndexed() bool { return e == PlainDictionary || e == RLEDictionary }
