// Package meta holds the Thrift structures of a Parquet file: its footer and its
// page headers. Names and field numbers follow parquet.thrift. Fields that rugo
// has no use for are left out, and skipped when they are read.
package meta

import "github.com/parquet-go/parquet-go/encoding/thrift"

// Magic begins and ends a file. EncryptedMagic does so when the footer is encrypted.
const (
	Magic          = "PAR1"
	EncryptedMagic = "PARE"
)

// Optional is a field whose absence differs from zero.
type Optional[T any] = thrift.Null[T]

// Some returns an Optional that is set.
func Some[T any](value T) Optional[T] { return thrift.New(value) }

// Empty is a structure that matters only by being present.
type Empty struct{}

// FileMetaData is the footer.
type FileMetaData struct {
	Version          int32           `thrift:"1,required"`
	Schema           []SchemaElement `thrift:"2,required"`
	NumRows          int64           `thrift:"3,required"`
	RowGroups        []RowGroup      `thrift:"4,required"`
	KeyValueMetadata []KeyValue      `thrift:"5"`
	CreatedBy        string          `thrift:"6"`
	ColumnOrders     []ColumnOrder   `thrift:"7"`
}

// KeyValue is one entry of an application's metadata.
type KeyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,writezero"`
}

// ColumnOrder says how a leaf's MinValue and MaxValue were compared. At most one
// member is set.
type ColumnOrder struct {
	TypeDefined  *Empty `thrift:"1"`
	IEEE754Total *Empty `thrift:"2"`
}

// RowGroup has a chunk for each leaf of the schema.
type RowGroup struct {
	Columns             Chunks          `thrift:"1,required"`
	TotalByteSize       int64           `thrift:"2,required"`
	NumRows             int64           `thrift:"3,required"`
	SortingColumns      []SortingColumn `thrift:"4"`
	FileOffset          int64           `thrift:"5"`
	TotalCompressedSize int64           `thrift:"6"`
}

// SortingColumn is one key by which a row group is sorted.
type SortingColumn struct {
	ColumnIndex int32 `thrift:"1,required"`
	Descending  bool  `thrift:"2,required"`
	NullsFirst  bool  `thrift:"3,required"`
}

// ColumnChunk is one leaf in one row group.
type ColumnChunk struct {
	FilePath          string         `thrift:"1"`
	FileOffset        int64          `thrift:"2,writezero"`
	MetaData          ColumnMetaData `thrift:"3"`
	OffsetIndexOffset int64          `thrift:"4"`
	OffsetIndexLength int32          `thrift:"5"`
	ColumnIndexOffset int64          `thrift:"6"`
	ColumnIndexLength int32          `thrift:"7"`
	CryptoMetadata    *Empty         `thrift:"8"`
}

// ColumnMetaData says where a chunk's pages are and what they hold.
type ColumnMetaData struct {
	Type                  Type                `thrift:"1,required"`
	Encodings             []Encoding          `thrift:"2,required"`
	PathInSchema          []string            `thrift:"3,required"`
	Codec                 Codec               `thrift:"4,required"`
	NumValues             int64               `thrift:"5,required"`
	TotalUncompressedSize int64               `thrift:"6,required"`
	TotalCompressedSize   int64               `thrift:"7,required"`
	KeyValueMetadata      []KeyValue          `thrift:"8"`
	DataPageOffset        int64               `thrift:"9,required"`
	DictionaryPageOffset  int64               `thrift:"11"`
	Statistics            Statistics          `thrift:"12"`
	EncodingStats         []PageEncodingStats `thrift:"13"`
	BloomFilterOffset     int64               `thrift:"14"`
	BloomFilterLength     int32               `thrift:"15"`
}

// Start is the offset of the chunk's first page. Writers use 0 for both "no
// dictionary page" and "no data page".
func (c *ColumnMetaData) Start() int64 {
	if c.DictionaryPageOffset > 0 && (c.DictionaryPageOffset < c.DataPageOffset || c.DataPageOffset == 0) {
		return c.DictionaryPageOffset
	}
	return c.DataPageOffset
}

// PageEncodingStats counts a chunk's pages of one type and encoding.
type PageEncodingStats struct {
	PageType PageType `thrift:"1,required"`
	Encoding Encoding `thrift:"2,required"`
	Count    int32    `thrift:"3,required"`
}

// Statistics describe a chunk. A bound is plain-encoded without a length, and nil
// when absent. Max and Min are the legacy bounds, compared as signed.
type Statistics struct {
	Max             []byte          `thrift:"1"`
	Min             []byte          `thrift:"2"`
	NullCount       Optional[int64] `thrift:"3"`
	DistinctCount   Optional[int64] `thrift:"4"`
	MaxValue        []byte          `thrift:"5"`
	MinValue        []byte          `thrift:"6"`
	IsMaxValueExact *bool           `thrift:"7"`
	IsMinValueExact *bool           `thrift:"8"`
	NaNCount        Optional[int64] `thrift:"9"`
}

// CountNaNs sets the count that a chunk of floats must have. With a NaN there are no
// bounds, since DuckDB and Spark rank it above every number and would prune it away.
func (s *Statistics) CountNaNs(count int64) {
	if s.NaNCount = Some(count); count > 0 {
		s.DropBounds()
	}
}

// DropBounds leaves the counts.
func (s *Statistics) DropBounds() {
	*s = Statistics{NullCount: s.NullCount, DistinctCount: s.DistinctCount, NaNCount: s.NaNCount}
}
