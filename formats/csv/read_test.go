package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/store/spool"
	"github.com/rugo/rugo/internal/text"
)

// reading is one way to read a file.
type reading struct {
	format Format
	// flags are like `skip=2 pad-rows`.
	flags   string
	stated  core.StatedTypes
	scan    core.Scan
	rejects bool
	stream  bool
	// tiny, if set, is the size of chunks, blocks and reads.
	tiny int
}

// outcome is all that a reading gave.
type outcome struct {
	schema   *arrow.Schema
	batches  []arrow.RecordBatch
	err      error
	notes    []string
	rejected []string
	restarts int
}

// open leaves the closing, and the check for leaks, to the end of the test.
func (r reading) open(t testing.TB, content string, out *outcome) (*file, error) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() {
		column.ReleaseAll(out.batches)
		allocator.AssertSize(t, 0)
	})
	var mutex sync.Mutex
	config := core.OpenConfig{Options: core.Options{}, Stated: r.stated, Env: core.Env{
		Allocator: allocator, Pool: pipeline.NewPool(3, 0),
		Note: func(n core.Note) {
			mutex.Lock()
			defer mutex.Unlock()
			out.notes = append(out.notes, n.String())
		},
	}}
	for flag := range strings.FieldsSeq(r.flags) {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			value = "true"
		}
		config.Options[name] = append(config.Options[name], value)
	}
	if r.rejects {
		config.Reject = func(row core.RejectedRow) {
			out.rejected = append(out.rejected, fmt.Sprintf("%d:%s", row.Line, row.Text))
		}
	}
	var src core.Source = source.Bytes("f.csv", []byte(content))
	if r.stream {
		piped := spool.New(t.Context(), "f.csv", strings.NewReader(content), "")
		t.Cleanup(func() { piped.Close() })
		src = piped
	}
	f, err := open(t.Context(), r.format, src, config)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { f.Close() })
	if r.tiny > 0 {
		f.layout.chunkBytes, f.layout.blockBytes, f.layout.readBytes = r.tiny, r.tiny/2+1, r.tiny
		f.layout.guessBytes = int64(r.tiny) + 1
	}
	return f, nil
}

func (r reading) read(t testing.TB, content string) *outcome {
	out := &outcome{}
	var f *file
	if f, out.err = r.open(t, content, out); out.err != nil {
		return out
	}
	if out.err = out.scan(t, f, r.scan); errors.Is(out.err, core.ErrTypesChanged) {
		column.ReleaseAll(out.batches)
		out.batches, out.rejected, out.restarts = nil, nil, 1
		out.err = out.scan(t, f, r.scan)
	}
	return out
}

func (o *outcome) scan(t testing.TB, f core.File, scan core.Scan) error {
	reader, err := f.Scan(t.Context(), scan)
	if err != nil {
		return err
	}
	defer reader.Close()
	o.schema = reader.Schema()
	for batch, err := range core.Batches(t.Context(), reader) {
		if err != nil {
			return err
		}
		batch.Retain()
		o.batches = append(o.batches, batch)
	}
	return nil
}

// String is like `id:int64 name:varchar / 1 "a" / 2 null`, or the error.
func (o *outcome) String() string {
	if o.err != nil {
		return o.err.Error()
	}
	var shown []byte
	for _, field := range o.schema.Fields() {
		name := text.TypeName(field.Type)
		if core.IsSpelled(field) {
			name = "spelled"
		}
		shown = fmt.Appendf(shown, "%s:%s ", field.Name, name)
	}
	for _, batch := range o.batches {
		writers := make([]text.Appender, batch.NumCols())
		for i := range writers {
			writers[i], _ = text.JSON(batch.Column(i))
		}
		for row := range int(batch.NumRows()) {
			shown = append(shown, "/ "...)
			for _, write := range writers {
				shown = append(write(shown, row), ' ')
			}
		}
	}
	return string(bytes.TrimSpace(shown))
}

func (o *outcome) rows() (rows int64) {
	for _, batch := range o.batches {
		rows += batch.NumRows()
	}
	return rows
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
