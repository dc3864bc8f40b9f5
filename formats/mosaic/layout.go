package mosaic

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Column is a top-level column as it is stored.
type Column struct {
	Field
	Bucket int
}

// Columns lists the stored columns in the user's order.
func (f *File) Columns() []Column {
	columns := make([]Column, len(f.schema.order))
	for i, sorted := range f.schema.order {
		columns[i] = Column{f.schema.fields[sorted], f.schema.bucketOf(sorted)}
	}
	return columns
}

// NumBuckets is how many buckets the columns are dealt into.
func (f *File) NumBuckets() int { return f.footer.buckets }

// NumRowGroups bounds the row group numbers that other methods take.
func (f *File) NumRowGroups() int { return len(f.groups) }

// Rows is the size of a row group.
func (f *File) Rows(group int) int { return f.groups[group].rows }

// Compression is zstd or none.
func (f *File) Compression() string {
	if f.footer.zstd {
		return "zstd"
	}
	return "none"
}

// Bucket describes one bucket of a row group.
type Bucket struct {
	// Kind is monolithic, paged or empty.
	Kind   string
	Offset int64
	Size   int
	// Uncompressed is recorded only for a monolithic bucket, and otherwise 0.
	Uncompressed int
	// Columns are in sorted order.
	Columns []string
}

// Buckets describes every bucket of a row group, from the index.
func (f *File) Buckets(group int) []Bucket {
	buckets := make([]Bucket, f.footer.buckets)
	for number := range buckets {
		e := f.groups[group].bucket(number)
		b := Bucket{Kind: "monolithic", Offset: e.offset, Size: e.stored, Uncompressed: e.payload, Columns: []string{}}
		if e.empty() {
			b.Kind = "empty"
		} else if e.paged() {
			b.Kind = "paged"
		}
		from, to := f.schema.span(number)
		for i := from; i < to; i++ {
			b.Columns = append(b.Columns, f.schema.fields[i].Name)
		}
		buckets[number] = b
	}
	return buckets
}

// Stat is the statistics of one column in one row group.
type Stat struct {
	Column string
	Nulls  int
	// Bounds is the least value and the greatest, of which either may be NaN. It is
	// nil if all cells are null, or if the format defines no order for the type.
	Bounds arrow.Array
}

// Stats returns a row group's statistics in stored order.
func (f *File) Stats(group int) ([]Stat, error) {
	stats := make([]Stat, len(f.groups[group].stats))
	for i, s := range f.groups[group].stats {
		bounds, err := f.bounds(s)
		if err != nil {
			return nil, err
		}
		stats[i] = Stat{Column: f.schema.fields[s.column].Name, Nulls: s.nulls, Bounds: bounds}
	}
	return stats, nil
}

func (f *File) bounds(s stat) (bounds arrow.Array, err error) {
	if field := &f.schema.fields[s.column]; len(s.bounds) > 0 && kindOf(field.Type).hasBounds() {
		if bounds, err = decodeValues(field, s.bounds, 2); err != nil {
			err = f.inFile(&core.DataError{Column: field.Name, Err: damaged("statistics", err)})
		}
	}
	return bounds, err
}

// storedColumns returns the sorted indexes of the named stored columns, or of
// all for nil, in the user's order.
func (f *File) storedColumns(names []string) ([]int, error) {
	_, positions, err := core.Project(f.stored, names)
	slices.Sort(positions)
	positions = slices.Compact(positions)
	for i, position := range positions {
		positions[i] = f.schema.order[position]
	}
	return positions, err
}

// Page describes a top-level column in one row group.
type Page struct {
	Column string
	Bucket int
	// Encoding is that of the lengths, for an array or a map.
	Encoding string
	// SlotSize includes the column's children, and is 0 in a monolithic bucket.
	SlotSize int
}

// Pages describes the named stored columns, or all for nil, in sorted order. It
// has to decompress them.
func (f *File) Pages(group int, columns []string) ([]Page, error) {
	pages := []Page{}
	err := f.eachPage(group, columns, func(b *bucket, place int) error {
		pages = append(pages, Page{b.columns[place].Name, b.number, b.pages[place].encoding.String(), b.slotSize(place)})
		return nil
	})
	return pages, err
}

// Dictionary returns a stored column's entries in one row group. It is nil for a
// column that is not dictionary-encoded there, and for an array or a map.
func (f *File) Dictionary(group int, name string) (entries arrow.Array, err error) {
	err = f.eachPage(group, []string{name}, func(b *bucket, place int) (err error) {
		entries, err = b.dictionary(place)
		return err
	})
	return entries, err
}

func (b *bucket) dictionary(place int) (arrow.Array, error) {
	p, of := &b.pages[place], &b.columns[place]
	if p.encoding != Dict || of.kind == lengthKind {
		return nil, nil
	}
	entries, err := decodeValues(of.Field, p.table, p.entries)
	if err != nil {
		return nil, b.inColumn(place, b.damaged(err))
	}
	return entries, nil
}

// eachPage loads the named top-level columns, a bucket at a time.
func (f *File) eachPage(group int, columns []string, visit func(b *bucket, place int) error) error {
	sorted, err := f.storedColumns(columns)
	if err != nil {
		return err
	}
	for _, r := range f.schema.requests(sorted) {
		b := f.newBucket(&f.groups[group], r.plan, f.newAllowance())
		err := b.load(func(place int) bool { return place < b.topLevel && r.wants(place) })
		for place := 0; place < b.topLevel && err == nil; place++ {
			if r.wants(place) {
				err = visit(b, place)
			}
		}
		if b.release(); err != nil {
			return f.inFile(err)
		}
	}
	return nil
}

// ColumnSize is the bytes that a stored column takes in the file.
type ColumnSize struct {
	Column string
	Bytes  int64
	// Approximate says that it includes an equal share of a monolithic bucket.
	Approximate bool
}

// ColumnSizes measures the named stored columns, or all for nil, in the user's
// order. It reads only the heads of paged buckets.
func (f *File) ColumnSizes(columns []string) ([]ColumnSize, error) {
	sorted, err := f.storedColumns(columns)
	if err != nil {
		return nil, err
	}
	sizes := make([]ColumnSize, len(sorted))
	for i, index := range sorted {
		sizes[i].Column = f.schema.fields[index].Name
	}
	for _, r := range f.schema.requests(sorted) {
		for group := range f.groups {
			shares, approximate, err := f.shares(&f.groups[group], r.plan)
			if err != nil {
				return nil, f.inFile(err)
			}
			for place, output := range r.outputs {
				if output >= 0 {
					sizes[output].Bytes += int64(shares[place])
					sizes[output].Approximate = sizes[output].Approximate || approximate
				}
			}
		}
	}
	return sizes, nil
}

// shares divides a bucket's size among its top-level columns.
func (f *File) shares(group *rowGroup, plan *bucketPlan) (shares []int, approximate bool, err error) {
	e := group.bucket(plan.number)
	shares = make([]int, plan.topLevel)
	if !e.paged() {
		for place := range shares {
			shares[place] = (e.stored + len(shares) - 1 - place) / len(shares)
		}
		return shares, !e.empty() && len(shares) > 1, nil
	}
	b := f.newBucket(group, plan, nil)
	_, err = b.loadSlots()
	for place := range shares {
		shares[place] = b.slotSize(place)
	}
	return shares, false, err
}
