package mosaic

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// An openBucket is one bucket of the row group that is being written.
type openBucket struct {
	*bucketPlan
	encoders []encoder
}

func (b openBucket) held() (bytes int64) {
	for i := range b.encoders {
		bytes += int64(b.encoders[i].held())
	}
	return bytes
}

func releaseBuckets(buckets []openBucket) {
	for _, b := range buckets {
		for i := range b.encoders {
			b.encoders[i].release()
		}
	}
}

// A part is some consecutive buckets of a row group, ready for the file. Its
// extents count from its own start.
type part struct {
	rowGroup
	content column.Vec[byte]
	// held is the memory that its buckets took before they were compressed.
	held int64
	last bool
}

func (p *part) release() { p.content.Release() }

func (p *part) add(b openBucket, set *settings, work *scratch) error {
	pages := make([]page, len(b.encoders))
	for i := range pages {
		pages[i] = b.encoders[i].finish(work)
	}
	for i := range b.topLevel {
		if !set.stats[b.first+i] {
			continue
		}
		if least, greatest := boundsOf(&pages[i], &b.columns[i]); len(least)+len(greatest) <= set.boundsBytes {
			p.stats = append(p.stats, stat{column: b.first + i, nulls: p.rows - pages[i].valid, bounds: slices.Concat(least, greatest)})
		}
	}

	e := extent{number: b.number, offset: int64(len(p.content.Values))}
	var err error
	if pieces := b.monolith(pages); set.paged(b.bucketPlan, pages, sizeOf(pieces)) {
		err = p.addPaged(b.bucketPlan, pages, set, work)
	} else {
		e.payload, err = sizeOf(pieces), set.compress(&p.content, pieces, work)
	}
	e.stored = len(p.content.Values) - int(e.offset)
	p.buckets = append(p.buckets, e)
	return err
}

func sizeOf(pieces [][]byte) (size int) {
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}

// tablePieces is the value of a constant, or the table of a dictionary.
func (p *page) tablePieces() [][]byte {
	if p.encoding == Dict {
		return [][]byte{appendCount(nil, p.entries), p.table}
	}
	return [][]byte{p.table}
}

// monolith returns the pieces of a monolithic payload, in order.
func (b *bucketPlan) monolith(pages []page) [][]byte {
	var head []byte
	if b.childCount() > 0 {
		head = appendCount(appendCount(head, b.topLevel), b.childCount())
		for _, child := range pages[b.topLevel:] {
			head = appendCount(head, child.cells)
		}
	}
	codes, flags := make([]byte, bitmapSize(2*len(pages))), make([]byte, bitmapSize(len(pages)))
	for i := range pages {
		codes[i/4] |= byte(pages[i].encoding) << (i % 4 * 2)
		flags[i/8] |= pages[i].flags() << (i % 8)
	}
	pieces := [][]byte{head, codes, flags}
	for _, encoding := range []Encoding{Const, Dict} {
		for i := range pages {
			if pages[i].encoding == encoding {
				pieces = append(pieces, pages[i].tablePieces()...)
			}
		}
	}
	for i := range pages {
		pieces = append(pieces, pages[i].nulls)
	}
	for i := range pages {
		pieces = append(pieces, pages[i].data)
	}
	return pieces
}

func (p *page) flags() byte { return byte(arrays.OneIf(p.hasNulls)) }

// paged reports whether a bucket's columns are large enough to be compressed
// one by one, or too large to be compressed together.
func (set *settings) paged(b *bucketPlan, pages []page, monolithSize int) bool {
	if !set.zstd || b.childCount() > math.MaxUint16 {
		return false
	}
	weight, weighed := 0, 0
	for i := range pages {
		p := &pages[i]
		if p.encoding == Dict {
			weight += sizeOf(p.tablePieces())
		}
		if size := len(p.nulls) + len(p.data); size > 0 {
			weight, weighed = weight+size, weighed+1
		}
	}
	return monolithSize > maxPieceBytes || monolithSize >= set.pageThreshold && weighed > 0 && weight/weighed >= set.pageThreshold
}

func (p *part) addPaged(b *bucketPlan, pages []page, set *settings, work *scratch) error {
	start := len(p.content.Values)
	p.content.Extend(b.pagedHeadSize())
	var head []byte
	if b.childCount() > 0 {
		head = binary.LittleEndian.AppendUint16(head, uint16(b.childCount()))
		for _, child := range pages[b.topLevel:] {
			head = binary.LittleEndian.AppendUint32(head, uint32(child.cells))
		}
	}
	for i := range pages {
		slotStart := len(p.content.Values)
		if page := &pages[i]; page.encoding != AllNull {
			pieces := slices.Concat([][]byte{{byte(page.encoding), page.flags()}}, page.tablePieces(), [][]byte{page.nulls, page.data})
			p.content.Append(appendCount(nil, sizeOf(pieces))...)
			if err := set.compress(&p.content, pieces, work); err != nil {
				return b.inColumn(i, err)
			}
		}
		head = binary.LittleEndian.AppendUint32(head, uint32(len(p.content.Values)-slotStart))
	}
	copy(p.content.Values[start:], head)
	return nil
}

// compress appends the pieces to dst as one.
func (set *settings) compress(dst *column.Vec[byte], pieces [][]byte, work *scratch) (err error) {
	size, whole := sizeOf(pieces), dst
	if set.zstd {
		if size > maxPieceBytes {
			return fmt.Errorf("one row takes more than the %d bytes that Mosaic can compress: %w", maxPieceBytes, core.ErrLimit)
		}
		whole = &work.dense
		whole.Reset()
	}
	whole.Reserve(size)
	for _, piece := range pieces {
		whole.Append(piece...)
	}
	if set.zstd {
		dst.Reserve(set.compressor.Bound(size))
		dst.Values, err = set.compressor.Append(dst.Values, whole.Values)
	}
	return err
}
