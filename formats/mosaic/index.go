package mosaic

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/rugo/rugo/internal/arrays"
)

// Magic ends every file, and Version is the one version that there is.
const (
	Magic   = "MOSA"
	Version = 1
)

const footerSize = 32

type footer struct {
	indexOffset, schemaOffset int64
	buckets, rowGroups        int
	zstd                      bool
}

func (f footer) append(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(f.indexOffset))
	dst = binary.BigEndian.AppendUint64(dst, uint64(f.schemaOffset))
	dst = binary.BigEndian.AppendUint32(dst, uint32(f.buckets))
	dst = binary.BigEndian.AppendUint32(dst, uint32(f.rowGroups))
	compression := byte(arrays.OneIf(f.zstd))
	return append(append(dst, compression, Version, 0, 0), Magic...)
}

// parseFooter reads the footer that starts at the offset given.
func parseFooter(b [footerSize]byte, offset int64) (footer, error) {
	f := footer{
		indexOffset:  int64(binary.BigEndian.Uint64(b[0:])),
		schemaOffset: int64(binary.BigEndian.Uint64(b[8:])),
		buckets:      int(binary.BigEndian.Uint32(b[16:])),
		rowGroups:    int(binary.BigEndian.Uint32(b[20:])),
		zstd:         b[24] == 1,
	}
	switch {
	case string(b[28:]) != Magic:
		return f, errors.New("bad magic bytes: not a Mosaic file, or one that is cut short")
	case b[25] != Version:
		return f, fmt.Errorf("unsupported version: %d", b[25])
	case b[24] > 1:
		return f, fmt.Errorf("unsupported compression: %d", b[24])
	case f.schemaOffset < 0 || f.indexOffset < 4 || f.schemaOffset > f.indexOffset-4 || f.indexOffset > offset:
		return f, errors.New("damaged footer: its offsets lie outside the file")
	case f.buckets == 0:
		return f, errors.New("damaged footer: there are no buckets")
	}
	return f, nil
}

// A rowGroup is one entry of the index.
type rowGroup struct {
	rows    int
	buckets []extent // by ascending number
	stats   []stat
}

// An extent is where a bucket of one row group is stored.
type extent struct {
	number int
	offset int64
	stored int
	// payload is the size of a monolithic bucket once decompressed, and 0 for a paged one.
	payload int
}

func (e extent) empty() bool { return e.stored == 0 }
func (e extent) paged() bool { return e.stored > 0 && e.payload == 0 }

type stat struct {
	column int // sorted index
	nulls  int
	// bounds is the least value then the greatest, as stored. It is empty when
	// all cells are null.
	bounds []byte
}

// bucket returns an empty extent for a bucket that is not listed.
func (g *rowGroup) bucket(number int) extent {
	i, found := slices.BinarySearchFunc(g.buckets, number, func(e extent, n int) int { return cmp.Compare(e.number, n) })
	if !found {
		return extent{number: number}
	}
	return g.buckets[i]
}

func (g *rowGroup) append(dst []byte) []byte {
	dst = appendCount(appendCount(dst, g.rows), len(g.buckets))
	for _, e := range g.buckets {
		dst = binary.BigEndian.AppendUint64(appendCount(dst, e.number), uint64(e.offset))
		dst = appendCount(appendCount(dst, e.stored), e.payload)
	}
	dst = appendCount(dst, len(g.stats))
	for _, s := range g.stats {
		dst = append(appendCount(appendCount(dst, s.column), s.nulls), s.bounds...)
	}
	return dst
}

func parseIndex(index []byte, f footer, s *schema) ([]rowGroup, error) {
	if 3*f.rowGroups > len(index) {
		return nil, errTruncated
	}
	c := &cursor{rest: index}
	var groups []rowGroup
	for len(groups) < f.rowGroups && c.err == nil {
		g := rowGroup{rows: c.count(), buckets: parseExtents(c, f)}
		g.stats = parseStats(c, s, g.rows)
		groups = append(groups, g)
	}
	if len(c.rest) > 0 {
		c.fail(errors.New("bytes follow its last row group"))
	}
	return groups, c.err
}

func parseExtents(c *cursor, f footer) []extent {
	extents := make([]extent, c.items(11))
	for i := range extents {
		e := extent{number: c.count(), offset: int64(c.uint64()), stored: c.count(), payload: c.count()}
		switch {
		case e.number >= f.buckets:
			c.fail(fmt.Errorf("it lists bucket %d of %d", e.number, f.buckets))
		case e.empty() && e.payload > 0:
			c.fail(fmt.Errorf("bucket %d has content but no size", e.number))
		case e.offset < 0 || e.offset > f.schemaOffset-int64(e.stored):
			c.fail(fmt.Errorf("bucket %d lies outside the file's data", e.number))
		}
		extents[i] = e
	}
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.number, b.number) })
	for i := 1; i < len(extents); i++ {
		if extents[i].number == extents[i-1].number {
			c.fail(errors.New("it lists a bucket twice"))
		}
	}
	return extents
}

func parseStats(c *cursor, s *schema, rows int) []stat {
	stats := make([]stat, c.items(2))
	for i := range stats {
		st := stat{column: c.count(), nulls: c.count()}
		if st.column >= len(s.fields) || st.nulls > rows {
			c.fail(errors.New("a statistic names no column, or counts more nulls than rows"))
			return nil
		}
		if st.nulls < rows {
			st.bounds = c.values(kindOf(s.fields[st.column].Type), 2)
		}
		stats[i] = st
	}
	return stats
}

// zstd checks the buckets and the schema, but nothing in the format checks the
// index, where one wrong bit can drop rows. So rugo seals a compressed file with
// the index's checksum, in a gap before the schema that other readers never see.
const (
	sealMark = "RUGO:INDEX:1"
	sealSize = len(sealMark) + crc32.Size
)

func appendSeal(dst, index []byte) []byte {
	return binary.BigEndian.AppendUint32(append(dst, sealMark...), crc32.ChecksumIEEE(index))
}
