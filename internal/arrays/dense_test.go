package arrays

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

func TestDenseKeepsTheValidRowsAtAnyOffset(t *testing.T) {
	random, allocator := rand.New(rand.NewPCG(1, 2)), memory.NewGoAllocator()
	numbers, ends, bytes := column.NewVec[int](allocator), column.NewVec[int32](allocator), column.NewVec[byte](allocator)
	for rows := range 200 {
		validity := column.Validity{Offset: random.IntN(20)}
		for range (validity.Offset + rows + 7) / 8 {
			validity.Bits = append(validity.Bits, byte(random.Uint32()))
		}
		var (
			values, want      []int
			gotText, wantText []string
		)
		offsets, data := []int32{1}, []byte("-")
		for row := range rows {
			text := strings.Repeat(string(rune('a'+row%26)), row%3)
			if !validity.IsNull(row) {
				want, wantText = append(want, row), append(wantText, text)
			} else if rows%2 == 0 { // Otherwise the nulls take room.
				text = ""
			}
			values, data = append(values, row), append(data, text...)
			offsets = append(offsets, int32(len(data)))
		}
		offsets, data = DenseStrings(&ends, &bytes, offsets, data, validity)
		for i, end := range offsets[1:] {
			gotText = append(gotText, string(data[offsets[i]:end]))
		}
		if got := Dense(&numbers, values, validity); !slices.Equal(got, want) || !slices.Equal(gotText, wantText) {
			t.Fatalf("of %d rows, kept %v and %q, want %v and %q", rows, got, gotText, want, wantText)
		}
	}
}
