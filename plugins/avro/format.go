// Package avro reads and writes Avro object container files.
//
// twmb/avro parses schemas and supplies codecs. Values go straight between a block's
// bytes and Arrow columns. Containers are framed here, since the library's reader could
// neither skip a column, count rows from the heads of blocks, nor share out work, and
// its writer has no room for the metadata of a wide table.
package avro

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk"
)

const (
	magic = "Obj\x01"
	// originalKey holds the Arrow schema that a file was written from, in base64.
	originalKey = "rugo.schema"
)

// Format is Avro as a [core.Format].
type Format struct{}

// Describe implements [core.Format].
func (Format) Describe() core.Descriptor {
	return core.Descriptor{
		Name:        "avro",
		Summary:     "Apache Avro object container files",
		Extensions:  []string{".avro"},
		Magic:       []core.Magic{{Bytes: []byte(magic)}},
		Reads:       true,
		Writes:      true,
		Types:       heldTypes(),
		ReadOptions: sdk.SparkOptions(),
		WriteOptions: core.OptionSet{{
			Name: "compression", Kind: core.StringOption, Help: "how to compress each block",
			Default: "deflate", Choices: []string{"deflate", "snappy", "zstd", "xz", "none"},
		}},
	}
}

// LowersTypes marks a format that sees the original schema, so as to store it.
func (Format) LowersTypes() {}

func heldTypes() core.TypeSet {
	return core.TypeSet{
		"null", "bool", "int32", "int64", "float32", "float64", "decimal128", "decimal256",
		"string", "binary", "fixed_size_binary", core.UUIDKey,
		"date32", "time32[ms]", "time64[us]", "timestamp[ms]", "timestamp[us]", "timestamp[ns]",
		"list", "struct", "map",
	}
}
