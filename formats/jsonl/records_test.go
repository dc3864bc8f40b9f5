package jsonl

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

func TestRecordsAreTheTable(t *testing.T) {
	for _, c := range []struct{ path, content string }{
		{"", `[{"a":1}] [] [{"a":2}]`},
		{"", "[]\n[{\"a\":1}][{\"a\":2}]\n[]\n"},
		{"d", `{"d":[{"a":1},{"a":2}]}`},
		{"d", "\xef\xbb\xbf{\r\n \"\\u0064\" : [\r\n {\"a\":1} ,\r\n {\"a\":2}\r\n ]\r\n}\r\n"},
		{"d", `{"x":{"d":[{"a":8},{"a":9}]},"s":"\"d\":[{","d":[{"a":1},{"a":2}],"y":[{"b":1},{"b":2}],"z":{"k":1,"k":2}}`},
		{"d", `{"d":[]}{"d":[{"a":1}],"n":2} {"d":null} {"n":3,"d":[{"a":2}]}{"d":[]}`},
		{"r.d", `{"r":null}{"r":{"d":[{"a":1}],"n":1},"d":[{"a":9}]}{"r":{"n":2,"d":[{"a":2}]}}`},
		{"r.d", `{"r":{"d":[{"a":9}]},"r.d":[{"a":1},{"a":2}]}`},
		{"r.d", `{"r.d":[{"a":1},{"a":2}],"r":{"d":[{"a":9}]}}`},
		{"v1.0.d", `{"v1":{"0":5},"v1.0":{"d":[{"a":1},{"a":2}]}}`},
	} {
		for _, s := range with("--records", c.path).everyWay() {
			s.mustRead(t, c.content).expect(t, "a int64", `[{"a":1},{"a":2}]`)
		}
	}
	for _, content := range []string{"", `{"r":{"d":[]}}`, `{"r":{"d":null}}`, `{"r":null}`} {
		with("--records", "r.d").mustRead(t, content).expect(t, "", "null")
	}
}

func TestAFileCutAnywhereIsAnError(t *testing.T) {
	const content = `{"m":[1,"é"],"r":{"d":[{"a":1},{"a":2}],"n":true},"z":{"k":[-1.5e3,"\u00e9",null]}}`
	for size := 1; size < len(content); size++ {
		for _, s := range with("--records", "r.d").everyWay() {
			if _, err := s.read(t, content[:size]); err == nil {
				t.Fatalf("%s is accepted in chunks of %d", content[:size], s.chunk)
			}
		}
	}
}

func TestFaultsAroundRecordsNameTheirLine(t *testing.T) {
	const start = "{\"n\":1,\n\"d\":[\n{\"a\":1}"
	for rest, want := range map[string]string{
		",\n{\"a\":01}]}":                         `line 4, column "a": invalid JSON: the number 01`,
		"],\n\"z\":[1,\n2,]}":                     `line 5: invalid JSON: expected a value, found ']'; JSON allows no comma`,
		"],\n\"z\":1\n\n":                         `line 4: the JSON is cut off`,
		"],\n\"d\":[]}":                           `line 4: the key "d" appears twice`,
		"]}\n{\"error\":\n\"denied\"}":            `line 4: this object has no key "d"`,
		"]}\n{\"d\":5}":                           `line 4: this object has no array at "d"`,
		"]}\n[]":                                  `line 4: invalid JSON: expected the end, or another object with "d"`,
		"]}\n{\"d\":[\n":                          `line 4: the JSON is cut off: the array of rows is never closed`,
		"],\"z\":" + strings.Repeat("[", 100_000): `line 3: values are nested more than`,
	} {
		for _, s := range with("--records", "d").everyWay() {
			if _, err := s.read(t, start+rest); err == nil || !strings.HasPrefix(err.Error(), "in.jsonl, "+want) {
				t.Errorf("%.40q in chunks of %d: got %v, want %s", rest, s.chunk, err, want)
			}
		}
	}
}

