package mosaic

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays/lower"
)

func TestOrderAndAnnotationsComeBack(t *testing.T) {
	annotation := arrow.NewMetadata([]string{lower.AnnotationKey}, []string{`{"geometry":{}}`})
	shapes := arrow.NewSchema([]arrow.Field{{Name: "shape", Type: arrow.BinaryTypes.Binary, Metadata: annotation}}, nil)
	grades := formattest.OrderedBatch([]string{"low", "high"}, 1, 0)
	for _, want := range []formattest.Table{{Schema: shapes}, {Schema: grades.Schema(), Batches: []arrow.RecordBatch{grades}}} {
		content, err := formattest.WriteAll(t.Context(), Format{}, want, core.CreateConfig{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
		if err != nil || !got.Schema.Field(0).Equal(want.Schema.Field(0)) {
			t.Errorf("got %s, want %s: %v", got.Schema, want.Schema, err)
		}
	}
}
