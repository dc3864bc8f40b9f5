package filter

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/text"
)

func TestParse(t *testing.T) {
	for condition, want := range map[string]core.Predicate{
		"fare>=10":            {Column: "fare", Op: ">=", Value: "10", Bare: true},
		" unit price <> 1.5 ": {Column: "unit price", Op: "!=", Value: "1.5", Bare: true},
		"s=a>=b":              {Column: "s", Op: "=", Value: "a>=b", Bare: true},
		"s = salt and pepper": {Column: "s", Op: "=", Value: "salt and pepper", Bare: true, Text: "s = salt and pepper"},
		"s == ''":             {Column: "s", Op: "="},
		`"a=b" < 'it''s '`:    {Column: "a=b", Op: "<", Value: "it's "},
		"s = this is null":    {Column: "s", Op: "=", Value: "this is null", Bare: true},
		"s = 'tis":            {Column: "s", Op: "=", Value: "'tis", Bare: true},
		"tip IS  NOT null":    {Column: "tip", Op: core.IsNotNull},
		`"a b" is null`:       {Column: "a b", Op: core.IsNull},
	} {
		if got, err := Parse(condition); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%s: got %+v, %v", condition, got, err)
		}
	}
	for _, condition := range []string{"", "fare", "=1", "fare=", "id=>3", "is null", "a = 'x' b = 'y'", `"a" b = 1`, "s = x and t ="} {
		if got, err := Parse(condition); err == nil {
			t.Errorf("%s: got %+v", condition, got)
		}
	}
}

func FuzzAnyNameAndValueCanBeQuoted(f *testing.F) {
	f.Add(`a "b" = c`, "it's is null")
	f.Add("", "")
	f.Fuzz(func(t *testing.T, name, value string) {
		_, _ = Parse(name + value) // whatever it makes of this, it must not panic
		condition := `"` + strings.ReplaceAll(name, `"`, `""`) + `" <= '` + strings.ReplaceAll(value, "'", "''") + "'"
		if got, err := Parse(condition); err != nil || !reflect.DeepEqual(got, core.Predicate{Column: name, Op: "<=", Value: value}) {
			t.Errorf("%s: got %+v, %v", condition, got, err)
		}
	})
}

