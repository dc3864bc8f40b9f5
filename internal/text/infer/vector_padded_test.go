package infer

import (
	"math/rand/v2"
	"testing"

	"github.com/rugo/rugo/internal/text"
)

func TestPaddingNeverChangesAMoment(t *testing.T) {
	forms := []string{
		"1/2/2024", "11/2/2024", "1.12.2024", "2024-01-31", "2024/1/3", "12/11/2024 12:06 AM", "1/2/2024 5:06:07 PM", "1/2/2024 5:06:07.25",
		"1/2/2024 0:06", "1-2-2024T5:06Z", "2024-01-31 5:06 PM", "1/2/2024 5:06Z PM",
	}
	random, valid := rand.New(rand.NewPCG(5, 6)), 0
	for range 300_000 {
		cell := []byte(forms[random.IntN(len(forms))])
		for range random.IntN(3) {
			cell[random.IntN(len(cell))] = "01239-./: TZAPM"[random.IntN(15)]
		}
		cells := cellsOf(1, string(cell[random.IntN(8)/7:len(cell)-random.IntN(8)/7]))
		var slot [2 * paddedSlot]byte
		padded := slot[:pad(&slot, cells.At(0))]
		p := fastPath{facts: facts{traits: isDate | isTimestamp | isZoned}, order: text.MonthFirst}
		got, ok := text.ScanMoment(padded, p.order)
		if !ok || !new(momentShape).set(padded, &p) {
			continue
		}
		valid++
		if want, ok := text.ScanMoment(cells.At(0), p.order); !ok || got.Days != want.Days || got.Nanos != want.Nanos {
			t.Fatalf("%q became %q", cells.At(0), padded)
		}
	}
	if valid < 50_000 {
		t.Errorf("only %d cells came out as a kernel's", valid)
	}
}
