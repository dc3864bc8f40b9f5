package mosaic

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/text"
)

type view struct {
	core.View
	// heading lists the table's columns: # marks a number, and ? a boolean.
	heading string
	// Either whole fills the table, or perGroup adds the rows of one row group.
	whole    func(f *File, t *viewTable) error
	perGroup func(f *File, t *viewTable, group int) error
}

func views() []view {
	return []view{
		{core.View{Name: "meta", Summary: "row groups and their statistics"}, "#row_group #rows column #null_count min max", nil, (*File).viewMeta},
		{core.View{Name: "footer", Summary: "the file's footer"}, "key value", (*File).viewFooter, nil},
		{core.View{Name: "buckets", Summary: "the layout, size and columns of each bucket"}, "#row_group #bucket kind #bytes #raw_bytes #offset columns", nil, (*File).viewBuckets},
		{core.View{Name: "pages", Summary: "the encoding and size of each page"}, "#row_group column #bucket encoding #bytes", nil, (*File).viewPages},
		{core.View{Name: "dictionary", Summary: "the entries of dictionary-encoded columns"}, "#row_group column #index value", nil, (*File).viewDictionary},
		{core.View{Name: "column-size", Summary: "the bytes that each column takes"}, "column #bytes ?approximate", (*File).viewColumnSize, nil},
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
		return t.NewRecordBatch(), nil
	}
	return nil, core.Unsupported("Mosaic files have no view named %q", name)
}

type viewTable struct {
	*array.RecordBuilder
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
	var fields []arrow.Field
	for name := range strings.FieldsSeq(heading) {
		field := arrow.Field{Name: strings.TrimLeft(name, "#?"), Type: arrow.BinaryTypes.String, Nullable: true}
		switch name[0] {
		case '#':
			field.Type = arrow.PrimitiveTypes.Int64
		case '?':
			field.Type = arrow.FixedWidthTypes.Boolean
		}
		fields = append(fields, field)
	}
	t := &viewTable{names: core.ColumnNames(selected.stored), shown: map[string]bool{}, asked: columns != nil}
	t.RecordBuilder = array.NewRecordBuilder(memory.NewGoAllocator(), arrow.NewSchema(fields, nil))
	for _, name := range t.names {
		t.shown[name] = true
	}
	return t, nil
}

func (t *viewTable) add(row ...any) {
	for i, cell := range row {
		switch cell := cell.(type) {
		case int:
			t.Field(i).(*array.Int64Builder).Append(int64(cell))
		case string:
			t.Field(i).(*array.StringBuilder).Append(cell)
		case bool:
			t.Field(i).(*array.BooleanBuilder).Append(cell)
		default:
			t.Field(i).AppendNull()
		}
	}
}

// recorded is null for a size that the file does not record.
func recorded(size int) any {
	if size == 0 {
		return nil
	}
	return size
}

func (f *File) viewFooter(t *viewTable) error {
	t.add("magic", Magic)
	t.add("version", strconv.Itoa(Version))
	t.add("buckets", strconv.Itoa(f.NumBuckets()))
	t.add("row_groups", strconv.Itoa(f.NumRowGroups()))
	t.add("compression", f.Compression())
	t.add("lowered", strconv.FormatBool(f.schema.original != nil))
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
		t.add(group, f.Rows(group), s.Column, s.Nulls, bounds[0], bounds[1])
		listed = true
	}
	if !listed {
		t.add(group, f.Rows(group), nil, nil, nil, nil)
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
			t.add(group, number, b.Kind, b.Size, recorded(b.Uncompressed), int(b.Offset), strings.Join(b.Columns, ", "))
		}
	}
	return nil
}

func (f *File) viewPages(t *viewTable, group int) error {
	pages, err := f.Pages(group, t.names)
	for _, p := range pages {
		t.add(group, p.Column, p.Bucket, p.Encoding, recorded(p.SlotSize))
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
			t.add(group, b.columns[place].Name, i, value)
		}
		return err
	})
}

func (f *File) viewColumnSize(t *viewTable) error {
	sizes, err := f.ColumnSizes(t.names)
	for _, size := range sizes {
		t.add(size.Column, int(size.Bytes), size.Approximate)
	}
	return err
}
