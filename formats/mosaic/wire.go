package mosaic

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"unicode/utf8"
)

var (
	errTruncated = errors.New("it is cut short")
	errLongCount = errors.New("a count is longer than 32 bits")
	errNotUTF8   = errors.New("a string is not valid UTF-8")
)

// A cursor reads the format's primitives. After its first error it yields
// zeros, so a parser checks err once for each item and not for each field.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.rest, c.err = nil, err
	}
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.fail(errTruncated)
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) byte() byte {
	if b := c.take(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

func (c *cursor) uint64() uint64 {
	if b := c.take(8); len(b) == 8 {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

// count reads an unsigned LEB128 number of up to 32 bits.
func (c *cursor) count() int {
	value, size := binary.Uvarint(c.rest)
	switch {
	case size == 0:
		c.fail(errTruncated)
	case size < 0 || size > binary.MaxVarintLen32 || value > math.MaxUint32:
		c.fail(errLongCount)
	default:
		c.rest = c.rest[size:]
		return int(value)
	}
	return 0
}

// items reads the length of a list whose items take at least so many bytes
// each, which makes it safe to allocate for.
func (c *cursor) items(leastBytes int) int {
	n := c.count()
	if n*leastBytes > len(c.rest) {
		c.fail(errTruncated)
		return 0
	}
	return n
}

func (c *cursor) zigzag() int64 {
	value, size := binary.Varint(c.rest)
	if size <= 0 {
		c.fail(errTruncated)
		return 0
	}
	c.rest = c.rest[size:]
	return value
}

func (c *cursor) sized() []byte { return c.take(c.count()) }

func (c *cursor) string() string {
	text := c.sized()
	if !utf8.Valid(text) {
		c.fail(errNotUTF8)
	}
	return string(text)
}

// values steps over n values and returns them as they are stored.
func (c *cursor) values(k kind, n int) []byte {
	if !k.sized() {
		return c.take(n * k.storedWidth())
	}
	start := c.rest
	for i := 0; i < n && c.err == nil; i++ {
		c.sized()
	}
	if c.err != nil {
		return nil
	}
	return start[:len(start)-len(c.rest)]
}

func appendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendSized[T string | []byte](dst []byte, value T) []byte {
	return append(appendCount(dst, len(value)), value...)
}

func countSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func bitmapSize(bits int) int { return (bits + 7) / 8 }
