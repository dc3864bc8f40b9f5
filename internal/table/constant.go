package table

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/filter"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/hive"
)

// constant is a column that has one value for each file.
type constant struct {
	name   string
	values arrow.Array
}

func (c constant) field() arrow.Field {
	return arrow.Field{Name: c.name, Type: c.values.DataType(), Nullable: true}
}

// repeat makes the column for so many rows of one file.
func (c constant) repeat(allocator memory.Allocator, p *part, rows int) (arrow.Array, error) {
	return arrays.Take(allocator, c.values, slices.Repeat([]int32{int32(p.index)}, rows))
}

func (f *folder) constant(name string) (constant, bool) {
	if i := slices.IndexFunc(f.constants, func(c constant) bool { return c.name == name }); i >= 0 {
		return f.constants[i], true
	}
	return constant{}, false
}

func (f *folder) isFromPath(name string) bool {
	_, found := f.constant(name)
	return found
}

func constantsOf(entries []Entry, config Config) (constants []constant, err error) {
	var keys []string
	pairs := map[string][]hive.Pair{}
	for i, entry := range entries {
		found := entry.Partition()
		if config.FilenameColumn != "" {
			found = append(found, hive.Pair{Key: config.FilenameColumn, Value: strings.ToValidUTF8(entry.Path, "\ufffd")})
		}
		for _, pair := range found {
			if pairs[pair.Key] == nil {
				keys, pairs[pair.Key] = append(keys, pair.Key), slices.Repeat([]hive.Pair{{IsNull: true}}, len(entries))
			}
			pairs[pair.Key][i] = pair
		}
	}
	leniencies, err := text.NewLeniencies(config.Stated, "", config.Env.Note)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		values, err := typedValues(pairs[key], config.stated(key), leniencies.Of(key))
		if err != nil {
			return nil, &core.DataError{Column: key, Err: err}
		}
		if i := indexOfNullWord(pairs[key]); i >= 0 && values.IsValid(i) && config.stated(key) == nil {
			config.Env.Note(core.Note{Path: entries[i].Path, Column: key, Message: "NULL is read as text, as the other folders' values are; " +
				"if DuckDB 1.4 wrote it for null, rename the folder to " + hive.Pair{Key: key, IsNull: true}.Folder()})
		}
		constants = append(constants, constant{name: key, values: values})
	}
	return constants, nil
}

// stated is the user's type for a column, or nil.
func (c Config) stated(name string) arrow.DataType {
	if t := c.Stated.Columns[name]; t != nil {
		return lower.Unordered(t)
	}
	if c.Stated.Schema != nil && c.Stated.Schema.HasField(name) {
		return lower.Unordered(c.Stated.Schema.Field(c.Stated.Schema.FieldIndices(name)[0]).Type)
	}
	if c.Stated.AllStrings || name == c.FilenameColumn {
		return arrow.BinaryTypes.String
	}
	return nil
}

// folderTypes are tried in order. One fits if it spells every value as its
// folder does, so that 007 stays text.
var folderTypes = []arrow.DataType{
	arrow.PrimitiveTypes.Int64, arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Float64,
	&arrow.TimestampType{Unit: arrow.Microsecond}, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
}

func typedValues(pairs []hive.Pair, stated arrow.DataType, leniency *text.Leniency) (arrow.Array, error) {
	if stated != nil && text.LogicalName(stated) == "varchar" {
		return parseValues(pairs, stated, nil)
	}
	nulled := withNullWords(pairs)
	if stated != nil {
		return parseValues(nulled, stated, leniency)
	}
	if !slices.ContainsFunc(nulled, func(pair hive.Pair) bool { return !pair.IsNull }) {
		return parseValues(nulled, arrow.BinaryTypes.String, nil)
	}
	for _, t := range folderTypes {
		if values, err := parseValues(nulled, t, nil); err == nil && spellsAlike(values, nulled) {
			return values, nil
		}
	}
	return parseValues(pairs, arrow.BinaryTypes.String, nil)
}

// indexOfNullWord finds a folder whose value may be null, unless another shows that
// their writer spells null in the usual way.
func indexOfNullWord(pairs []hive.Pair) int {
	if slices.ContainsFunc(pairs, func(pair hive.Pair) bool { return pair.IsNull && pair.Key != "" }) {
		return -1
	}
	return slices.IndexFunc(pairs, func(pair hive.Pair) bool { return pair.MayBeNull })
}

