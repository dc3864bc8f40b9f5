// Package arrow reads and writes Arrow IPC files and streams.
package arrow

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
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
		ReadOptions: core.OptionSet{{
			Name: "no-end-mark", Kind: core.BoolOption, Help: "take a stream that lacks its end mark for whole",
		}},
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
