package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rugo/rugo/internal/spare"
)

// Settings choose a way of compressing.
type Settings struct {
	Codec Codec
	// Level is from 1 to the codec's slowest, or 0 for its default.
	Level int
	// Checksum adds one to each zstd frame.
	Checksum bool
}

// Compressor reuses a codec's state. Any number of goroutines may use it at once,
// and it needs no closing. Equal input gives equal output.
type Compressor struct {
	settings Settings
	encoders spare.Stock[encoder]
}

// An encoder appends the compressed form of src to dst.
type encoder func(dst, src []byte) ([]byte, error)

// NewCompressor fails for a level that the codec does not have.
func NewCompressor(settings Settings) (*Compressor, error) {
	switch c, level := settings.Codec, settings.Level; {
	case !c.Known() || c == HadoopLZ4:
		return nil, fmt.Errorf("writing %s compression: %w", c, errors.ErrUnsupported)
	case level != 0 && limits[c].level == 0:
		return nil, fmt.Errorf("%s has no levels", c)
	case level < 0 || level > limits[c].level:
		return nil, fmt.Errorf("the levels of %s are 1 to %d", c, limits[c].level)
	}
	return &Compressor{settings: settings}, nil
}

// Bound is the spare capacity with which Append of size bytes never moves dst.
func (c *Compressor) Bound(size int) int { return size + size/6 + 128 }

// Append adds src to dst as one compressed block.
func (c *Compressor) Append(dst, src []byte) (_ []byte, err error) {
	encode := c.encoders.Take()
	if encode == nil {
		if encode, err = c.settings.newEncoder(); err != nil {
			return dst, err
		}
	}
	defer c.encoders.Put(encode)
	return encode(slices.Grow(dst, c.Bound(len(src))), src)
}

func (s Settings) newEncoder() (encoder, error) {
	switch s.Codec {
	case Snappy:
		return appendSnappy, nil
	case Zstd:
		return s.newZstd(), nil
	case Gzip:
		writer, err := gzip.NewWriterLevel(nil, cmp.Or(s.Level, gzip.DefaultCompression))
		return streamEncoder(writer), err
	case Brotli:
		return streamEncoder(brotli.NewWriterLevel(nil, cmp.Or(s.Level, 4))), nil
	case LZ4:
		return newLZ4(), nil
	}
	return func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }, nil
}

// appendSnappy uses Google's encoder, which is a fifth faster on text than s2's.
func appendSnappy(dst, src []byte) ([]byte, error) {
	if snappy.MaxEncodedLen(len(src)) < 0 {
		return dst, snappy.ErrTooLarge
	}
	return dst[:len(dst)+len(snappy.Encode(dst[len(dst):cap(dst)], src))], nil
}

// zstdBlock is what decides the options for one block.
type zstdBlock struct {
	// skewed gives Huffman codes to bytes without matches. They shrink the indexes of
	// a skewed column by a fifth, but trying them on random ones costs ten times the
	// search for matches.
	skewed bool
	// small keeps a small file from paying for the buffers that make a large one fast.
	small bool
}

func (s Settings) newZstd() encoder {
	writers := map[zstdBlock]*zstd.Encoder{}
	return func(dst, src []byte) (_ []byte, err error) {
		// Trying costs little in a tiny block, and a tiny file then makes one writer.
		block := zstdBlock{skewed: len(src) < 2048 || isSkewed(src), small: len(src) <= 64<<10}
		if writers[block] == nil {
			if writers[block], err = zstd.NewWriter(nil, s.zstdOptions(block)...); err != nil {
				return dst, err
			}
		}
		return writers[block].EncodeAll(src, dst), nil
	}
}

func (s Settings) zstdOptions(block zstdBlock) []zstd.EOption {
	return []zstd.EOption{
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(cmp.Or(s.Level, 1))), zstd.WithEncoderCRC(s.Checksum),
		zstd.WithAllLitEntropyCompression(block.skewed), zstd.WithLowerEncoderMem(block.small),
		zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
	}
}

func newLZ4() encoder {
	var compressor lz4.Compressor
	return func(dst, src []byte) ([]byte, error) {
		size, err := compressor.CompressBlock(src, dst[len(dst):cap(dst)])
		return dst[:len(dst)+size], err
	}
}

type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func streamEncoder(writer streamWriter) encoder {
	return func(dst, src []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst)
		writer.Reset(out)
		_, err := writer.Write(src)
		err = errors.Join(err, writer.Close())
		return out.Bytes(), err
	}
}
