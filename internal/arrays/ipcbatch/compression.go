package ipcbatch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/pierrec/lz4/v4"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/encoding/codec"
)

// A compressed buffer begins with its true size, which is storedRaw if it was
// left as it is.
const (
	sizeBytes = 8
	storedRaw = -1
)

var errSize = errors.New("a compressed buffer is not of the size that it declares")

func decompress(allocator memory.Allocator, decompressor *codec.Decompressor, compression ipcmeta.Compression, stored []byte) (*memory.Buffer, error) {
	if len(stored) < sizeBytes {
		return nil, errShort
	}
	size, src := int(binary.LittleEndian.Uint64(stored)), stored[sizeBytes:]
	if size == storedRaw {
		return arrays.Copy(allocator, src), nil
	}
	kind := codec.Zstd
	if compression == ipcmeta.LZ4Frame {
		kind = codec.LZ4
	}
	if size < 0 || !kind.CanExpand(len(src), size) {
		return nil, errSize
	}
	raw := column.NewVec[byte](allocator)
	defer raw.Release()
	var err error
	switch dst := raw.Extend(size); {
	case size == 0:
	case kind == codec.Zstd:
		err = decompressor.Decompress(kind, dst, src)
	default:
		err = readLZ4Frame(dst, src)
	}
	if err != nil {
		return nil, err
	}
	return raw.Finish(), nil
}

func readLZ4Frame(dst, src []byte) error {
	frame := lz4.NewReader(bytes.NewReader(src))
	if _, err := io.ReadFull(frame, dst); err != nil {
		return fmt.Errorf("damaged LZ4 data: %w", err)
	}
	// Reading on to the end checks the checksum.
	if extra, err := frame.Read(make([]byte, 1)); extra > 0 || err == nil {
		return errSize
	} else if !errors.Is(err, io.EOF) {
		return fmt.Errorf("damaged LZ4 data: %w", err)
	}
	return nil
}

// appendCompressed adds checksums, so that damage is seen.
func (e *Encoder) appendCompressed(body *column.Vec[byte], raw []byte) error {
	size := len(raw)
	if size == 0 {
		size = storedRaw // Polars wants a size even for an empty buffer
	}
	binary.LittleEndian.PutUint64(body.Extend(sizeBytes), uint64(size))
	if size == storedRaw {
		return nil
	}
	if e.settings.Compression == ipcmeta.Zstd {
		body.Reserve(e.zstd.Bound(len(raw)))
		compressed, err := e.zstd.Append(body.Values, raw)
		if err == nil {
			body.Values = compressed
		}
		return err
	}
	frame := lz4.NewWriter(vecWriter{body})
	if err := frame.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(true)); err != nil {
		return err
	}
	_, err := frame.Write(raw)
	return cmp.Or(err, frame.Close())
}

type vecWriter struct{ vec *column.Vec[byte] }

func (w vecWriter) Write(bytes []byte) (int, error) {
	w.vec.Append(bytes...)
	return len(bytes), nil
}
