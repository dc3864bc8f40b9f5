package jsonl

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

func numbered(format string, count int) string {
	var content strings.Builder
	for i := range count {
		fmt.Fprintf(&content, format, i)
	}
	return content.String()
}

func TestNestingStopsAtTheLimit(t *testing.T) {
	for _, brackets := range [][2]string{{"[", "]"}, {`{"a":`, "}"}} {
		nested := func(depth int) string {
			return `{"a":` + strings.Repeat(brackets[0], depth) + "1" + strings.Repeat(brackets[1], depth) + "}"
		}
		if got := (setup{}).mustRead(t, nested(core.MaxDepth)); got.text() != "["+nested(core.MaxDepth)+"]" {
			t.Errorf("got %s", got.text())
		}
		for _, content := range []string{nested(core.MaxDepth + 1), `{"a":true}` + nested(100_000)} {
			if _, err := (setup{}).read(t, content); !errors.Is(err, core.ErrLimit) {
				t.Errorf("got %v, want the limit", err)
			}
		}
	}
}

func TestIdentifiersAsKeysMakeJSON(t *testing.T) {
	for _, s := range []setup{{}, {chunk: 4000, scan: core.Scan{Guess: true}}} {
		const row = "{\"by\":{\"u%d\":1}}\n"
		if got := s.mustRead(t, numbered(row, jsonvalue.MaxKeys+1)); got.types != "by json" {
			t.Errorf("past the limit: %.50s", got.types)
		}
		f, _ := s.open(t, numbered(row, jsonvalue.MaxKeys))
		if schema, err := f.Schema(t.Context()); err != nil || leaves(schema.Fields()) != jsonvalue.MaxKeys {
			t.Errorf("at the limit: %.50s, %v", schema, err)
		}
	}
}

func TestTooManyColumnsAreRefused(t *testing.T) {
	if _, err := (setup{}).read(t, numbered("{\"k%d\":1}\n", core.MaxColumns+1)); !errors.Is(err, core.ErrLimit) {
		t.Errorf("got %v, want the limit", err)
	}
}

func TestANewKeyInEveryRowKeepsBatchesSmall(t *testing.T) {
	const rows = 3000
	f, _ := setup{}.open(t, numbered("{\"k%d\":1}\n", rows))
	r, err := f.Scan(t.Context(), core.Scan{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	seen := 0
	for batch, err := range core.Batches(t.Context(), r) {
		if err != nil {
			t.Fatal(err)
		}
		if size := column.BatchSize(batch); size > 3*int64(core.BatchBytes(rows)) || batch.Column(seen).IsNull(0) {
			t.Errorf("the batch at row %d has %d bytes, or lacks its first value", seen, size)
		}
		seen += int(batch.NumRows())
	}
	if seen != rows {
		t.Errorf("read %d rows, want %d", seen, rows)
	}
}

// endlessString is a file whose first string never ends.
type endlessString struct{ letters []byte }

func (e endlessString) ReadAt(dst []byte, offset int64) (int, error) {
	for n := 0; n < len(dst); {
		n += copy(dst[n:], e.letters)
	}
	copy(dst, `{"a":"`[min(offset, 6):])
	return len(dst), nil
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	src := source.ReaderAt("in", endlessString{[]byte(strings.Repeat("x", 4096))}, 1<<40)
	f, err := Format{}.Open(t.Context(), src, core.OpenConfig{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if _, err := f.NumRows(t.Context()); !errors.Is(err, core.ErrLimit) {
		t.Errorf("got %v, want the limit", err)
	}
}
