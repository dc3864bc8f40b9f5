package avro

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk"
)

// codec compresses blocks. Any number of jobs may use one at once.
type codec interface {
	Name() string
	Compress(raw []byte) ([]byte, error)
	ocf.BoundedDecompressor
	io.Closer
}

func newCodec(name string, threads int) (codec, error) {
	switch name {
	case "snappy":
		return ocf.SnappyCodec().(codec), nil
	case "zstandard", "zstd":
		return ocf.MustZstdCodec(
			[]zstd.EOption{zstd.WithEncoderConcurrency(threads), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true)},
			[]zstd.DOption{zstd.WithDecoderConcurrency(threads)}).(codec), nil
	case "null", "none", "":
		return &streamCodec{name: "null"}, nil
	case "deflate", "bzip2", "xz":
		return &streamCodec{name: name}, nil
	}
	return nil, core.Unsupported("the file is compressed with %q, which is not supported", name)
}

// streamCodec is null, deflate, xz or, for reading, bzip2. The library's deflate
// builds its tables anew for each block.
type streamCodec struct {
	name             string
	writers, readers sync.Pool
}

func (c *streamCodec) Name() string { return c.name }
func (*streamCodec) Close() error   { return nil }

func (c *streamCodec) Compress(raw []byte) ([]byte, error) {
	if c.name == "null" {
		return raw, nil
	}
	if c.name == "xz" {
		return compressXZ(raw)
	}
	writer, ok := c.writers.Get().(*flate.Writer)
	if !ok {
		writer, _ = flate.NewWriter(nil, 2) // the level is valid
	}
	defer c.writers.Put(writer)
	stored := bytes.NewBuffer(make([]byte, 0, len(raw)/2))
	writer.Reset(stored)
	_, err := writer.Write(raw)
	err = errors.Join(err, writer.Close())
	return stored.Bytes(), err
}

func compressXZ(raw []byte) ([]byte, error) {
	var stored bytes.Buffer
	writer, err := xz.WriterConfig{DictCap: 2 * blockBytes}.NewWriter(&stored)
	if err != nil {
		return nil, err
	}
	_, err = writer.Write(raw)
	err = errors.Join(err, writer.Close())
	return stored.Bytes(), err
}

func (c *streamCodec) DecompressBounded(stored []byte, limit int64) ([]byte, error) {
	switch c.name {
	case "null":
		return stored, nil
	case "bzip2":
		return readAtMost(bzip2.NewReader(bytes.NewReader(stored)), len(stored), limit)
	case "xz":
		reader, err := sdk.Decompress(".xz", bytes.NewReader(stored))
		if err != nil {
			return nil, err
		}
		return readAtMost(reader, len(stored), limit)
	}
	reader, ok := c.readers.Get().(io.Reader)
	if !ok {
		reader = flate.NewReader(nil)
	}
	defer c.readers.Put(reader)
	if err := reader.(flate.Resetter).Reset(bytes.NewReader(stored), nil); err != nil {
		return nil, err
	}
	return readAtMost(reader, len(stored), limit)
}

func readAtMost(stream io.Reader, stored int, limit int64) ([]byte, error) {
	raw := bytes.NewBuffer(make([]byte, 0, min(3*stored, 8<<20)+bytes.MinRead))
	size, err := raw.ReadFrom(io.LimitReader(stream, limit+1))
	if size > limit {
		return nil, errTooLarge
	}
	return raw.Bytes(), err
}
