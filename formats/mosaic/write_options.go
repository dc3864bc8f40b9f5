package mosaic

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/encoding/codec"
)

func writeOptions() core.OptionSet {
	return core.OptionSet{
		{Name: "compression", Kind: core.StringOption, Default: "zstd", Choices: []string{"zstd", "none"}, Help: "compression codec"},
		{Name: "level", Kind: core.IntOption, Help: "zstd level, from 1 (the default) to 22"},
		{Name: "row-group-size", Kind: core.IntOption, Help: "rows in a row group (default 131072, or fewer if they are large)"},
		{Name: "buckets", Kind: core.IntOption, Default: "100", Help: "most buckets to deal the columns into"},
		{Name: "stats", Kind: core.ListOption, Help: "columns that get statistics, or none (default: all with short ones, up to 1000 columns)"},
		{Name: "dictionary-entries", Kind: core.IntOption, Help: "most entries in a dictionary (default: as many as pay)"},
		{Name: "dictionary-size", Kind: core.SizeOption, Default: "4MiB", Help: "largest dictionary of strings"},
		{Name: "page-threshold", Kind: core.SizeOption, Default: "32KiB", Help: "mean column size from which a bucket is paged"},
	}
}

const (
	defaultGroupRows = 1 << 17
	// Statistics are built unasked for so many columns, and kept when their two
	// bounds take so many bytes.
	defaultStatsColumns = 1000
	shortBoundsBytes    = 130
	// A dictionary of up to smallDictionary entries is kept whenever it is shorter
	// than plain values. A larger one has to beat what zstd would make of them.
	smallDictionary = 255
	largeDictionary = 1 << 16
)

// settings are the writer's options, as they apply to one schema.
type settings struct {
	compressor    *codec.Compressor
	zstd          bool
	pageThreshold int

	groupRows int
	// groupBytes is how much encoded data a row group may hold in memory.
	groupBytes int64
	// columnBytes is how large a column of a row group may be once decoded.
	columnBytes int64

	dictionaryEntries, dictionaryBytes int
	// fewValues, unless it is 0, is how few distinct values a column must seem to
	// have for a large dictionary to be tried.
	fewValues int

	// stats says which columns get statistics, by sorted index.
	stats       []bool
	boundsBytes int
}

func positive(options core.Options, name string, unset int) (int, error) {
	if !options.Has(name) {
		return unset, nil
	}
	if value := options.Int(name); value > 0 {
		return min(value, math.MaxInt32), nil
	}
	return 0, &core.OptionError{Name: name, Err: errors.New("it must be at least 1")}
}

func newSettings(options core.Options, s *schema, original *arrow.Schema) (*settings, error) {
	columns := max(1, len(s.fields))
	set := &settings{
		zstd:            options.String("compression") == "zstd",
		pageThreshold:   int(options.Size("page-threshold")),
		dictionaryBytes: int(options.Size("dictionary-size")),
		groupBytes:      min(6<<20+int64(columns)*32<<10, 128<<20),
		columnBytes:     64 << 20,
	}
	var err error
	if set.groupRows, err = positive(options, "row-group-size", defaultGroupRows); err != nil {
		return nil, err
	}
	if options.Has("row-group-size") {
		// Stored values are at most half as large again, so a page stays within maxPieceBytes.
		set.groupBytes, set.columnBytes = maxRowBytes, maxPieceBytes/2
	}
	if set.dictionaryEntries, err = positive(options, "dictionary-entries", largeDictionary); err != nil {
		return nil, err
	}
	if !options.Has("dictionary-entries") {
		set.fewValues = min(largeDictionary, set.groupRows, int(set.groupBytes)/columns/2)
	}
	set.compressor, err = codec.NewCompressor(codec.Settings{
		Codec: codec.Codec(options.String("compression")), Level: options.Int("level"), Checksum: true,
	})
	if err != nil {
		return nil, &core.OptionError{Name: "level", Err: err}
	}
	if err := set.chooseStats(options["stats"], s, original); err != nil {
		return nil, &core.OptionError{Name: "stats", Err: err}
	}
	return set, nil
}

func (set *settings) chooseStats(lists []string, s *schema, original *arrow.Schema) error {
	set.stats = make([]bool, len(s.fields))
	if len(lists) == 0 {
		set.boundsBytes = shortBoundsBytes
		for i := range s.fields {
			set.stats[i] = original.NumFields() <= defaultStatsColumns && kindOf(s.fields[i].Type).hasBounds()
		}
		return nil
	}
	set.boundsBytes = math.MaxInt
	stored := s.arrow()
	for _, list := range lists {
		for _, name := range statsNames(list, stored) {
			position, err := core.ColumnIndex(stored, name)
			if err != nil {
				return err
			}
			if t := stored.Field(position).Type; !kindOf(t).hasBounds() {
				return fmt.Errorf("column %q is stored as %s, for which Mosaic has no statistics", name, t)
			}
			set.stats[s.order[position]] = true
		}
	}
	return nil
}

// statsNames splits a list at commas, unless it is a column's whole name.
func statsNames(list string, stored *arrow.Schema) []string {
	if stored.HasField(list) {
		return []string{list}
	}
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" && list != "none" {
			names = append(names, name)
		}
	}
	return names
}