// columnOf takes "" for null.
func columnOf(t *testing.T, typeName string, cells ...string) (*arrow.Schema, arrow.Array) {
	t.Helper()
	columnType, err := text.ParseType(typeName)
	if err != nil {
		t.Fatal(err)
	}
	builder, err := text.NewBuilder(columnType, memory.NewGoAllocator())
	for _, cell := range cells {
		if err == nil && cell == "" {
			builder.AppendNull()
		} else if err == nil {
			err = builder.Append([]byte(cell))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return arrow.NewSchema([]arrow.Field{{Name: "x", Type: columnType, Nullable: true}}, nil), column.NewArray(builder.Finish())
}

func bind(t *testing.T, schema *arrow.Schema, condition string) (Filter, error) {
	t.Helper()
	predicate, err := Parse(condition)
	if err != nil {
		t.Fatal(err)
	}
	return Bind(schema, []core.Predicate{predicate})
}

func TestEveryScalarTypeComparesExactly(t *testing.T) {
	for typeName, ascending := range map[string][2]string{
		"bool": {"false", "true"}, "int8": {"-128", "127"}, "int64": {"9007199254740992", "9007199254740993"},
		"uint64": {"1", "18446744073709551615"}, "float16": {"-1.5", "0.5"}, "float32": {"0.1", "0.3"},
		"float64": {"0.3", "0.30000000000000004"}, "decimal(38,20)": {"-1.00000000000000000001", "-1"},
		"decimal256(60,2)": {"-5", "1"}, "varchar": {"Zebra", "été"}, "binary": {"AA==", "/w=="},
		"date": {"1969-12-31", "2024-02-29"}, "time[us]": {"09:00:00", "09:00:00.000001"},
		"timestamp[ns]": {"2024-01-01T00:00:00", "2024-01-01T00:00:00.000000001"},
		"uuid":          {"00000000-0000-0000-0000-000000000001", "f0000000-0000-0000-0000-000000000000"},
	} {
		schema, values := columnOf(t, typeName, ascending[0], ascending[1], "")
		for condition, want := range map[string][]int32{
			"x = " + "'" + ascending[0] + "'": {0}, "x != '" + ascending[0] + "'": {1},
			"x < '" + ascending[1] + "'": {0}, "x <= '" + ascending[1] + "'": {0, 1},
			"x > '" + ascending[0] + "'": {1}, "x >= '" + ascending[0] + "'": {0, 1},
			"x is null": {2}, "x is not null": {0, 1},
		} {
			bound, err := bind(t, schema, condition)
			if err != nil {
				t.Fatalf("%s %s: %v", typeName, condition, err)
			}
			if got, err := bound.Select([]arrow.Array{values}, 3); !slices.Equal(got, want) || err != nil {
				t.Errorf("%s %s: got %v, %v", typeName, condition, got, err)
			}
		}
	}
}

func TestADictionaryIsFilteredByItsValues(t *testing.T) {
	_, entries := columnOf(t, "varchar", "b", "", "a")
	_, indexes := columnOf(t, "int8", "2", "1", "", "0")
	encoded := &arrow.DictionaryType{IndexType: indexes.DataType(), ValueType: entries.DataType()}
	values := array.NewDictionaryArray(encoded, indexes, entries)
	for condition, want := range map[string][]int32{"x < b": {0}, "x is null": {1, 2}} {
		bound, err := bind(t, arrow.NewSchema([]arrow.Field{{Name: "x", Type: encoded}}, nil), condition)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := bound.Select([]arrow.Array{values}, 4); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", condition, got)
		}
	}
}

func TestALiteralMustFitItsColumn(t *testing.T) {
	for typeName, literal := range map[string]string{"int8": "128", "int64": "1.5", "date": "2023-02-30", "decimal(5,1)": "0.25", "bool": "yes"} {
		schema, _ := columnOf(t, typeName)
		if _, err := bind(t, schema, "x > "+literal); err == nil {
			t.Errorf("%s took %s", typeName, literal)
		}
	}
}

func TestStatisticsNeverExcludeARowThatPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	ascending := []string{"-inf", "-1", "-0.0", "0", "2.5", "inf", "NaN", ""}
	excluded := 0
	for range 3000 {
		picks := []int{random.IntN(8), random.IntN(8), random.IntN(8)}[:1+random.IntN(3)]
		slices.Sort(picks)
		var cells, ordered []string
		for _, pick := range picks {
			if cells = append(cells, ascending[pick]); pick < 6 {
				ordered = append(ordered, ascending[pick])
			}
		}
		schema, values := columnOf(t, "float64", cells...)
		chunk := core.Chunk{Column: "x", Type: values.DataType(), NullCount: int64(values.NullN())}
		if len(ordered) > 0 {
			_, chunk.Bounds = columnOf(t, "float64", ordered[0], ordered[len(ordered)-1])
		}
		op := []core.Op{"=", "!=", "<", "<=", ">", ">=", core.IsNull, core.IsNotNull}[random.IntN(8)]
		bound, err := Bind(schema, []core.Predicate{{Column: "x", Op: op, Value: ascending[random.IntN(7)]}})
		if err != nil {
			t.Fatal(err)
		}
		if bound.Excludes(core.RowGroup{NumRows: int64(len(cells)), Chunks: []core.Chunk{chunk}}) {
			excluded++
			if passing, _ := bound.Select([]arrow.Array{values}, len(cells)); len(passing) > 0 {
				t.Fatalf("%+v excluded %q", bound, cells)
			}
		}
	}
	if excluded < 500 {
		t.Errorf("only %d groups were excluded", excluded)
	}
}

// spell writes a predicate as a tree.
func spell(p core.Predicate) string {
	if p.Operands == nil {
		return fmt.Sprintf("[%s|%s|%s]", p.Column, p.Op, p.Value+strings.Join(p.Values, "|"))
	}
	var operands []string
	for _, operand := range p.Operands {
		operands = append(operands, spell(operand))
	}
	return fmt.Sprintf("%s%s(%s)", p.Op, p.Column, strings.Join(operands, ""))
}

func settled(condition string, columns ...string) (core.Predicate, error) {
	predicate, err := Parse(condition)
	if err != nil {
		return predicate, err
	}
	names := func() []string { return columns }
	all, err := Settle([]core.Predicate{predicate}, names, names)
	if err != nil {
		return predicate, err
	}
	return all[0], nil
}

