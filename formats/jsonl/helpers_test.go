package jsonl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/store/spool"
	"github.com/rugo/rugo/internal/text"
)

// setup says how a test reads a file.
type setup struct {
	// chunk, if set, is the size of chunks, of the sample and of the overhang.
	chunk  int64
	stream bool
	// name is the file's, if that is not in.jsonl.
	name   string
	config core.OpenConfig
	scan   core.Scan
}

// with returns a setup that has flags such as --records data --header.
func with(flags ...string) setup {
	options := core.Options{}
	var name string
	for _, word := range flags {
		if flag, isFlag := strings.CutPrefix(word, "--"); isFlag {
			name, word = flag, "true"
		}
		options[name] = []string{word}
	}
	return setup{config: core.OpenConfig{Options: options}}
}

// everyWay returns the setup whole, and in chunks that cut a small file at every place.
func (s setup) everyWay() []setup {
	ways := []setup{s}
	for _, s.chunk = range []int64{1, 2, 3, 5, 8, 13, 21, 34} {
		s.stream, s.scan.Guess = s.chunk%2 == 0, s.chunk%3 != 0
		ways = append(ways, s)
	}
	return ways
}

// noting returns a setup that adds its notes to a list.
func (s setup) noting(notes *[]string) setup {
	s.config.Env.Note = func(note core.Note) { *notes = append(*notes, note.String()) }
	return s
}

// table is what was read: its types as text, and its rows as plain values.
type table struct {
	types  string
	rows   []map[string]any
	passes int
}

func (s setup) open(t *testing.T, content string) (*file, error) {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { allocator.AssertSize(t, 0) })
	s.config.Env.Allocator = allocator
	name := cmp.Or(s.name, "in.jsonl")
	var src core.Source = source.Bytes(name, []byte(content))
	if s.stream {
		piped := spool.New(t.Context(), name, strings.NewReader(content), "")
		t.Cleanup(func() { piped.Close() })
		src = piped
	}
	opened, err := Format{}.Open(t.Context(), src, s.config)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { opened.Close() })
	f := opened.(*file)
	if s.chunk > 0 {
		f.chunkBytes, f.sampleBytes, f.overhang = s.chunk, s.chunk, s.chunk
	}
	return f, nil
}

func (s setup) read(t *testing.T, content string) (table, error) {
	t.Helper()
	f, err := s.open(t, content)
	if err != nil {
		return table{}, err
	}
	got, err := scanAll(t, f, s.scan)
	if panicked, ok := errors.AsType[*pipeline.PanicError](err); ok {
		t.Fatalf("%v\n%s", err, panicked.Stack)
	}
	if errors.Is(err, core.ErrTypesChanged) {
		got, err = scanAll(t, f, s.scan)
		got.passes++
	}
	return got, err
}

func (s setup) mustRead(t *testing.T, content string) table {
	t.Helper()
	got, err := s.read(t, content)
	if err != nil {
		t.Fatalf("%.200q in chunks of %d: %v", content, s.chunk, err)
	}
	return got
}

func scanAll(t *testing.T, f core.File, scan core.Scan) (table, error) {
	r, err := f.Scan(t.Context(), scan)
	if err != nil {
		return table{}, err
	}
	defer r.Close()
	got := table{types: typeNames(r.Schema()), passes: 1}
	for batch, err := range core.Batches(t.Context(), r) {
		if err != nil {
			return table{}, err
		}
		for i := range int(batch.NumRows()) {
			got.rows = append(got.rows, object(batch.Schema().Fields(), batch.Column, i))
		}
	}
	return got, nil
}

func typeNames(schema *arrow.Schema) string {
	var names []string
	for _, field := range schema.Fields() {
		names = append(names, field.Name+" "+text.TypeName(field.Type))
	}
	return strings.Join(names, ", ")
}

func (t table) text() string {
	encoded, _ := json.Marshal(t.rows)
	return string(encoded)
}

// object leaves out nulls, which stand for absent keys too.
func object(fields []arrow.Field, column func(int) arrow.Array, row int) map[string]any {
	values := map[string]any{}
	for i, field := range fields {
		if value := plain(column(i), row); value != nil {
			values[field.Name] = value
		}
	}
	return values
}

// plain gives a cell as encoding/json would, with numbers as json.Number.
func plain(values arrow.Array, row int) any {
	if values.IsNull(row) {
		return nil
	}
	switch values := values.(type) {
	case *array.Struct:
		return object(values.DataType().(*arrow.StructType).Fields(), values.Field, row)
	case *array.List:
		list := []any{}
		for from, to := values.ValueOffsets(row); from < to; from++ {
			list = append(list, plain(values.ListValues(), int(from)))
		}
		return list
	case array.ExtensionArray:
		return json.RawMessage(strings.Clone(values.Storage().ValueStr(row)))
	case *array.Boolean:
		return values.Value(row)
	case *array.Int64:
		return json.Number(values.ValueStr(row))
	case *array.Float64:
		if value := values.Value(row); !math.IsNaN(value) && !math.IsInf(value, 0) {
			return value
		}
	case *array.Decimal128:
		scale := int(values.DataType().(*arrow.Decimal128Type).Scale)
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		return json.Number(new(big.Rat).SetFrac(values.Value(row).BigInt(), unit).FloatString(scale))
	}
	return strings.Clone(values.ValueStr(row))
}

func decodeStandard(content []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// same compares a cell with what encoding/json read.
func same(got, want any) bool {
	switch got := got.(type) {
	case json.RawMessage:
		parsed, err := decodeStandard(got)
		return err == nil && fmt.Sprintf("%#v", parsed) == fmt.Sprintf("%#v", want)
	case map[string]any:
		want, ok := want.(map[string]any)
		for key, value := range want {
			ok = ok && same(got[key], value)
		}
		for key := range got {
			ok = ok && want[key] != nil
		}
		return ok
	case []any:
		want, ok := want.([]any)
		return ok && slices.EqualFunc(got, want, same)
	}
	number, ok := want.(json.Number)
	if !ok {
		return got == want
	}
	switch got := got.(type) {
	case float64:
		nearest, err := strconv.ParseFloat(string(number), 64)
		return err == nil && math.Float64bits(nearest) == math.Float64bits(got)
	case json.Number:
		a, _ := new(big.Rat).SetString(string(got))
		b, ok := new(big.Rat).SetString(string(number))
		return ok && a.Cmp(b) == 0 || !ok && a.Sign() == 0
	}
	return got == string(number)
}
