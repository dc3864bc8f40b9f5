package mosaiccmd

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestJSONCellsAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		of           arrow.DataType
		values, want string
	}{
		{arrow.PrimitiveTypes.Date32, "[3000000, -800000]", `"+10183-09-21" "-0221-09-04" `},
		{&arrow.TimestampType{Unit: arrow.Millisecond}, "[259200000000000, -69120000000000]", `"+10183-09-21T00:00:00" "-0221-09-04T00:00:00" `},
		{arrow.PrimitiveTypes.Float32, "[1e-5, 9.9e-6, 1e10]", "0.00001 9.9e-6 1.0e10 "},
		{arrow.PrimitiveTypes.Float64, "[1e-5, -2.5e-10, 9999999999, 1e10]", "0.00001 -2.5e-10 9999999999.0 1.0e10 "},
		{arrow.BinaryTypes.String, `["\u001b\b\f\u007f\u2028<"]`, "\"\\u001b\\b\\f\x7f\u2028<\" "},
	} {
		values, _, err := array.FromJSON(memory.NewGoAllocator(), c.of, strings.NewReader(c.values))
		if err != nil {
			t.Fatal(err)
		}
		cells, err := jsonCells(values)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		for row := range values.Len() {
			got = append(cells(got, row), ' ')
		}
		if string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.of, got, c.want)
		}
	}
}
