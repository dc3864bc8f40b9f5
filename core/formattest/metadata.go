package formattest

import (
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// checkStaleMetadata writes types that many formats lower, since some keep metadata only then.
func (t *trial) checkStaleMetadata() error {
	metadata := arrow.NewMetadata([]string{"pandas"}, []string{`{"columns": [{"name": "a"}, {"name": "b"}]}`})
	fields := []arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Uint8, Nullable: true}, {Name: "b", Type: arrow.PrimitiveTypes.Uint8, Nullable: true}}
	schema := arrow.NewSchema(fields, &metadata)
	content, err := t.write(mild(1).Table(schema, 3))
	if err != nil {
		return during(err, "writing")
	}
	got, err := t.read(t.sampleOf(content, schema), core.Scan{Columns: []string{"a"}})
	if err != nil {
		return during(err, "reading back")
	}
	if entry, _ := got.Schema.Metadata().GetValue("pandas"); strings.Contains(entry, `"b"`) {
		return errors.New("the metadata still lists a column that was left out")
	}
	return nil
}
