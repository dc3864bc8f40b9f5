package infer

import (
	"testing"
)

func TestNotesFold(t *testing.T) {
	table := newTable(t, ',', "a", "b", "c")
	for i := range table.Columns {
		cells := cellsOf(2, "", "01/02/2024")
		table.Columns[i].Observe(&cells, &table.Rules)
	}
	const want = `f, line 3, column "a": read as text because of "01/02/2024": ` +
		`no value shows whether day or month comes first; --date-order decides (and 2 more like it)`
	if notes := table.Settle().Notes("f", nil); len(notes) != 1 || notes[0].String() != want {
		t.Errorf("got %v", notes)
	}
}
