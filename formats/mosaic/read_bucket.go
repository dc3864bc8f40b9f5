package mosaic

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
)

// Encoding is how a physical column is stored in one row group.
type Encoding uint8

// The encodings, by their codes in a file.
const (
	Plain Encoding = iota
	Const
	Dict
	AllNull
)

func (e Encoding) String() string { return [...]string{"plain", "const", "dict", "all_null"}[e] }

// A page is the parts of one physical column in one row group, as they are stored.
type page struct {
	encoding Encoding
	hasNulls bool
	cells    int
	// valid counts the cells that are not null.
	valid int
	// table is the entries of a dictionary, or the one value of a constant.
	table   []byte
	entries int
	nulls   []byte
	// data is plain values or packed indexes.
	data []byte
}

func (p *page) readTable(c *cursor, k kind) {
	switch p.encoding {
	case Const:
		p.entries = 1
	case Dict:
		p.entries = c.count()
	case Plain, AllNull:
	}
	p.table = c.values(k, p.entries)
}

func (p *page) readNulls(c *cursor) {
	if p.encoding == AllNull {
		return
	}
	p.valid = p.cells
	if p.hasNulls {
		if p.nulls = c.take(bitmapSize(p.cells)); c.err == nil {
			p.valid -= bitutil.CountSetBits(p.nulls, 0, p.cells)
		}
	}
}

func (p *page) readData(c *cursor, k kind) {
	switch p.encoding {
	case Plain:
		p.data = c.values(k, p.valid)
	case Dict:
		p.data = c.take(bitpack.Size(p.valid, bitpack.IndexWidth(p.entries)))
	case Const, AllNull:
	}
}

// A bucket is what has been read of one bucket of one row group.
type bucket struct {
	*bucketPlan
	file   *File
	extent extent
	pages  []page
	// slots has each page's size in the file, if the bucket is paged.
	slots []int
	// memory holds what the pages point into.
	memory []column.Vec[byte]
	room   *allowance
}

// An allowance is how many more bytes one row group may decompress to.
type allowance struct{ atomic.Int64 }

func (f *File) newAllowance() *allowance {
	a := new(allowance)
	a.Store(2<<30 + 32*f.footer.schemaOffset)
	return a
}

func (a *allowance) take(bytes int) error {
	if a.Add(-int64(bytes)) < 0 {
		return fmt.Errorf("a row group decompresses to over 2 GiB, out of all proportion to the file: %w", core.ErrLimit)
	}
	return nil
}

// newBucket returns a bucket whose columns are null until they are loaded.
func (f *File) newBucket(group *rowGroup, plan *bucketPlan, room *allowance) *bucket {
	b := &bucket{bucketPlan: plan, file: f, extent: group.bucket(plan.number), room: room}
	b.pages = make([]page, len(plan.columns))
	for i := range b.pages {
		b.pages[i].encoding = AllNull
		if i < plan.topLevel {
			b.pages[i].cells = group.rows
		}
	}
	return b
}

func (b *bucket) release() {
	for i := range b.memory {
		b.memory[i].Release()
	}
}

// load reads the pages for which wanted is true, and others if they come along.
func (b *bucket) load(wanted func(place int) bool) error {
	switch {
	case b.extent.empty():
		return nil
	case !b.extent.paged():
		return b.loadMonolith()
	}
	offset, err := b.loadSlots()
	for place := 0; place < len(b.slots) && err == nil; place++ {
		if b.slots[place] > 0 && wanted(place) {
			err = b.loadPage(place, offset)
		}
		offset += int64(b.slots[place])
	}
	return err
}

func (b *bucket) damaged(err error) error {
	return damaged(fmt.Sprintf("bucket at byte %d", b.extent.offset), err)
}

func (b *bucket) inflate(piece []byte, declared int) ([]byte, error) {
	if err := b.room.take(min(declared, maxPieceBytes)); err != nil {
		return nil, err
	}
	content, err := b.file.inflate(piece, declared)
	b.memory = append(b.memory, content)
	return content.Values, b.damaged(err)
}

func (b *bucket) loadMonolith() error {
	if err := b.room.take(b.extent.stored); err != nil {
		return err
	}
	stored, err := b.file.read(b.extent.offset, b.extent.stored)
	if err != nil {
		return err
	}
	payload := stored.Values
	if b.file.footer.zstd {
		defer stored.Release()
		if payload, err = b.inflate(payload, b.extent.payload); err != nil {
			return err
		}
	} else {
		b.memory = append(b.memory, stored)
	}
	return b.damaged(b.parseMonolith(&cursor{rest: payload}))
}

