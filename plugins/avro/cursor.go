package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/rugo/rugo/core"
)

// maxBlockBytes bounds a block, stored or not, and what one row may grow into.
const maxBlockBytes = 1 << 30

var (
	errOverrun  = errors.New("a value runs past the end of its block")
	errTooLarge = fmt.Errorf("a block or row of over %d MiB is %w", maxBlockBytes>>20, core.ErrLimit)
)

// cursor reads Avro's binary encoding. After a fault it answers with zeros, so
// that a decoder checks once for each row.
type cursor struct {
	data []byte
	at   int
	// grown counts the memory taken by values that are stored in less, such as nulls.
	grown int
	err   error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

func (c *cursor) long() int64 {
	if c.at < len(c.data) && c.data[c.at] < 0x80 {
		b := int64(c.data[c.at])
		c.at++
		return b>>1 ^ -(b & 1)
	}
	value, size := binary.Varint(c.data[c.at:])
	if size <= 0 {
		c.fail(errOverrun)
		return 0
	}
	c.at += size
	return value
}

// index reads the number of a branch or a symbol.
func (c *cursor) index(count int) (int, bool) {
	index := c.long()
	if uint64(index) >= uint64(count) {
		c.fail(fmt.Errorf("a value is choice %d of a union or enum that has %d", index, count))
	}
	return int(index), c.err == nil
}

// take returns nil after a fault.
func (c *cursor) take(size int64) []byte {
	if uint64(size) > uint64(len(c.data)-c.at) {
		c.fail(errOverrun)
		return nil
	}
	c.at += int(size)
	return c.data[c.at-int(size) : c.at]
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// grow reports whether there is room for so many more bytes.
func (c *cursor) grow(bytes int) bool {
	if c.grown += bytes; c.grown > maxBlockBytes {
		c.fail(errTooLarge)
	}
	return c.err == nil
}

// items begins the next run of an array or map, and is zero after the last.
func (c *cursor) items() int {
	count := c.long()
	if count < 0 {
		count = -count
		c.long() // the run's size in bytes
	}
	// Items may be stored in no bytes at all.
	if uint64(count) > maxBlockBytes {
		c.fail(errTooLarge)
	}
	if !c.grow(int(count)) {
		return 0
	}
	return int(count)
}

// skip passes over a value.
func (c *cursor) skip(s *shape) {
	if s.wrapped || s.stored == "union" {
		branch, ok := c.index(s.branches)
		if !ok || branch == s.nullBranch {
			return
		}
		if !s.wrapped {
			c.skip(s.children[s.childOf(branch)])
			return
		}
	}
	switch s.stored {
	case "boolean", "int", "long", "enum":
		c.long()
	case "float":
		c.take(4)
	case "double":
		c.take(8)
	case "bytes", "string":
		c.bytes()
	case "fixed":
		c.take(int64(s.size))
	case "record":
		for _, field := range s.children {
			c.skip(field)
		}
	case "array", "map":
		for count := c.items(); count > 0; count = c.items() {
			for ; count > 0 && c.err == nil; count-- {
				c.skip(s.children[0])
			}
		}
	}
}

// childOf finds a union's branch among its children, which leave out the null.
func (s *shape) childOf(branch int) int {
	if s.nullBranch >= 0 && branch > s.nullBranch {
		return branch - 1
	}
	return branch
}
