package mosaic

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

type view struct {
	core.View
	// heading lists the table's columns, as [core.NewViewTable] takes them.
	heading string
	// Either whole fills the table, or perGroup adds the rows of one row group.
	whole    func(f *File, t *viewTable) error
	perGroup func(f *File, t *viewTable, group int) error
}

func views() []view {
	return []view{
		{
			View:    core.View{Name: "meta", Summary: "row groups and their statistics"},
			heading: "#row_group #rows column #null_count min max", perGroup: (*File).viewMeta,
		},
		{
			View:    core.View{Name: "footer", Summary: "the file's footer"},
			heading: "key value", whole: (*File).viewFooter,
		},
		{
			View:    core.View{Name: "buckets", Summary: "the layout, size and columns of each bucket"},
			heading: "#row_group #bucket kind #bytes #raw_bytes #offset columns", perGroup: (*File).viewBuckets,
		},
		{
			View:    core.View{Name: "pages", Summary: "the encoding and size of each page"},
			heading: "#row_group column #bucket encoding #bytes", perGroup: (*File).viewPages,
		},
		{
			View:    core.View{Name: "dictionary", Summary: "the entries of dictionary-encoded columns"},
			heading: "#row_group column #index value", perGroup: (*File).viewDictionary,
		},
		{
			View:    core.View{Name: "column-size", Summary: "the bytes that each column takes"},
			heading: "column #bytes ?approximate", whole: (*File).viewColumnSize,
		},
	}
}

func describeViews() []core.View {
	var described []core.View
	for _, v := range views() {
		described = append(described, v.View)
	}
	return described
}

// View implements [core.Inspector]. Its tables are of the stored columns.
func (f *File) View(ctx context.Context, name string, columns []string) (arrow.RecordBatch, error) {
	for _, v := range views() {
		if v.Name != name {
			continue
		}
		t, err := f.newViewTable(v.heading, columns)
		if err == nil && v.whole != nil {
			err = v.whole(f, t)
		}
		for group := 0; err == nil && v.perGroup != nil && group < len(f.groups); group++ {
			if err = ctx.Err(); err == nil {
				err = v.perGroup(f, t, group)
			}
		}
		if err != nil {
			return nil, err
		}
		return t.Batch(), nil
	}
	return nil, core.Unsupported("Mosaic files have no view named %q", name)
}

type viewTable struct {
	core.ViewTable
	// names are the stored columns to show, and shown is the same as a set.
	names []string
	shown map[string]bool
	// asked says that the user named the columns.
	asked bool
}

func (f *File) newViewTable(heading string, columns []string) (*viewTable, error) {
	selected, err := f.selectColumns(columns)
	if err != nil {
		return nil, err
	}
	t := &viewTable{names: core.ColumnNames(selected.stored), shown: map[string]bool{}, asked: columns != nil}
	t.ViewTable = core.NewViewTable(strings.Fields(heading)...)
	for _, name := range t.names {
		t.shown[name] = true
	}
	return t, nil
}

// recorded is null for a size that the file does not record.
func recorded(size int) any {
	if size == 0 {
		return nil
	}
	return size
}

func (f *File) viewFooter(t *viewTable) error {
	t.Add("magic", Magic)
	t.Add("version", strconv.Itoa(Version))
	t.Add("buckets", strconv.Itoa(f.NumBuckets()))
	t.Add("row_groups", strconv.Itoa(f.NumRowGroups()))
	t.Add("compression", f.Compression())
	t.Add("lowered", strconv.FormatBool(f.schema.original != nil))
	return nil
}

func (f *File) viewMeta(t *viewTable, group int) error {
	stats, err := f.Stats(group)
	if err != nil {
		return err
	}
	listed := false
	for _, s := range stats {
		if !t.shown[s.Column] {
			continue
		}
		bounds := []any{nil, nil}
		if s.Bounds != nil {
			if bounds, err = spellAll(s.Bounds); err != nil {
				return err
			}
		}
		t.Add(group, f.Rows(group), s.Column, s.Nulls, bounds[0], bounds[1])
		listed = true
	}
	if !listed {
		t.Add(group, f.Rows(group), nil, nil, nil, nil)
	}
	return nil
}

func spellAll(values arrow.Array) ([]any, error) {
	spell, err := text.Plain(values)
	if err != nil {
		return nil, err
	}
	spelled := make([]any, values.Len())
	for i := range spelled {
		spelled[i] = string(spell(nil, i))
	}
	return spelled, nil
}

func (f *File) viewBuckets(t *viewTable, group int) error {
	for number, b := range f.Buckets(group) {
		if !t.asked || slices.ContainsFunc(b.Columns, func(name string) bool { return t.shown[name] }) {
			t.Add(group, number, b.Kind, b.Size, recorded(b.Uncompressed), b.Offset, strings.Join(b.Columns, ", "))
		}
	}
	return nil
}

func (f *File) viewPages(t *viewTable, group int) error {
	pages, err := f.Pages(group, t.names)
	for _, p := range pages {
		t.Add(group, p.Column, p.Bucket, p.Encoding, recorded(p.SlotSize))
	}
	return err
}

func (f *File) viewDictionary(t *viewTable, group int) error {
	return f.eachPage(group, t.names, func(b *bucket, place int) error {
		entries, err := b.dictionary(place)
		if entries == nil {
			return err
		}
		spelled, err := spellAll(entries)
		for i, value := range spelled {
			t.Add(group, b.columns[place].Name, i, value)
		}
		return err
	})
}

func (f *File) viewColumnSize(t *viewTable) error {
	sizes, err := f.ColumnSizes(t.names)
	for _, size := range sizes {
		t.Add(size.Column, size.Bytes, size.Approximate)
	}
	return err
}
