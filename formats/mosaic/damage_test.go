package mosaic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
)

// handmade is an uncompressed file with one bucket and one row group.
func handmade(schema string, rows int, bucket string) []byte {
	file := append(binary.BigEndian.AppendUint32([]byte(bucket), uint32(len(schema))), schema...)
	f := footer{schemaOffset: int64(len(bucket)), indexOffset: int64(len(file)), buckets: 1, rowGroups: 1}
	group := rowGroup{rows: rows, buckets: []extent{{stored: len(bucket), payload: len(bucket)}}}
	return f.append(group.append(file))
}

// columnA starts the schema of one column, which is named a.
const (
	columnA     = "\x01\x01\x00" + "\x00\x01a"
	tinyints    = columnA + "\x01\x01"
	tinyintList = columnA + "\x12\x01\x04item\x01\x00"
)

func TestWhatPaimonLetsThroughIsRead(t *testing.T) {
	for name, c := range map[string]struct{ schema, bucket, want string }{
		"no steps":                {tinyints, "\x00\x00\x05\x06", "[5 6]"},
		"an unmarked tail":        {tinyints + "\x00more", "\x00\x00\x05\x06", "[5 6]"},
		"spare bytes":             {tinyints, "\x00\x00\x05\x06spare", "[5 6]"},
		"an unknown name mode":    {"\x01\x01\x07\x00\x01a\x01\x01", "\x01\x00\x05", "[5 5]"},
		"a dictionary of one":     {tinyints, "\x02\x00\x01\x05", "[5 5]"},
		"set padding bits":        {tinyints, "\x00\x01\xfe\x05", "[5 (null)]"},
		"a bitmap without a null": {tinyints, "\x01\x01\x05\x00", "[5 5]"},
		"a constant of nulls":     {tinyints, "\x01\x01\x05\x03", "[(null) (null)]"},
		"an empty bucket":         {tinyints, "", "[(null) (null)]"},
		"any byte as true":        {columnA + "\x00\x01", "\x00\x00\x80\x00", "[true false]"},
		"varchar":                 {columnA + "\x09\x01\x0a", "\x00\x00\x01x\x00", `["x" ""]`},
		"long decimal spellings":  {columnA + "\x0e\x01\x14\x00", "\x00\x00\x00\x03\xff\xff\xfe", "[0 -2]"},
		"spare child cells":       {tinyintList, "\x09\x01\x03\x01\x00\x00\x00\x00\x01\x05\x06\x07", "[[5] [6]]"},
	} {
		table, err := readAll(t, handmade(c.schema, 2, c.bucket))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := show(table.Batches[0].Column(0)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func show(values arrow.Array) string {
	if decimals, ok := values.(*array.Decimal128); ok {
		return "[" + decimals.ValueStr(0) + " " + decimals.ValueStr(1) + "]"
	}
	return values.String()
}

func TestDamageIsAnError(t *testing.T) {
	doubling := "\x01\x01\x01\x28" + "aa"
	for rule := range byte(39) {
		doubling += string([]byte{firstRule + rule, firstRule + rule})
	}
	tree := "\x01\x01"
	for range 20 {
		tree = "\x13\x01\x00" + "\x00" + tree + "\x00" + tree
	}
	for want, c := range map[string]struct{ schema, bucket string }{
		"cut short":           {"\xff\xff\xff\x7f\x01\x00", ""},
		"longer than 32 bits": {"\xff\xff\xff\xff\x7f\x01\x00", ""},
		"missing or circular": {"\x01\x01\x01\x01\x80\x80\x00\x01\x80\x01\x01", ""},
		"column names take":   {doubling + "\x00\x01\xa7\x01\x01", ""},
		"name is empty":       {"\x01\x01\x00\x00\x00\x01\x01", ""},
		"several columns":     {"\x02\x01\x00\x00\x01a\x01\x01\x01\x00\x01\x01", ""},
		"each column once":    {tinyints + "\x02", ""},
		"type 20 is unknown":  {columnA + "\x14\x01", ""},
		"not a valid type":    {columnA + "\x0e\x01\x27\x00", ""},
		"nest more than":      {columnA + strings.Repeat("\x12\x01\x00", 500) + "\x01\x01", ""},
		"nested types":        {columnA + tree, ""},
		"cannot be restored":  {tinyints + "\x00" + tailMark + "\x02no", ""},
		"past the end":        {tinyints, "\x02\x00\x03\x05\x06\x07\x0c"},
		"allows none":         {columnA + "\x01\x00", "\x03\x00"},
		"not valid UTF-8":     {columnA + "\x0a\x01", "\x00\x00\x01\xc3\x01\xa9"},
		"longer than 16":      {columnA + "\x0e\x01\x14\x00", "\x01\x00\x11" + strings.Repeat("\x01", 17)},
		"out of range":        {columnA + "\x10\x01\x09", "\x01\x00" + strings.Repeat("\x00", 9) + "\x0f\x42\x40"},
		"negative length":     {tinyintList, "\x01\x01\x00\x0d\x00\xff\xff\xff\xff"},
		"do not add up":       {tinyintList, "\x01\x01\x01\x01\x00\x00\x00\x00\x01\x05"},
		"one row takes":       {tinyintList, "\x01\x01\xff\xff\xff\xff\x0f\x05\x00\x7f\xff\xff\xff\x05"},
	} {
		_, err := readAll(t, handmade(c.schema, 2, c.bucket))
		if bad, ok := errors.AsType[*core.DataError](err); !ok || bad.Path == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFourBillionConstantRowsComeInSmallBatches(t *testing.T) {
	r, err := open(t, handmade(tinyints, math.MaxUint32, "\x01\x00\x05")).Scan(t.Context(), core.Scan{})
	must(t, err)
	defer r.Close()
	batch, err := r.Read(t.Context())
	must(t, err)
	defer batch.Release()
	if batch.NumRows() != int64(core.BatchBytes(1)) {
		t.Errorf("a batch of %d rows", batch.NumRows())
	}
}

func TestNoFlippedBitChangesAValue(t *testing.T) {
	schema := formattest.SchemaOf(arrow.PrimitiveTypes.Int16, arrow.ListOf(arrow.PrimitiveTypes.Int8))
	table := formattest.NewGenerator(4).Table(schema, 9)
	content := write(t, table, core.Options{"page-threshold": {"1"}})
	config := core.OpenConfig{Env: core.Env{Allocator: memory.NewGoAllocator()}}
	for bit := range 8 * len(content) {
		flipped := slices.Clone(content)
		flipped[bit/8] ^= 1 << (bit % 8)
		if got, err := formattest.ReadAll(t.Context(), Format{}, flipped, config, core.Scan{}); err == nil {
			if err := formattest.Compare(got, table); err != nil {
				t.Errorf("byte %d, bit %d: %v", bit/8, bit%8, err)
			}
		}
	}
}

// FuzzReader starts from uncompressed files, where every byte reaches the parsers.
func FuzzReader(f *testing.F) {
	for _, g := range goldens(f) {
		if content := g.file(f); len(content) < 1400 {
			f.Add(content)
			f.Add(write(f, g.table(f), core.Options{"compression": {"none"}, "buckets": {"1"}}))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := explore(t, content); errors.As(err, new(*pipeline.PanicError)) {
			t.Fatal(err)
		}
	})
}

// explore reads the start of a file, and checks that what it got can be written.
func explore(t *testing.T, content []byte) error {
	f, err := Open(source.Bytes("fuzz", content), core.OpenConfig{Env: checkedEnv(t)})
	if err != nil {
		return err
	}
	_, err = f.RowGroups(t.Context(), nil)
	for _, v := range describeViews() {
		_, viewErr := f.View(t.Context(), v.Name, nil)
		err = errors.Join(err, viewErr)
	}
	r, scanErr := f.Scan(t.Context(), core.Scan{Limit: 100})
	must(t, scanErr)
	defer r.Close()
	batch, readErr := r.Read(t.Context())
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	defer batch.Release()
	if column.BatchSize(batch) > 1<<16 {
		return err
	}
	table := formattest.Table{Schema: r.Schema(), Batches: []arrow.RecordBatch{batch}}
	if again, writeErr := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Options: core.Options{"compression": {"none"}}}); writeErr != nil {
		err = errors.Join(err, writeErr)
	} else if !bytes.Equal(again, content) {
		mustHold(t, again, table)
	}
	return err
}
