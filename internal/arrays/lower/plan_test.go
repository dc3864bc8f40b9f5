package lower_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
)

var update = flag.Bool("update", false, "rewrite the golden file")

var (
	withoutStructs = core.TypeSet(strings.Fields(`bool int8 int16 int32 int64 float32 float64 date32 time32[ms] string binary
		decimal128 negative_scale timestamp[ms] timestamp[us] timestamp[ns] list map`))
	withStructs = core.TypeSet(strings.Fields(`bool int32 int64 float32 float64 date32 time64[us] string binary fixed_size_binary
		decimal128 decimal256 timestamp[us] arrow.uuid list struct`))
	withoutNesting = core.TypeSet(strings.Fields(`bool int64 float64 date32 timestamp[us] string`))

	i32, utf8 = arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func schemaOf(fields ...arrow.Field) *arrow.Schema { return arrow.NewSchema(fields, nil) }

func batchOf(schema *arrow.Schema, rows string) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.NewGoAllocator(), schema, strings.NewReader(rows))
	return must(batch, err)
}

func tableOf(batches ...arrow.RecordBatch) formattest.Table {
	return formattest.Table{Schema: batches[0].Schema(), Batches: batches}
}

// Files hold only the original schema, so a change here makes old ones unreadable.
func TestRulesNeverChange(t *testing.T) {
	var got strings.Builder
	for _, holds := range []core.TypeSet{withoutStructs, withStructs, withoutNesting} {
		fmt.Fprintf(&got, "# %s\n", strings.Join(holds, " "))
		for _, dataType := range formattest.Types() {
			if plan := must(lower.NewPlan(schemaOf(optional("c", dataType)), holds)); plan.Changed() {
				fmt.Fprintln(&got, dataType)
				for _, field := range plan.Schema().Fields() {
					fmt.Fprintf(&got, "\t%s: %s, nullable=%t\n", field.Name, field.Type, field.Nullable)
				}
			}
		}
	}
	const golden = "testdata/rules.golden"
	if *update {
		must(0, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	if want := string(must(os.ReadFile(golden))); got.String() != want {
		t.Errorf("the rules differ from %s:\n%s", golden, got.String())
	}
}

// nestings puts each type in every kind of container.
func nestings(t arrow.DataType) []arrow.DataType {
	return []arrow.DataType{
		t, arrow.LargeListOf(t), arrow.FixedSizeListOf(2, t), arrow.MapOf(utf8, t),
		arrow.StructOf(optional("a", t), arrow.Field{Name: "b", Type: t}),
		arrow.DenseUnionOf([]arrow.Field{optional("a", t), optional("b", i32)}, []arrow.UnionTypeCode{1, 2}),
	}
}

func TestRaiseReversesLower(t *testing.T) {
	for _, holds := range []core.TypeSet{withoutStructs, withStructs, nil} {
		for i, dataType := range formattest.Types() {
			allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
			table := formattest.NewGenerator(uint64(i)).Table(formattest.SchemaOf(nestings(dataType)...), 0, 1, 40)
			if err := lowerAndRaise(allocator, table, holds); err != nil {
				t.Errorf("%s into %d types: %v", dataType, len(holds), err)
			} else {
				allocator.AssertSize(t, 0)
			}
		}
	}
}

func TestRaiseReadsScalarsFromText(t *testing.T) {
	for i, dataType := range formattest.Types() {
		if !arrow.IsNested(dataType.ID()) {
			table := formattest.NewGenerator(uint64(i)).Table(formattest.SchemaOf(dataType), 0, 40)
			if err := lowerAndRaise(memory.NewGoAllocator(), table, withoutNesting); err != nil {
				t.Errorf("%s: %v", dataType, err)
			}
		}
	}
}

func lowerAndRaise(allocator memory.Allocator, table formattest.Table, holds core.TypeSet) error {
	plan := must(lower.NewPlan(table.Schema, holds))
	// The reader has only the recorded schema.
	readerPlan := must(lower.NewPlan(must(lower.DecodeSchema(must(lower.EncodeSchema(plan.Original())))), holds))
	if must(lower.NewPlan(plan.Schema(), holds)).Changed() {
		return errors.New("the lowered schema is not held")
	}
	for _, batch := range table.Batches {
		lowered, err := plan.Lower(allocator, batch)
		if err != nil {
			return err
		}
		defer lowered.Release()
		raised, err := readerPlan.Raise(allocator, lowered)
		if err != nil {
			return err
		}
		defer raised.Release()
		for _, values := range slices.Concat(lowered.Columns(), raised.Columns()) {
			if err := array.ValidateFull(values); err != nil {
				return err
			}
		}
		if err := formattest.Compare(tableOf(raised), tableOf(batch)); err != nil {
			return err
		}
	}
	return nil
}

func wantLowered(t *testing.T, holds core.TypeSet, schema *arrow.Schema, rows, want string) {
	t.Helper()
	plan := must(lower.NewPlan(schema, holds))
	lowered := must(plan.Lower(memory.NewGoAllocator(), batchOf(schema, rows)))
	if err := formattest.Compare(tableOf(lowered), tableOf(batchOf(plan.Schema(), want))); err != nil {
		t.Error(err)
	}
}

func TestStructsBecomeColumns(t *testing.T) {
	user := arrow.StructOf(optional("id", arrow.PrimitiveTypes.Uint64))
	wantLowered(t, withoutStructs, schemaOf(optional("user", user), optional("seen", arrow.ListOf(user))),
		`[{"user": {"id": 18446744073709551615}, "seen": [{"id": 1}, null]}, {"user": null}, {"user": {}, "seen": []}]`,
		`[{"user.is_null": false, "user.id": "18446744073709551615", "seen.is_null": [false, true], "seen.id": ["1", null]},
		  {"user.is_null": true}, {"user.is_null": false, "seen.is_null": [], "seen.id": []}]`)
}

func TestNestedValuesBecomeJSON(t *testing.T) {
	wantLowered(t, withoutNesting, schemaOf(optional("a", arrow.ListOf(arrow.StructOf(optional("b", utf8)))), optional("t", arrow.FixedWidthTypes.Time32s)),
		`[{"a": [{"b": "x"}, null], "t": "01:02:03"}, {}]`, `[{"a": "[{\"b\":\"x\"},null]", "t": "01:02:03"}, {}]`)
}

func TestNamesAreEscapedAndProjected(t *testing.T) {
	schema := schemaOf(optional("a", arrow.StructOf(optional("b", i32))), optional("a.b", i32), optional("", i32),
		optional("a.b~2", i32), optional("a.b", utf8), optional("", i32))
	plan := must(lower.NewPlan(schema, withoutStructs))
	if got, want := core.ColumnNames(plan.Schema()), []string{"a.is_null", "a.b~4", "a.b", "~1", "a.b~2", "a.b~3", "~2"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	table, allocator := formattest.NewGenerator(1).Table(schema, 20), memory.NewGoAllocator()
	projected, indexes := plan.Project([]int{4, 0})
	stored := tableOf(must(plan.Lower(allocator, table.Batches[0]))).Select(indexes...)
	if err := formattest.Compare(tableOf(must(projected.Raise(allocator, stored.Batches[0]))), table.Select(4, 0)); err != nil {
		t.Error(err)
	}
}

func wantColumnError(t *testing.T, err error, part string) {
	t.Helper()
	if data, ok := errors.AsType[*core.DataError](err); !ok || data.Column != "c" || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error in column c about %q", err, part)
	}
}

func TestLowerRefusesLoss(t *testing.T) {
	for _, test := range []struct {
		field      arrow.Field
		value, err string
	}{
		{optional("c", &arrow.TimestampType{Unit: arrow.Second}), "9223372036854776", "does not fit"},
		{optional("c", arrow.FixedWidthTypes.Date64), "86400001", "does not fit"},
		{arrow.Field{Name: "c", Type: i32}, "null", "null where the schema allows none"},
	} {
		batch := batchOf(schemaOf(optional("c", test.field.Type)), `[{"c": `+test.value+`}]`)
		_, err := must(lower.NewPlan(schemaOf(test.field), withoutStructs)).Lower(memory.NewGoAllocator(), batch)
		wantColumnError(t, err, test.err)
	}
	_, err := lower.NewPlan(schemaOf(optional("c", utf8)), core.TypeSet{"int64"})
	wantColumnError(t, err, "cannot hold")
}

// Random lowered rows stand for a damaged file.
func TestRaiseSurvivesAnyRows(t *testing.T) {
	refused := 0
	for _, holds := range []core.TypeSet{withoutStructs, withStructs} {
		for i, dataType := range formattest.Types() {
			for _, nested := range nestings(dataType) {
				allocator, plan := memory.NewCheckedAllocator(memory.NewGoAllocator()), must(lower.NewPlan(schemaOf(optional("c", nested)), holds))
				for _, batch := range formattest.NewGenerator(uint64(i)).Table(plan.Schema(), 1, 2, 9).Batches {
					raised, err := plan.Raise(allocator, batch)
					if err != nil {
						wantColumnError(t, err, "")
						refused++
						continue
					}
					if err := array.ValidateFull(raised.Column(0)); err != nil {
						t.Errorf("%s: %v", nested, err)
					}
					raised.Release()
				}
				allocator.AssertSize(t, 0)
			}
		}
	}
	if refused == 0 {
		t.Error("nothing was refused")
	}
}

func TestRaiseAllCutsWhatIndexesCannotCount(t *testing.T) {
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: utf8, Ordered: true}
	plan, allocator := must(lower.NewPlan(schemaOf(optional("c", dictionary)), withStructs)), memory.NewGoAllocator()
	if plan.Original().Field(0).Type.(*arrow.DictionaryType).Ordered {
		t.Error("a rebuilt dictionary claims to be ordered")
	}
	stored := formattest.NewGenerator(1).Table(plan.Schema(), 1000)
	if _, err := plan.Raise(allocator, stored.Batches[0]); !errors.Is(err, arrays.ErrOverflow) {
		t.Errorf("got %v, want an overflow", err)
	}
	again := formattest.Table{Schema: plan.Schema()}
	for _, batch := range must(plan.RaiseAll(allocator, stored.Batches[0])) {
		again.Batches = append(again.Batches, must(plan.Lower(allocator, batch)))
	}
	if err := formattest.Compare(again, stored); err != nil {
		t.Error(err)
	}
}

func FuzzDecodeSchema(f *testing.F) {
	encoded := must(lower.EncodeSchema(formattest.SchemaOf(formattest.Types()...)))
	for at := 0; at < len(encoded); at += 11 {
		flipped := slices.Clone(encoded)
		flipped[at] ^= 1 << (at % 8)
		f.Add(flipped)
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		schema, err := lower.DecodeSchema(encoded)
		if err != nil {
			return
		}
		if _, err := lower.NewPlan(schema, withoutStructs); err != nil {
			t.Errorf("a decoded schema has no plan: %v", err)
		}
	})
}