func TestAWrongPathNamesTheRightOnes(t *testing.T) {
	const content = `{"tags":[1],"links":[{}],"result":{"count":1,"orders":[{"a":1}]}}`
	for path, want := range map[string]string{
		"result.order": `no key "result.order"; did you mean "result.orders"?`,
		"data":         `no key "data"; arrays of rows are at "result.orders", "links"`,
		"result":       `"result" is not an array; arrays of rows are at "result.orders", "links"`,
	} {
		_, err := with("--records", path).read(t, content)
		if _, ok := errors.AsType[*core.OptionError](err); !ok || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestADottedKeyFarOnIsNotPassedOver(t *testing.T) {
	content := `{"r":{"d":[` + strings.Repeat(`{"a":9},`, lookAhead/4) + `{}]},"r.d":[{"a":1}]}`
	if _, err := with("--records", "r.d").read(t, content); err == nil || !strings.Contains(err.Error(), `--records 'r\.d'`) {
		t.Errorf("got %v", err)
	}
	with("--records", `r\.d`).mustRead(t, content).expect(t, "a int64", `[{"a":1}]`)
}

func TestLargeNeighboursArePassed(t *testing.T) {
	other := `[` + strings.Repeat(`{"b":"\u00e9é"},`, guessedGap/8) + `"` + strings.Repeat("é", 400_000) + `"]`
	s := with("--records", "d")
	s.chunk = 1 << 16
	page := `{"x":` + other + `,"d":[{"a":1}],"y":` + other + `}`
	s.mustRead(t, page+page).expect(t, "a int64", `[{"a":1},{"a":1}]`)
}

func TestRecordsWithRejectsAndLimits(t *testing.T) {
	content := lines(`{"d":[{"a":1},`, `{"a":2,"a":2}]}`, `{"d":[{"a":3},{"a":4}]}`)
	for _, s := range with("--records", "d").everyWay() {
		var rejected []string
		s.config.Reject = func(row core.RejectedRow) { rejected = append(rejected, fmt.Sprintf("%d %s", row.Line, row.Text)) }
		s.scan.Limit = 2
		s.mustRead(t, content+"broken").expect(t, "a int64", `[{"a":1},{"a":3}]`)
		if !slices.Equal(rejected, []string{`2 {"a":2,"a":2}`}) {
			t.Errorf("chunks of %d: rejected %q", s.chunk, rejected)
		}
	}
}

func TestRandomPagesReadAsTheirRowsDo(t *testing.T) {
	for seed := range uint64(150) {
		v := inventor{Rand: rand.New(rand.NewPCG(seed, 2))}
		v.space = v.pick("", " ", "\n  ")
		var all, wrapped, bare string
		for range 1 + v.IntN(4) {
			rows := make([]string, v.IntN(5))
			for i := range rows {
				rows[i] = v.object(0)
			}
			array := "[" + v.space + strings.Join(rows, ","+v.space) + "]"
			all += strings.Join(rows, "\n")
			bare += array + v.space
			wrapped += fmt.Sprintf(`{"l":%s,"o":{"l":%s,"z":%s},"z":%s}%s`, v.value(7, 0), array, v.value(7, 0), v.object(0), v.space)
		}
		want := setup{}.mustRead(t, all)
		for path, content := range map[string]string{"": bare, "o.l": wrapped} {
			s := with("--records", path)
			s.chunk, s.scan.Guess = 8+v.Int64N(300), seed%2 == 0
			s.mustRead(t, content).expect(t, want.types, want.text())
		}
	}
}

func TestChunksFindTheirFirstRowInSmallPages(t *testing.T) {
	for path, page := range map[string]string{"": `[{"l":[{},{}]},{"a":1}]`, "d": `{"d":[{"l":[{},{}]},{"a":1}],"n":1}`} {
		f, err := with("--records", path).open(t, strings.Repeat(page, 3))
		if err != nil {
			t.Fatal(err)
		}
		w := newWindow(f.text, f.env.Allocator, 0)
		if err := w.extend(1000); err != nil {
			t.Fatal(err)
		}
		c, first, second := f.newCursor(&w), strings.Index(page, `{"l"`), strings.Index(page, `{"a"`)
		for from, want := range map[int]int{first + 1: second, second + 1: len(page) + first} {
			if got := c.guessRow(from, len(w.text.Values)); got != want {
				t.Errorf("%s from %d: guessed %d, want %d", page, from, got, want)
			}
		}
		w.text.Release()
	}
}

func TestALoneObjectGetsAdviceThatWorks(t *testing.T) {
	for content, path := range map[string]string{
		`{"links":[{}],"r":{"d":[{"a":1},{"a":2}]},"n":[1,2,3,4,5,6,7,8,9,10,11,12]}`: "r.d",
		`{"r":{"d":[{"a":1},{"a":2},{"a":3}]},"r.d":5,"e":[{"a":1},{"a":2}]}`:         "e",
		`{"all rows":[{"a":1},{"a":2}]}`:                                              "'all rows'",
		`{"a":1,"tags":["x"],"none":[],"mixed":[{},1],"grid":[[1]],"o":{"k":1}}`:      "",
		`{"d":[{"a":1}]}{"d":[{"a":2}]}`:                                              "",
		`[{"d":[{"a":1}]}]`:                                                           "",
	} {
		for _, s := range (setup{name: "in.json"}).everyWay() {
			var notes []string
			s.noting(&notes).mustRead(t, content)
			if path == "" && len(notes) > 0 || path != "" && (len(notes) != 1 || !strings.Contains(notes[0], "--records "+path+" ")) {
				t.Errorf("%s in chunks of %d: notes %q, want the path %q", content, s.chunk, notes, path)
			}
		}
		if path != "" {
			with("--records", strings.Trim(path, "'")).mustRead(t, content).expect(t, "a int64", `[{"a":1},{"a":2}]`)
		}
	}
	var notes []string
	if (setup{}).noting(&notes).mustRead(t, `{"d":[{"a":1}]}`); notes != nil {
		t.Errorf("JSON Lines got %q", notes)
	}
}

// endlessRecords is a file whose array never ends.
type endlessRecords struct{ rows []byte }

func (e endlessRecords) ReadAt(dst []byte, offset int64) (int, error) {
	for n := 0; n < len(dst); {
		n += copy(dst[n:], e.rows[(offset+int64(n))%int64(len(e.rows)):])
	}
	copy(dst, `{"data":[{},`[min(offset, 12):])
	return len(dst), nil
}

func TestAnEndlessObjectIsRefusedWithItsPath(t *testing.T) {
	rows := `            {"a":"` + strings.Repeat("x", 4096) + `"},`
	f, err := Format{}.Open(t.Context(), source.ReaderAt("in", endlessRecords{[]byte(rows)}, 1<<40), core.OpenConfig{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := f.NumRows(t.Context()); !errors.Is(err, core.ErrLimit) || !strings.Contains(err.Error(), "--records data ") {
		t.Errorf("got %v, want the limit and the path", err)
	}
}
