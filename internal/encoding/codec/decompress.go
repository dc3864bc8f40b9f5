package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rugo/rugo/internal/spare"
)

var errSize = errors.New("its size is not the declared one")

// Decompressor reuses the codecs' state. The zero value is ready to use, by any
// number of goroutines at once, and needs no closing.
type Decompressor struct {
	zstd   spare.Stock[*zstd.Decoder]
	gzip   spare.Stock[*gzip.Reader]
	brotli spare.Stock[*brotli.Reader]
}

// Decompress fills dst, and fails unless src holds exactly that much. It may
// overwrite dst's spare capacity, and is faster when there are 32 bytes of it.
func (d *Decompressor) Decompress(c Codec, dst, src []byte) error {
	if len(src) == 0 && len(dst) == 0 {
		return nil
	}
	var err error
	switch c {
	case None:
		err = sameSize(len(src), dst, nil)
		copy(dst, src)
	case Snappy:
		err = unsnappy(dst, src)
	case Zstd:
		var size int
		size, err = d.unzstd(dst, src)
		err = sameSize(size, dst, err)
	case Gzip:
		err = d.gunzip(dst, src)
	case Brotli:
		err = d.unbrotli(dst, src)
	case LZ4:
		err = unlz4(dst, src)
	case HadoopLZ4:
		// Some writers used this codec's number for bare blocks.
		if !unlz4Hadoop(dst, src) {
			err = unlz4(dst, src)
		}
	default:
		return fmt.Errorf("%s compression: %w", c, errors.ErrUnsupported)
	}
	if err != nil {
		return fmt.Errorf("damaged %s block: %w", c, err)
	}
	return nil
}

// ZstdUpTo is Decompress for a dst that src may not fill. It returns how much src held.
func (d *Decompressor) ZstdUpTo(dst, src []byte) (int, error) {
	size, err := d.unzstd(dst, src)
	if err != nil {
		return 0, fmt.Errorf("damaged %s block: %w", Zstd, err)
	}
	return size, nil
}

func sameSize(size int, dst []byte, err error) error {
	if err == nil && size != len(dst) {
		return errSize
	}
	return err
}

func unsnappy(dst, src []byte) error {
	size, err := s2.DecodedLen(src)
	if err = sameSize(size, dst, err); err == nil {
		_, err = s2.Decode(dst, src)
	}
	return err
}

func (d *Decompressor) unzstd(dst, src []byte) (_ int, err error) {
	decoder := d.zstd.Take()
	if decoder == nil {
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return 0, err
		}
	}
	defer d.zstd.Put(decoder)
	// This takes dst from the caches of other processors in bulk. The decoder reads back what it
	// writes, and so would wait for each line in turn.
	clear(dst)
	out, err := decoder.DecodeAll(src, dst[:0])
	if len(out) > len(dst) {
		return 0, errSize
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out) // The decoder wanted more spare capacity, and moved.
	}
	return len(out), err
}

func (d *Decompressor) gunzip(dst, src []byte) error {
	reader := d.gzip.Take()
	if reader == nil {
		reader = new(gzip.Reader)
	}
	defer d.gzip.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return readExactly(dst, reader)
}

func (d *Decompressor) unbrotli(dst, src []byte) error {
	reader := d.brotli.Take()
	if reader == nil {
		reader = new(brotli.Reader)
	}
	err := reader.Reset(bytes.NewReader(src))
	if err == nil {
		err = readExactly(dst, reader)
	}
	if err == nil { // After a failure, Reset keeps unread input.
		d.brotli.Put(reader)
	}
	return err
}

// readExactly reads on to the end of the stream, where its checksum is.
func readExactly(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		if errors.Is(err, io.EOF) {
			return errSize
		}
		return err
	}
	switch _, err := io.ReadFull(stream, make([]byte, 1)); {
	case err == nil:
		return errSize
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}

func unlz4(dst, src []byte) error {
	size, err := lz4.UncompressBlock(src, dst)
	return sameSize(size, dst, err)
}

// unlz4Hadoop reads frames of a big-endian raw size followed by blocks, each with
// a big-endian stored size, until that size is reached.
func unlz4Hadoop(dst, src []byte) bool {
	for len(src) >= 4 {
		size := int64(binary.BigEndian.Uint32(src))
		if size > int64(len(dst)) {
			return false
		}
		frame := dst[:size]
		dst, src = dst[size:], src[4:]
		for first := true; len(src) >= 4 && (first || len(frame) > 0); first = false {
			stored := int64(binary.BigEndian.Uint32(src))
			if stored > int64(len(src)-4) {
				return false
			}
			n, err := lz4.UncompressBlock(src[4:4+stored], frame)
			if err != nil {
				return false
			}
			frame, src = frame[n:], src[4+stored:]
		}
		if len(frame) > 0 {
			return false
		}
	}
	return len(src) == 0 && len(dst) == 0
}
