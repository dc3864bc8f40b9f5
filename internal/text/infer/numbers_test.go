package infer

import (
	"strings"
	"testing"

	"github.com/rugo/rugo/internal/text"
)

func TestNumbers(t *testing.T) {
	for values, want := range map[string]string{
		"1 -9223372036854775808":   "int64",
		"1 100000000000000000000":  "decimal(38,0)",
		"1e5 2":                    "float64",
		"0.10000000000000001 NaN":  "float64",
		"9007199254740993 0.25":    "decimal(38,2)",
		"1.000000000000000001 1e3": "decimal(38,18)",
		"9007199254740993 1e40":    "varchar",
		"1e999":                    "varchar",
	} {
		var all Numbers
		for value := range strings.FieldsSeq(values) {
			var one Numbers
			n, _ := text.ScanNumber([]byte(value), text.Marks{})
			one.Add(n, []byte(value))
			all.Merge(one)
		}
		if got := text.TypeName(all.Type()); got != want {
			t.Errorf("%s is %s, want %s", values, got, want)
		}
	}
}
