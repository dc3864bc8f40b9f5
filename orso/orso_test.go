package orso

import (
	"testing"

	"github.com/rugo/rugo/internal/text"
)

func TestTypeNames(t *testing.T) {
	for name, want := range map[string][2]string{
		"bool": {"BOOLEAN", "BOOLEAN"}, "int32": {"INTEGER", "INTEGER"}, "int64": {"BIGINT", "INTEGER"},
		"float32": {"FLOAT", "DOUBLE"}, "float64": {"DOUBLE", "DOUBLE"}, "varchar": {"VARCHAR", "VARCHAR"},
		"json": {"STRUCT", "STRUCT"}, "uuid": {"VARCHAR", "VARCHAR"}, "date": {"DATE", "DATE"},
		"timestamp[ms]": {"TIMESTAMP", "TIMESTAMP"}, "decimal(9,2)": {"DECIMAL", "DECIMAL"}, "binary": {"BLOB", "BLOB"},
	} {
		parsed, err := text.ParseType(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]string{typeName(parsed), loadable(typeName(parsed))}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
