package jsonl

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

func TestRowsThatAreArraysInEveryLayout(t *testing.T) {
	const names, first, second = `["zip","n"]`, `["00501",1]`, `[ "],[" , 2.5 ]`
	for _, c := range []struct{ path, content string }{
		{"", "[" + names + "," + first + ",\n" + second + "]"},
		{"", lines(names, first, second)},
		{"", lines("[]", names, first+second)},
		{"", "[" + names + "," + first + "][][" + names + "][" + second + "]"},
		{"v", `{"v":[` + names + "," + first + `],"w":[[1],[2]]}{"v":[` + names + "," + second + "]}"},
	} {
		var notes []string
		for _, s := range with("--records", c.path).noting(&notes).everyWay() {
			s.mustRead(t, c.content).expect(t, "zip varchar, n float64", `[{"n":1,"zip":"00501"},{"n":2.5,"zip":"],["}]`)
		}
		if notes != nil {
			t.Errorf("%s: notes %q", c.content, notes)
		}
	}
}

func TestTheHeaderOfArrays(t *testing.T) {
	for _, c := range []struct{ flags, content, types, rows, note string }{
		{"", `[["a","b"]]`, "a varchar, b varchar", "null", ""},
		{"", `[["a","a",null],[1,2]]`, "a int64, a_2 int64", `[{"a":1,"a_2":2}]`, ""},
		{"", `[["a","column_3"],[1,2],[],[3,4,5,[6]],[7]]`, "a int64, column_3 int64, column_3_2 int64, column_4 list<int64>",
			`[{"a":1,"column_3":2},{},{"a":3,"column_3":4,"column_3_2":5,"column_4":[6]},{"a":7}]`, ""},
		{"", "[\n[\"x\",7],[\"y\",9]]", "column_1 varchar, column_2 int64", `[{"column_1":"x","column_2":7},{"column_1":"y","column_2":9}]`, "line 2: the first row looks like data"},
		{"", `[[{"k":1}],[{"k":2}]]`, "column_1 struct<k: int64>", `[{"column_1":{"k":1}},{"column_1":{"k":2}}]`, "holds a list or an object"},
		{"", `[["x",7],["y","z"]]`, "x varchar, 7 varchar", `[{"7":"z","x":"y"}]`, "not all are strings"},
		{"", `[["Report"],[],["a","b"],[1,2]]`, "a int64, b int64", `[{"a":1,"b":2}]`, "skipped 1 title row"},
		{"--skip 0", `[["Report"],["a","b"]]`, "Report varchar, column_2 varchar", `[{"Report":"a","column_2":"b"}]`, ""},
		{"--skip 2", `[["x","y"],[],["a"],[1]]`, "a int64", `[{"a":1}]`, ""},
		{"--skip 9", `[["a"],[1]]`, "", "null", ""},
		{"--header", `[["x",7],["y",9]]`, "x varchar, 7 int64", `[{"7":9,"x":"y"}]`, ""},
		{"--header", `["a"]`, "a varchar", "null", ""},
		{"--no-header", `["a"]`, "column_1 varchar", `[{"column_1":"a"}]`, ""},
	} {
		for _, s := range with(strings.Fields(c.flags)...).everyWay() {
			var notes []string
			s.noting(&notes).mustRead(t, c.content).expect(t, c.types, c.rows)
			if got := strings.Join(notes, "\n"); !strings.Contains(got, c.note) || c.note == "" && got != "" {
				t.Errorf("%s: notes %q, want %q", c.content, got, c.note)
			}
		}
	}
}

func TestFaultsInArraysOfCells(t *testing.T) {
	for content, want := range map[string]string{
		"[\"a\",\"b\"]\n[1,tru]": `line 2, column "b": invalid JSON`,
		"[\"a\"]\n{\"a\":1}":     `line 2: invalid JSON: expected an array as a row`,
		"[[\"a\"],\n[1],\n[2":    `line 3: the JSON is cut off`,
		"[\"a\",\n[1]\n[2]":      `line 3: invalid JSON: expected ',' or ']'`,
		"\n[1,2,3]":              `line 2: one array of plain values is not a table; --no-header`,
		"[null,{\"a\":1}]":       `line 1: invalid JSON: expected an object as a row`,
	} {
		for _, s := range (setup{}).everyWay() {
			if _, err := s.read(t, content); err == nil || !strings.HasPrefix(err.Error(), "in.jsonl, "+want) {
				t.Errorf("%q in chunks of %d: got %v, want %s", content, s.chunk, err, want)
			}
		}
	}
}

func TestCellsTakeStatedTypesAndRejects(t *testing.T) {
	content := lines(`["n","l"]`, `["1"]`, `[300,null,"new"]`, `[2`, `[3]`, `[4,[5]]`)
	types := map[string]arrow.DataType{"n": arrow.PrimitiveTypes.Int8, "l": arrow.ListOf(arrow.PrimitiveTypes.Int64)}
	for _, s := range stating(core.StatedTypes{Columns: types}).everyWay() {
		var rejected []int64
		s.config.Reject = func(row core.RejectedRow) { rejected = append(rejected, row.Line) }
		s.mustRead(t, content).expect(t, "n int8, l list<int64>", `[{"n":"1"},{"n":"3"},{"l":[5],"n":"4"}]`)
		if !slices.Equal(rejected, []int64{3, 4}) {
			t.Errorf("chunks of %d: rejected lines %v", s.chunk, rejected)
		}
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)
	for _, content := range []string{`[[7],[9]]`, `[["id"],[7],[9]]`} {
		stating(core.StatedTypes{Schema: schema}).mustRead(t, content).expect(t, "id int64", `[{"id":7},{"id":9}]`)
	}
}

func TestRandomCellsReadAsObjectsDo(t *testing.T) {
	for seed := range uint64(150) {
		v := inventor{Rand: rand.New(rand.NewPCG(seed, 3))}
		var arrays, objects []string
		for range 2 + v.IntN(10) {
			var cells, members []string
			for kind := range 1 + v.IntN(8) {
				cells = append(cells, v.value(kind, 0))
				members = append(members, fmt.Sprintf(`"column_%d":%s`, kind+1, cells[kind]))
			}
			arrays = append(arrays, "["+strings.Join(cells, ",")+"]")
			objects = append(objects, "{"+strings.Join(members, ",")+"}")
		}
		want := setup{}.mustRead(t, lines(objects...))
		s := with("--no-header")
		s.chunk, s.scan.Guess = 8+v.Int64N(200), seed%2 == 0
		s.mustRead(t, "["+strings.Join(arrays, ",")+"]").expect(t, want.types, want.text())
		if first := arrays[0][1]; first != '[' && first != '{' {
			s.mustRead(t, lines(arrays...)).expect(t, want.types, want.text())
		}
	}
}