func TestTheColumnsDecideBetweenTwoReadings(t *testing.T) {
	columns := []string{"name", "a", "Built between 1990 and 2000", "not paid", "paid"}
	for condition, want := range map[string]string{
		"name = foo or name like f%":               "or([name|=|foo][name|like|f%])",
		"name != foo and name ~ ^R":                "and([name|!=|foo][name|~|^R])",
		"name != foo and name not like R%":         "and([name|!=|foo]not([name|like|R%]))",
		"name = foo or nane in (x)":                "or([name|=|foo][nane|in|x])",
		"name = foo or title like 'x'":             "or([name|=|foo][title|like|x])",
		"name=Rock and Roll in (Paris)":            "[name|=|Rock and Roll in (Paris)]",
		"name=war and peace between men and women": "[name|=|war and peace between men and women]",
		"name=rock and the line 2":                 "[name|=|rock and the line 2]",
		"name=Food and Wine inn 5":                 "[name|=|Food and Wine inn 5]",
		"name = salt and pepper":                   "[name|=|salt and pepper]",
		"((a > 1))":                                "[a|>|1]",
		"(name = foo)":                             "[name|=|foo]",
		"(x) = 1":                                  "[(x)|=|1]",
		"name=work and paid leave":                 "[name|=|work and paid leave]",
		"Built between 1990 and 2000 is null":      "[Built between 1990 and 2000|is null|]",
		"not paid = true":                          "[not paid|=|true]",
	} {
		if got, err := settled(condition, columns...); spell(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", condition, spell(got), err)
		}
	}
	for _, condition := range []string{"name != foo and a in (1, null)", "name = foo or a is nul", "name=foo or a in (1,2", "name != foo and a LIK 'x'",
		"name = foo or paid", "name != foo and not paid", "name = foo or paid or bar",
		"name != foo && paid", "name = foo || paid", "name != foo and !paid", "name != foo and paid true"} {
		if got, err := settled(condition, columns...); err == nil {
			t.Errorf("%s: got %s", condition, spell(got))
		}
	}
}

func TestParseExpressions(t *testing.T) {
	for condition, want := range map[string]string{
		"a=1 OR b=2 and not(c is null)":           "or([a|=|1]and([b|=|2]not([c|is null|])))",
		"(a=1 or b = x (y))and c not in(1,'a,b')": "and(or([a|=|1][b|=|x (y)])not([c|in|1|a,b]))",
		"a between 1 and 2 and b ilike '%x'":      "and(and([a|>=|1][a|<=|2])[b|ilike|%x])",
		"a like A%":                               "[a|like|A%]",
		"a !~ '^(x|y)$'":                          "not([a|~|^(x|y)$])",
		"not paid = true":                         "not([paid|=|true])",
		"ship date >= 2024-01-01 10:00 and x=''":  "and([ship date|>=|2024-01-01 10:00][x|=|])",
		// Each of these is one comparison.
		"Home Town=St. John's (north)":  "[Home Town|=|St. John's (north)]",
		"Price in (USD) > 5":            "[Price in (USD)|>|5]",
		"(kg) weight < 3":               "[(kg) weight|<|3]",
		"Looks like rain = true":        "[Looks like rain|=|true]",
		"Would like is null":            "[Would like|is null|]",
		"Days between in and out > 3":   "[Days between in and out|>|3]",
		"Terms and Conditions = yes":    "[Terms and Conditions|=|yes]",
		"a~b = 1":                       "[a~b|=|1]",
		"mood = :)":                     "[mood|=|:)]",
		"firm = Smith and Sons like it": "[firm|=|Smith and Sons like it]",
		"state = OR":                    "[state|=|OR]",
		"not = 1":                       "[not|=|1]",
	} {
		if got, err := settled(condition, "a", "b", "c", "firm", "Price in (USD)", "Looks like rain"); spell(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", condition, spell(got), err)
		}
	}
	for _, condition := range []string{"(a = 1 or b = 2", "a in (1", "a in ()", "a in (1, null)", "a between 1", "a = 1 && b = 2", "a = 'x' or"} {
		if got, err := Parse(condition); err == nil {
			t.Errorf("%s: got %s", condition, spell(got))
		}
	}
	deep := func(depth int) error {
		_, err := Parse(strings.Repeat("(", depth) + "a in (1)" + strings.Repeat(")", depth))
		return err
	}
	if deep(MaxNesting) != nil || !errors.Is(deep(1_000_000), core.ErrLimit) {
		t.Errorf("nesting: %v, %.80v", deep(MaxNesting), deep(1_000_000))
	}
}

func FuzzAnyConditionIsRefusedOrCanBeApplied(f *testing.F) {
	for _, seed := range []string{"a = 1 or not (b in (x, 'y') and a between 1 and 2)", "b not like '%_' and b ~ x", "not a is not null", `"a"!=(`} {
		f.Add(seed)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int64}, {Name: "b", Type: arrow.BinaryTypes.String}}, nil)
	batch := formattest.NewGenerator(1).Table(schema, 20).Batches[0]
	passing := func(p core.Predicate) ([]int32, error) {
		bound, err := Bind(schema, []core.Predicate{p})
		if err != nil {
			return nil, err
		}
		return bound.Select(batch.Columns(), 20)
	}
	f.Fuzz(func(t *testing.T, condition string) {
		predicate, err := Parse(condition)
		if err != nil {
			return
		}
		rows, err := passing(predicate)
		others, othersErr := passing(negated(predicate))
		// No value is null, so every row passes one of the two.
		if all := slices.Compact(slices.Sorted(slices.Values(append(rows, others...)))); err == nil && othersErr == nil && len(all)+len(rows)+len(others) != 40 {
			t.Errorf("%q keeps %v, and its negation %v", condition, rows, others)
		}
	})
}
