package encode

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/index"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/dict"
	"github.com/rugo/rugo/internal/text"
)

var errNotUTF8 = errors.New("a string is not valid UTF-8")

// byteArrays is the kind of strings, binary values and, without a length before
// each, of values of a fixed length.
type byteArrays struct {
	leaf    *Leaf
	entries dict.Strings
	// The bounds are of the open page's plain values, and of the chunk's other pages.
	page, chunk byteBounds
	nans        int64
	// isUsed marks the entries that the open page refers to.
	isUsed []bool
	// hashes are those of the plain values, for a bloom filter.
	hashes []uint64
	// The current values, laid out like [column.Strings].
	offsets []int32
	bytes   []byte
}

func newByteArrays(leaf *Leaf, allocator memory.Allocator) *byteArrays {
	bounds := byteBounds{order: orderOf(leaf)}
	return &byteArrays{leaf: leaf, entries: dict.NewStrings(allocator), page: bounds, chunk: bounds}
}

// prefix is the size of the length before each value.
func (b *byteArrays) prefix() int {
	if b.leaf.Type == meta.ByteArray {
		return 4
	}
	return 0
}

func (b *byteArrays) load(s *Scratch, c cells) (count, size int, err error) {
	if c.len() == 0 {
		return 0, 0, nil
	}
	if b.leaf.Type == meta.ByteArray {
		err = b.loadVarying(s, c)
	} else {
		err = b.loadFixed(s, c)
	}
	if err != nil {
		return 0, 0, err
	}
	count, size = len(b.offsets)-1, int(b.offsets[len(b.offsets)-1]-b.offsets[0])
	if b.leaf.isText() && !text.ValidStrings(b.offsets, b.bytes) {
		return 0, 0, errNotUTF8
	}
	return count, size + count*b.prefix(), nil
}

func (b *byteArrays) loadVarying(s *Scratch, c cells) error {
	offsets, base, err := offsetsOf(s, c)
	if err != nil {
		return err
	}
	bytes := column.RawBuffer(c.data, 2)[base:]
	b.offsets, b.bytes = arrays.DenseStrings(&s.offsets, &s.dense, offsets, bytes, c.live)
	return nil
}

func (b *byteArrays) loadFixed(s *Scratch, c cells) (err error) {
	width, length := b.leaf.arrowWidth(), b.leaf.typeLength
	if c.len()*length > largestPage {
		return tooLarge()
	}
	b.bytes = denseFixed(s, c, width)
	b.offsets = s.offsets.Reuse(len(b.bytes)/width + 1)
	for i := range b.offsets {
		b.offsets[i] = int32(i * length)
	}
	if b.leaf.IsFloat() {
		b.nans += arrays.CountNaNs(b.bytes, width)
	}
	if b.leaf.logical.Decimal != nil {
		b.bytes, err = reverseDecimals(s, b.bytes, width, length)
	}
	return err
}

func (b *byteArrays) unload() { b.offsets, b.bytes = nil, nil }

func (b *byteArrays) index(indexes []uint32, from, maxBytes int) int {
	b.entries.Warm(len(indexes))
	// An entry costs memory whatever its length, so their number is bounded too.
	done := b.entries.Insert(indexes, b.offsets[from:][:len(indexes)+1], b.bytes, maxBytes/16, maxBytes)
	b.isUsed = append(b.isUsed, make([]bool, b.entries.Len()-len(b.isUsed))...)
	isUsed := b.isUsed
	for _, entry := range indexes[:done] {
		isUsed[entry] = true
	}
	return done
}

func (b *byteArrays) appendPlain(dst *column.Vec[byte], from int) {
	b.page.observe(b.offsets[from:], b.bytes)
	b.hash(b.offsets[from:], b.bytes)
	b.spell(dst, b.offsets[from:], b.bytes)
}

func (b *byteArrays) hash(offsets []int32, bytes []byte) {
	for i := 1; b.leaf.HasBloom && i < len(offsets); i++ {
		b.hashes = append(b.hashes, index.Hash(bytes[offsets[i-1]:offsets[i]]))
	}
}

func (b *byteArrays) spell(dst *column.Vec[byte], offsets []int32, bytes []byte) {
	start, end := int(offsets[0]), int(offsets[len(offsets)-1])
	if b.prefix() == 0 {
		dst.Append(bytes[start:end]...)
		return
	}
	const stride = column.Slack
	plain := dst.Extend(end - start + 4*(len(offsets)-1))
	plain, at := plain[:cap(plain)], 0
	for _, offset := range offsets[1:] {
		length := int(offset) - start
		binary.LittleEndian.PutUint32(plain[at:], uint32(length))
		// Copying a fixed size takes no branch on the length. The next value, or the
		// slack, takes the excess.
		if length <= stride && start+stride <= len(bytes) {
			(*arrays.Block)(plain[at+4:]).Set((*arrays.Block)(bytes[start:]))
		} else {
			copy(plain[at+4:], bytes[start:offset])
		}
		start, at = int(offset), at+4+length
	}
}

func (b *byteArrays) dictionary() (entries, size int) {
	if b.entries.Len() == 0 {
		return 0, 0
	}
	_, bytes := b.entries.Entries()
	return b.entries.Len(), len(bytes) + b.entries.Len()*b.prefix()
}

func (b *byteArrays) appendEntries(dst *column.Vec[byte], count int) {
	offsets, bytes := b.entries.Entries()
	b.spell(dst, offsets[:count+1], bytes)
}

func (b *byteArrays) appendIndexed(dst *column.Vec[byte], indexes []uint32) {
	offsets, bytes := b.entries.Entries()
	for _, index := range indexes {
		b.spell(dst, offsets[index:index+2], bytes)
	}
}

func (b *byteArrays) endPage() meta.Statistics {
	offsets, bytes := b.entries.Entries()
	for from := 0; from < len(b.isUsed); from++ {
		to := from
		for to < len(b.isUsed) && b.isUsed[to] {
			to++
		}
		if to > from {
			b.page.observe(offsets[from:to+1], bytes)
		}
		from = to
	}
	clear(b.isUsed)
	if b.page.least != nil {
		b.chunk.observeOne(b.page.least)
		b.chunk.observeOne(b.page.greatest)
	}
	return b.page.finish()
}

func (b *byteArrays) finish() (meta.Statistics, []uint64) {
	b.hash(b.entries.Entries())
	statistics, hashes := b.chunk.finish(), b.hashes
	if b.leaf.IsFloat() {
		statistics.CountNaNs(b.nans)
	}
	b.nans, b.isUsed, b.hashes = 0, b.isUsed[:0], nil
	b.entries.Reset()
	return statistics, hashes
}

func (b *byteArrays) release() { b.entries.Release() }
