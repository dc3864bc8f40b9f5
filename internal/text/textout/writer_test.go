package textout_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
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
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/textout"
)

// writeJSON writes a batch as a JSON array, and checks that no memory is kept.
func writeJSON(t *testing.T, sink io.Writer, threads int, batch arrow.RecordBatch) error {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	rows, err := text.NewJSONRows(batch.Schema(), ",", "")
	if err != nil {
		return err
	}
	env := core.Env{Pool: pipeline.NewPool(threads, 0), Allocator: allocator}
	w := textout.NewWriter(sink, env, batch.Schema(), rows, textout.Frame{Head: []byte("["), Separator: 1, Tail: []byte("]")})
	defer w.Close()
	err = w.Write(t.Context(), batch)
	finishErr := w.Finish(t.Context())
	if err != nil && !errors.Is(finishErr, err) {
		t.Errorf("Write gave %v, and then Finish %v", err, finishErr)
	}
	return finishErr
}

func randomBatch(rows int, types ...arrow.DataType) arrow.RecordBatch {
	schema, generator := formattest.SchemaOf(types...), formattest.NewGenerator(1)
	var columns []arrow.Array
	for _, field := range schema.Fields() {
		columns = append(columns, generator.Array(field, rows))
	}
	return array.NewRecordBatch(schema, columns, int64(rows))
}

func TestBlocksGroupsAndJobsChangeNoCell(t *testing.T) {
	batch := randomBatch(1500, formattest.Types()...).NewSlice(3, 1500)
	rows := make([][]byte, batch.NumRows())
	for i, values := range batch.Columns() {
		add, err := text.JSON(values)
		if err != nil {
			t.Fatal(err)
		}
		for row := range rows {
			rows[row] = add(fmt.Appendf(rows[row], `%c"c%d":`, "{,"[min(i, 1)], i), row)
		}
	}
	want := "[" + string(bytes.Join(rows, []byte("},"))) + "}]"
	for _, threads := range []int{1, 5} {
		var got strings.Builder
		if err := writeJSON(t, &got, threads, batch); err != nil || got.String() != want {
			t.Errorf("%d threads: %d bytes that are not the %d wanted, %v", threads, got.Len(), len(want), err)
		}
	}
}

// meter counts what is written, and fails once that would pass its room.
type meter struct{ room, total, largest int }

var errFull = errors.New("the disk is full")

func (m *meter) Write(p []byte) (int, error) {
	if m.total+len(p) > m.room {
		return 0, errFull
	}
	m.total, m.largest = m.total+len(p), max(m.largest, len(p))
	return len(p), nil
}

func TestAFailedWriteIsFinal(t *testing.T) {
	batch, whole := randomBatch(200_000, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64), meter{room: 1 << 30}
	if err := writeJSON(t, &whole, 2, batch); err != nil {
		t.Fatal(err)
	}
	for _, room := range []int{0, whole.total / 2, whole.total - 1} {
		if err := writeJSON(t, &meter{room: room}, 2, batch); !errors.Is(err, errFull) {
			t.Errorf("with room for %d bytes: got %v", room, err)
		}
	}
}

func TestASmallBatchOfHugeTextIsWrittenInPieces(t *testing.T) {
	const rows, valueBytes = 300, 300_000
	entry, _ := text.ParseValue(arrow.BinaryTypes.String, strings.Repeat("a", valueBytes))
	encoded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	data, _ := arrays.NewDictionary(memory.NewGoAllocator(), encoded, entry.Data(), make([]int32, rows))
	sink := meter{room: 1 << 30}
	err := writeJSON(t, &sink, 2, array.NewRecordBatch(formattest.SchemaOf(encoded), []arrow.Array{column.NewArray(data)}, rows))
	if want := rows*(valueBytes+len(`{"c0":""},`)) + 1; err != nil || sink.total != want || sink.largest > want/2 {
		t.Errorf("got %+v, %v; want %d bytes", sink, err, want)
	}
}

func TestOffsetsThatFallAreAnError(t *testing.T) {
	allocator := memory.NewGoAllocator()
	buffers := []*memory.Buffer{nil, arrays.Copy(allocator, []int32{0, 1 << 30, 2}), arrays.Copy(allocator, []byte("ab"))}
	values := column.NewArray(column.NewData(arrow.BinaryTypes.String, 2, 0, buffers))
	if err := writeJSON(t, io.Discard, 1, array.NewRecordBatch(formattest.SchemaOf(values.DataType()), []arrow.Array{values}, 2)); err == nil {
		t.Error("got no error")
	}
}

func BenchmarkWrite(b *testing.B) {
	types := []arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String, arrow.FixedWidthTypes.Date32}
	for name, batch := range map[string]arrow.RecordBatch{
		"narrow": randomBatch(20_000, types...),
		"wide":   randomBatch(250, slices.Repeat(types, 1000)...),
	} {
		b.Run(name, func(b *testing.B) {
			rows, _ := text.NewCSVRows(batch.Schema(), text.CSV{Delimiter: ","})
			w := textout.NewWriter(io.Discard, core.Env{}, batch.Schema(), rows, textout.Frame{})
			defer w.Close()
			b.SetBytes(column.BatchSize(batch))
			for b.Loop() {
				if err := w.Write(b.Context(), batch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
