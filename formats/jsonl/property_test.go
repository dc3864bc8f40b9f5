package jsonl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
)

// standardRows reads a file with encoding/json.
func standardRows(content string) (rows []any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	for {
		var row any
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, false
		}
		rows = append(rows, row)
	}
	if !slices.ContainsFunc(rows, func(row any) bool { _, isList := row.([]any); return !isList }) {
		pages := rows
		rows = nil
		for _, page := range pages {
			rows = append(rows, page.([]any)...)
		}
	}
	for _, row := range rows {
		if _, isObject := row.(map[string]any); !isObject {
			return nil, false
		}
	}
	return rows, utf8.ValidString(content)
}

// checkReading holds one reading against encoding/json, and others against that one.
func checkReading(t *testing.T, content string, chunk int64) {
	t.Helper()
	whole, err := setup{}.read(t, content)
	for _, s := range []setup{{chunk: chunk}, {chunk: chunk, stream: true, scan: core.Scan{Guess: true}}} {
		got, gotErr := s.read(t, content)
		if fmt.Sprint(gotErr) != fmt.Sprint(err) || got.types != whole.types || got.text() != whole.text() {
			t.Fatalf("%q in chunks of %d:\ngot  %s %s %v\nwant %s %s %v", content, chunk, got.types, got.text(), gotErr, whole.types, whole.text(), err)
		}
	}
	checkRejecting(t, content, chunk)
	if strings.Contains(content, "NaN") || strings.Contains(content, "Infinity") {
		return
	}
	if f, err := (setup{}).open(t, content); err == nil && f.header != nil {
		return // Rows that are arrays have a test of their own.
	}
	want, valid := standardRows(content)
	if err != nil {
		stricter := errors.Is(err, core.ErrLimit) || strings.Contains(err.Error(), "twice") || strings.Contains(err.Error(), "surrogate")
		if valid && !stricter {
			t.Fatalf("%q is refused: %v", content, err)
		}
		return
	}
	if !valid || len(want) != len(whole.rows) {
		t.Fatalf("%q reads as %s, want %v", content, whole.text(), want)
	}
	for i, row := range whole.rows {
		if !same(row, want[i]) {
			t.Fatalf("%q: row %d is %v, want %v", content, i, row, want[i])
		}
	}
}

func checkRejecting(t *testing.T, content string, chunk int64) {
	t.Helper()
	var results [2]string
	for i, chunk := range []int64{0, chunk} {
		var rejected strings.Builder
		reject := func(row core.RejectedRow) { fmt.Fprintf(&rejected, "%d %s %q\n", row.Line, row.Reason, row.Text) }
		got, err := setup{chunk: chunk, config: core.OpenConfig{Reject: reject}}.read(t, content)
		results[i] = fmt.Sprintln(got.types, got.text(), err, rejected.String())
	}
	if results[0] != results[1] {
		t.Fatalf("%q with rejects, in chunks of %d:\ngot  %s\nwant %s", content, chunk, results[1], results[0])
	}
}

func FuzzChunksNeverChangeRows(f *testing.F) {
	f.Add("{\"a\":1,\"b\":\"x\"}\n{\"b\":null,\"a\":2.5,\"c\":[{\"d\":true},{}]}\n", uint8(4))
	f.Add(`[{"a":[{"b":1},{"b":2}]},{"a":[],"s":"},{"},{"s":"\u00e9\ud83c\udf1e"}]`, uint8(9))
	f.Add("{\n  \"a\": 12345678901234567890\n}\r\n{\"a\": -0.0}{\"a\":1e400}", uint8(1))
	f.Add("{\"a\":\"NaN\"}\n{\"a\":-Infinity}\n{\"a\":\n{\"a\":1,\"a\":2}\n", uint8(7))
	f.Add(`[{"a":[{}]}][][{"a":[]},{}]`, uint8(2))
	f.Add("[\"a\",\"b\"]\n[1,[[2],[3]]]\n[\"][\"]", uint8(3))
	f.Add(`[["a"],[1,2]] [["a"],[]]`, uint8(3))
	f.Fuzz(func(t *testing.T, content string, chunk uint8) {
		if content != "" && content[0] < utf8.RuneSelf {
			checkReading(t, content, int64(chunk)+1)
		}
	})
}

// inventor writes JSON in which a key mostly keeps to one kind of value.
type inventor struct {
	*rand.Rand
	space string
}

func (v inventor) pick(choices ...string) string { return choices[v.IntN(len(choices))] }

func (v inventor) digits(most int) string {
	return fmt.Sprintf("%d%019d", 1+v.IntN(9), v.Int64())[:1+v.IntN(most)]
}

func (v inventor) value(kind, depth int) string {
	if v.IntN(60) == 0 {
		kind = v.IntN(8)
	}
	switch {
	case v.IntN(8) == 0 || depth > 3:
		return "null"
	case kind == 0:
		return v.pick("", "-") + v.pick("0", v.digits(4), v.digits(19))
	case kind == 1:
		return v.pick("", "-") + v.pick("0", v.digits(6)) + "." + v.pick("", "00") + v.digits(9) + v.pick("", "", "", "e-3")
	case kind == 2:
		return v.pick("", "-") + v.pick("0", v.digits(17)) + v.pick("", "."+v.digits(17))
	case kind == 3:
		return v.pick("true", "false")
	case kind == 4:
		return `"` + v.pick("", "é€", `\n\"`, `\\`, "},{", `},{\"a\":1}`, `\ud83c\udf1e`) + v.pick("", strings.Repeat("x", v.IntN(70))) + `"`
	case kind == 5:
		return v.object(depth + 1)
	}
	elements := make([]string, v.IntN(4))
	for i := range elements {
		elements[i] = v.value(kind-2, depth+1)
	}
	return "[" + strings.Join(elements, ","+v.space) + "]"
}

func (v inventor) object(depth int) string {
	keys := []string{"i", "f", v.pick("d", `\u0064`), "", "a key that is longer than thirty-two bytes", "o", "l", "ll"}
	var members []string
	for kind, key := range keys {
		if v.IntN(2+depth) <= 1 && v.IntN(5) > 0 {
			members = append(members, `"`+key+`":`+v.space+v.value(kind, depth))
		}
	}
	if v.IntN(4) == 0 {
		v.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return "{" + v.space + strings.Join(members, ","+v.space) + v.space + "}"
}

func (v inventor) file() string {
	rows := make([]string, v.IntN(12))
	for i := range rows {
		rows[i] = v.object(0)
	}
	if v.IntN(2) == 0 {
		return "[" + strings.Join(rows, v.pick(",", ",\n", " , ")) + "]" + v.pick("", "\n")
	}
	return strings.Join(rows, v.pick("\n", "\r\n", "\n\n", ""))
}

func TestRandomFilesReadAsTheStandardLibraryReadsThem(t *testing.T) {
	for seed := range uint64(250) {
		v := inventor{Rand: rand.New(rand.NewPCG(seed, 1))}
		v.space = v.pick("", "", " ", "\n  ")
		content := v.file()
		if seed%3 == 0 && len(content) > 1 {
			at := 1 + v.IntN(len(content)-1)
			content = content[:at] + v.pick("", `"`, ",", "}", "\n") + content[at+1:]
		}
		checkReading(t, content, 16+v.Int64N(300))
	}
}
