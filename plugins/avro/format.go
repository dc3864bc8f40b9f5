// Package avro reads and writes Avro object container files.
//
// twmb/avro parses schemas and writes containers. Values go straight between a
// block's bytes and Arrow columns. Blocks are found here when reading, since the
// library's reader yields only decoded Go values, one after another, and so could
// neither skip a column, count rows from the heads of blocks, nor share out work.
package avro

import "github.com/rugo/rugo/core"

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
		Name:       "avro",
		Summary:    "Apache Avro object container files",
		Extensions: []string{".avro"},
		Magic:      []core.Magic{{Bytes: []byte(magic)}},
		Reads:      true,
		Writes:     true,
		Types:      heldTypes(),
		WriteOptions: core.OptionSet{{
			Name: "compression", Kind: core.StringOption, Help: "how to compress each block",
			Default: "deflate", Choices: []string{"deflate", "snappy", "zstd", "none"},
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
