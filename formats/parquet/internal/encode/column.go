// Package encode turns Arrow arrays into the pages of Parquet column chunks.
package encode

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/index"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/encoding/codec"
)

// Settings are what the columns of a file share.
type Settings struct {
	Allocator  memory.Allocator
	Compressor *codec.Compressor
	// PageBytes is the size, before compression, from which a page is ended.
	PageBytes int
	// DictionaryBytes is the most that a dictionary page holds.
	DictionaryBytes int
	// GroupRows is how many rows the first row group is expected to have.
	GroupRows int
}

// A page also ends at so many slots, since readers decode a page at a time.
const pageSlots = 1 << 17

// values encodes the values of one leaf, a page at a time.
type values interface {
	// add takes the live cells, and returns how many they were. It is told how many
	// rows the chunk has with them.
	add(s *Scratch, c cells, rows int) (int, error)
	// isFull reports whether the open page should end.
	isFull() bool
	// held is the size of the open page and the dictionary.
	held() int
	// flush ends the open page, which may be the chunk's last.
	flush(s *Scratch, last bool) (body, meta.Encoding)
	// endPage follows flush, and returns that page's bounds.
	endPage() meta.Statistics
	// finish ends the chunk. It returns its bounds, the hashes for any bloom filter, and its
	// dictionary if it has one.
	finish() (meta.Statistics, []uint64, *Page)
	release()
}

// Column encodes the chunks of one leaf, one after another. It holds a page and a
// dictionary, and nothing of the arrays that it is given.
type Column struct {
	leaf     *Leaf
	values   values
	def, rep levels

	pageSlots, pageNulls int
	// Of the open chunk. The pages are those that have ended.
	pages        []index.Page
	rows         int
	slots, nulls int64
}

// NewColumn returns an encoder that has allocated no buffer yet.
func NewColumn(leaf *Leaf, settings *Settings) Column {
	return Column{
		leaf: leaf, values: newValues(leaf, settings),
		def: newLevels(settings.Allocator, leaf.maxDef), rep: newLevels(settings.Allocator, leaf.maxRep),
	}
}

// Add encodes some rows of the leaf's top-level column. It returns a page if they
// filled one: a page ends only between calls, and so between rows.
func (c *Column) Add(s *Scratch, data arrow.ArrayData, from, to int) (*Page, error) {
	shredded, err := shred(s, c.leaf, data, from, to)
	if err != nil {
		return nil, err
	}
	c.addLevels(s, &shredded)
	c.rows += to - from
	count, err := c.values.add(s, shredded.cells, c.rows)
	if err != nil {
		return nil, err
	}
	c.pageSlots += shredded.slots
	c.pageNulls += shredded.slots - count
	c.slots += int64(shredded.slots)
	c.nulls += int64(shredded.slots - count)
	if c.Held() > largestPage || c.pageSlots > math.MaxInt32 {
		return nil, tooLarge()
	}
	if c.pageSlots >= pageSlots || c.values.isFull() {
		return c.flush(s, false), nil
	}
	return nil, nil
}

func tooLarge() error { return fmt.Errorf("a row too large for a Parquet page is %w", core.ErrLimit) }

func (c *Column) addLevels(s *Scratch, shredded *shredder) {
	c.rep.Append(shredded.rep)
	switch {
	case shredded.def != nil:
		c.def.packCounted(s)
		c.def.Append(shredded.def)
	case shredded.live.Bits != nil:
		c.def.packCounted(s)
		c.def.appendBits(shredded.live, shredded.slots)
	default:
		c.def.counted += shredded.slots
	}
}

// Held is about how many bytes the column has encoded and not yet given out.
func (c *Column) Held() int {
	return c.values.held() + len(c.def.Bytes.Values) + len(c.rep.Bytes.Values)
}

func (c *Column) flush(s *Scratch, last bool) *Page {
	s.levels.Reset()
	c.rep.flush(s, &s.levels)
	c.def.flush(s, &s.levels)
	body, encoding := c.values.flush(s, last)
	body.prepend(s.levels.Values)
	page := &Page{Type: meta.DataPage, Encoding: encoding, Values: c.pageSlots, body: body}
	if len(c.pages) > 0 {
		page.FirstRow = c.pages[len(c.pages)-1].To
	}
	described := index.Page{From: page.FirstRow, To: int64(c.rows), Statistics: c.values.endPage(), IsNull: c.pageNulls == c.pageSlots}
	described.Statistics.NullCount = meta.Some(int64(c.pageNulls))
	c.pages = append(c.pages, described)
	c.pageSlots, c.pageNulls = 0, 0
	return page
}

// Summary describes a finished chunk.
type Summary struct {
	NumValues  int64
	Statistics meta.Statistics
	// These are encoded, and nil if the chunk has none.
	ColumnIndex, Bloom []byte
}

// Finish ends the chunk, and returns its last data page and its dictionary page.
// Either may be nil.
func (c *Column) Finish(s *Scratch) (data, dictionary *Page, summary Summary) {
	if c.pageSlots > 0 {
		data = c.flush(s, true)
	}
	var hashes []uint64
	summary.Statistics, hashes, dictionary = c.values.finish()
	if c.leaf.logical.Unknown != nil { // Its order is unknown too.
		summary.Statistics = meta.Statistics{}
	}
	summary.NumValues, summary.Statistics.NullCount = c.slots, meta.Some(c.nulls)
	summary.ColumnIndex = index.EncodeBounds(summary.Statistics, c.pages)
	if c.leaf.HasBloom {
		summary.Bloom = index.EncodeBloom(append(hashes, c.leaf.equalFloats()...))
	}
	c.rows, c.slots, c.nulls, c.pages = 0, 0, 0, nil
	return data, dictionary, summary
}

// Release frees the column's memory.
func (c *Column) Release() {
	c.values.release()
	c.def.Bytes.Release()
	c.rep.Bytes.Release()
}

func newValues(leaf *Leaf, settings *Settings) values {
	allocator, unsigned := settings.Allocator, leaf.logical.Integer != nil && !leaf.logical.Integer.IsSigned
	var of kind
	switch {
	case leaf.Type == meta.Boolean:
		return newBooleans(allocator)
	case leaf.Type == meta.Int32 && unsigned:
		of = newNumbers[uint32, int32](leaf, allocator)
	case leaf.Type == meta.Int32:
		of = newNumbers[int32, int32](leaf, allocator)
	case leaf.Type == meta.Int64 && unsigned:
		of = newNumbers[uint64, int64](leaf, allocator)
	case leaf.Type == meta.Int64:
		of = newNumbers[int64, int64](leaf, allocator)
	case leaf.Type == meta.Float:
		of = newNumbers[float32, int32](leaf, allocator)
	case leaf.Type == meta.Double:
		of = newNumbers[float64, int64](leaf, allocator)
	default:
		of = newByteArrays(leaf, allocator)
	}
	return newAdaptive(of, settings)
}