func withNullWords(pairs []hive.Pair) []hive.Pair {
	if indexOfNullWord(pairs) < 0 {
		return pairs
	}
	nulled := slices.Clone(pairs)
	for i := range nulled {
		nulled[i].IsNull = nulled[i].IsNull || nulled[i].MayBeNull
	}
	return nulled
}

func parseValues(pairs []hive.Pair, t arrow.DataType, leniency *text.Leniency) (arrow.Array, error) {
	builder, err := text.NewBuilder(t, memory.NewGoAllocator())
	if err != nil {
		return nil, err
	}
	builder.Leniency = leniency
	for _, pair := range pairs {
		if pair.IsNull {
			builder.AppendNull()
		} else if err := builder.Append([]byte(pair.Value)); err != nil {
			return nil, err
		}
	}
	return column.NewArray(builder.Finish()), nil
}

func spellsAlike(values arrow.Array, pairs []hive.Pair) bool {
	spell, err := text.Plain(values)
	if err != nil {
		return false
	}
	for i, pair := range pairs {
		if !pair.IsNull && !sameSpelling(values.DataType(), string(spell(nil, i)), pair.Value) {
			return false
		}
	}
	return true
}

// sameSpelling allows a timestamp the space, zeros and offset that other tools write.
func sameSpelling(t arrow.DataType, ours, theirs string) bool {
	timestamp, ok := t.(*arrow.TimestampType)
	if !ok {
		return ours == theirs
	}
	moment, _ := text.ScanMoment([]byte(theirs), text.NoOrder)
	wanted := text.HasDate | text.HasTime
	if timestamp.TimeZone != "" {
		wanted |= text.HasZone
	}
	return moment.Parts == wanted
}

// passing divides the parts by whether their constants and logs allow for Where. If none
// does, the first stays to give the table its columns, and the row filter empties it.
func (f *folder) passing(all []*part) (kept, skipped []*part, err error) {
	indexes, err := satisfying(f.constants, f.config.Where, len(all))
	if err != nil {
		return all, nil, err
	}
	indexes = slices.DeleteFunc(indexes, func(i int32) bool { return all[i].isExcluded })
	for i, p := range all {
		if _, passes := slices.BinarySearch(indexes, int32(i)); passes || i == 0 && len(indexes) == 0 {
			kept = append(kept, p)
		} else {
			skipped = append(skipped, p)
		}
	}
	return kept, skipped, nil
}

// satisfying returns those of the first so many entries whose constants allow for where.
func satisfying(constants []constant, where []core.Predicate, entries int) ([]int32, error) {
	fields, values := make([]arrow.Field, len(constants)), make([]arrow.Array, len(constants))
	for i, c := range constants {
		fields[i], values[i] = c.field(), c.values
	}
	schema := arrow.NewSchema(fields, nil)
	bound, err := filter.Bind(schema, filter.Implied(where, schema.HasField))
	if err != nil {
		return nil, err
	}
	return bound.Select(values, entries)
}

// complete makes a file's row groups describe the table's columns.
func (f *folder) complete(p *part, groups []core.RowGroup, wanted *arrow.Schema) error {
	allocator := memory.NewGoAllocator()
	for g := range groups {
		group := &groups[g]
		for i := range group.Chunks {
			chunk := &group.Chunks[i]
			t := wanted.Field(wanted.FieldIndices(chunk.Column)[0]).Type
			if chunk.Leaf == "" && chunk.Bounds != nil && !arrow.TypeEqual(t, chunk.Type) {
				// Bounds that do not survive the cast are merely unknown.
				chunk.Bounds, _ = lower.Cast(allocator, chunk.Bounds, t)
			}
		}
		for _, field := range wanted.Fields() {
			if p.schema.HasField(field.Name) {
				continue
			}
			chunk := core.Chunk{Column: field.Name, Type: field.Type, NullCount: group.NumRows}
			if c, ok := f.constant(field.Name); ok && c.values.IsValid(p.index) {
				var err error
				if chunk.Bounds, err = c.repeat(allocator, p, 2); err != nil {
					return err
				}
				chunk.NullCount, chunk.DistinctCount = 0, 1
			}
			group.Chunks = append(group.Chunks, chunk)
		}
	}
	return nil
}