var errChildCount = errors.New("its number of child columns is not the schema's")

func (b *bucket) parseMonolith(c *cursor) error {
	if b.childCount() > 0 {
		c.count() // The number of top-level columns, which Paimon does not check.
		if c.count() != b.childCount() {
			c.fail(errChildCount)
		}
		for i := b.topLevel; i < len(b.pages); i++ {
			b.pages[i].cells = c.count()
		}
	}
	codes, flags := c.take(bitmapSize(2*len(b.pages))), c.take(bitmapSize(len(b.pages)))
	if c.err != nil {
		return c.err
	}
	for i := range b.pages {
		b.pages[i].encoding = Encoding(codes[i/4] >> (i % 4 * 2) & 3)
		b.pages[i].hasNulls = bitutil.BitIsSet(flags, i)
	}
	for _, encoding := range []Encoding{Const, Dict} {
		for i := range b.pages {
			if b.pages[i].encoding == encoding {
				b.pages[i].readTable(c, b.columns[i].kind)
			}
		}
	}
	for i := range b.pages {
		b.pages[i].readNulls(c)
	}
	for i := range b.pages {
		b.pages[i].readData(c, b.columns[i].kind)
	}
	return c.err
}

func (b *bucketPlan) pagedHeadSize() int {
	if b.childCount() == 0 {
		return 4 * len(b.columns)
	}
	return 2 + 4*b.childCount() + 4*len(b.columns)
}

// loadSlots reads the head of a paged bucket, and returns where the slots start.
func (b *bucket) loadSlots() (int64, error) {
	head := make([]byte, b.pagedHeadSize())
	switch {
	case !b.file.footer.zstd:
		return 0, b.damaged(errors.New("it is paged, but the file is not compressed"))
	case len(head) > b.extent.stored:
		return 0, b.damaged(errTruncated)
	}
	if err := core.ReadFull(b.file.src, head, b.extent.offset); err != nil {
		return 0, err
	}
	if b.childCount() > 0 && int(binary.LittleEndian.Uint16(head)) != b.childCount() {
		return 0, b.damaged(errChildCount)
	}
	for i := range b.childCount() {
		b.pages[b.topLevel+i].cells = int(binary.LittleEndian.Uint32(head[2+4*i:]))
	}
	b.slots = make([]int, len(b.pages))
	total, sizes := len(head), head[len(head)-4*len(b.slots):]
	for i := range b.slots {
		b.slots[i] = int(binary.LittleEndian.Uint32(sizes[4*i:]))
		total += b.slots[i]
	}
	if total != b.extent.stored {
		return 0, b.damaged(errors.New("its slots do not add up to its size"))
	}
	return b.extent.offset + int64(len(head)), nil
}

func (b *bucket) loadPage(place int, offset int64) error {
	slot, err := b.file.read(offset, b.slots[place])
	if err != nil {
		return err
	}
	defer slot.Release()
	c := &cursor{rest: slot.Values}
	declared := c.count()
	if c.err != nil {
		return b.damaged(c.err)
	}
	if c.rest, err = b.inflate(c.rest, declared); err != nil {
		return b.inColumn(place, err)
	}
	if b.pages[place].parse(c, b.columns[place].kind); c.err != nil {
		return b.inColumn(place, b.damaged(c.err))
	}
	return nil
}

func (p *page) parse(c *cursor, k kind) {
	code, flags := c.byte(), c.byte()
	if code > byte(AllNull) {
		c.fail(fmt.Errorf("encoding %d is unknown", code))
		return
	}
	p.encoding, p.hasNulls = Encoding(code), flags&1 != 0
	p.readTable(c, k)
	p.readNulls(c)
	if p.encoding == Plain && k.sized() {
		// Nothing follows them, so there is no need to walk to their end.
		p.data = c.rest
		return
	}
	p.readData(c, k)
}

// slotSize includes the column's children, and is 0 unless the bucket is paged.
func (b *bucket) slotSize(place int) int {
	if b.slots == nil {
		return 0
	}
	size := b.slots[place]
	for _, child := range b.columns[place].children {
		size += b.slotSize(child)
	}
	return size
}
