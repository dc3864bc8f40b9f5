package csv

import (
	stdcsv "encoding/csv"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
)

// addSoup seeds a fuzzer with files made of the pieces that matter.
func addSoup(f *testing.F, count int) {
	cells := []string{
		"", "", "1", "-25", "1.5", "1.250", `"1,250"`, "007", "NA", "x", "é", `""`, `"a""b"`, "\"a\nb,c\r\n\"", `5"`, " ",
		"2024-01-31", "1/2/2024", "13/2/2024", "true", `"q" r`, `"`, `\"`, "\xff", ",", ";", strings.Repeat("long ", 20),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		columns, kinds := 1+random.IntN(3), 3+random.IntN(len(cells)-2)
		content := strings.Join([]string{"a", "b", "c"}[:columns], ",")
		for range random.IntN(25) {
			content += []string{"\n", "\n", "\r\n", "\r", "\n\n"}[random.IntN(5)] + cells[random.IntN(kinds)]
			for range columns - 1 {
				content += "," + cells[random.IntN(kinds)]
			}
		}
		f.Add(content, uint8(random.IntN(256)))
	}
}

func FuzzChunkSizeNeverChangesResult(f *testing.F) {
	addSoup(f, 300)
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		r := reading{rejects: choice&1 != 0, flags: []string{"", "pad-rows", `escape=\`, "null=x"}[choice>>1&3]}
		want := r.read(t, content)
		r.tiny, r.scan.Guess = 1+int(choice>>3), true
		got := r.read(t, content)
		slices.Sort(got.notes)
		slices.Sort(want.notes)
		if got.String() != want.String() || got.err == nil && (!slices.Equal(got.rejected, want.rejected) || !slices.Equal(got.notes, want.notes)) {
			t.Fatalf("chunks of %d:\ngot  %s %q %q\nwant %s %q %q", r.tiny, got, got.rejected, got.notes, want, want.rejected, want.notes)
		}
		if strings.Contains(got.String(), "internal error") || strings.Contains(got.String(), errFileChanged.Error()) {
			t.Fatal(got)
		}
		if file, err := r.open(t, content, &outcome{}); err == nil {
			if rows, err := file.NumRows(t.Context()); (err == nil) != (want.err == nil) || err == nil && rows != want.rows() {
				t.Fatalf("NumRows gives %d, %v; a scan gives %s", rows, err, want)
			}
		}
	})
}

// parsePlainly reads comma-separated text a byte at a time. It refuses a quoted
// field that is not properly closed.
func parsePlainly(content string) (rows [][]string, ok bool) {
	var row []string
	for content += "\n"; content != ""; content = content[1:] {
		var field strings.Builder
		if content[0] == '"' {
			for content = content[1:]; !strings.HasPrefix(content, `"`) || strings.HasPrefix(content, `""`); content = content[1:] {
				if content == "" {
					return nil, false
				}
				content = strings.TrimPrefix(content, `"`)
				field.WriteByte(content[0])
			}
			content = content[1:]
		} else {
			end := strings.IndexAny(content, ",\r\n")
			field.WriteString(content[:end])
			content = content[end:]
		}
		if row = append(row, field.String()); content[0] == '\n' || content[0] == '\r' {
			rows, row = append(rows, row), nil
		} else if content[0] != ',' {
			return nil, false
		}
	}
	return rows, true
}

// withValues leaves out what readers differ on: empty rows, and empty last fields.
func withValues(rows [][]string) (kept [][]string) {
	for _, row := range rows {
		for len(row) > 0 && strings.Trim(row[len(row)-1], " \t") == "" {
			row = row[:len(row)-1]
		}
		if len(row) > 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

func FuzzAgainstOtherParsers(f *testing.F) {
	addSoup(f, 300)
	f.Fuzz(func(t *testing.T, body string, size uint8) {
		const columns = 8
		content := "a,b,c,d,e,f,g,h\n" + body
		want, ok := parsePlainly(content)
		// Unlike the others, rugo takes lines of zero bytes and a last Ctrl-Z for filler.
		filler := strings.ContainsAny(body, "\x00\x1a")
		if !ok || filler || !utf8.ValidString(body) || strings.Contains(body, `, "`) || slices.ContainsFunc(want, func(row []string) bool { return len(row) > columns }) {
			return
		}
		r := reading{flags: "delimiter=, escape=none header skip=0 pad-rows", stated: core.StatedTypes{AllStrings: true}, tiny: int(size)}
		out := r.read(t, content)
		check(t, out.err)
		got := [][]string{core.ColumnNames(out.schema)}
		for _, batch := range out.batches {
			for row := range int(batch.NumRows()) {
				fields := make([]string, columns)
				for i := range fields {
					fields[i] = batch.Column(i).(*array.String).Value(row)
				}
				got = append(got, fields)
			}
		}
		if got = withValues(got); !reflect.DeepEqual(got, withValues(want)) {
			t.Fatalf("got  %q\nwant %q", got, withValues(want))
		}
		// The standard reader alters CRs.
		standard := stdcsv.NewReader(strings.NewReader(content))
		standard.FieldsPerRecord = -1
		if want, err := standard.ReadAll(); err == nil && !strings.Contains(body, "\r") && !reflect.DeepEqual(got, withValues(want)) {
			t.Fatalf("got %q\nencoding/csv gives %q", got, withValues(want))
		}
	})
}

func FuzzIndexEqualsItsTwin(f *testing.F) {
	addSoup(f, 300)
	f.Fuzz(func(t *testing.T, content string, from uint8) {
		text := append([]byte(content), make([]byte, 64)...)
		run := func(index func(*indexState, []byte, int, int, []uint32, []uint32)) string {
			s := indexState{delimiter: ',', quote: '"', escape: []uint64{none, '\\'}[from&1], mayOpen: 1}
			separators, breaks := make([]uint32, len(text)+indexSlack), make([]uint32, len(text)+indexSlack)
			index(&s, text, int(from>>5), len(content), separators, breaks)
			s.nonASCII = min(s.nonASCII, 1)
			return fmt.Sprint(s, separators[:s.separators], breaks[:s.breaks])
		}
		if got, want := run(index), run(indexWords); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}
