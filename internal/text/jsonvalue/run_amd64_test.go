//go:build !purego

package jsonvalue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestTheLayoutsAreThoseThatTheAssemblyKnows(t *testing.T) {
	var (
		l lead
		n node
		s store
	)
	got := []uintptr{
		unsafe.Offsetof(l.head), unsafe.Offsetof(l.size), unsafe.Offsetof(l.field),
		unsafe.Offsetof(n.after), unsafe.Offsetof(n.stamp), unsafe.Offsetof(n.store), unsafe.Offsetof(n.form),
		unsafe.Offsetof(n.kinds), unsafe.Offsetof(n.wholeBound), unsafe.Offsetof(n.scaleBound),
		unsafe.Offsetof(s.length), unsafe.Offsetof(s.words), unsafe.Offsetof(s.ends), unsafe.Offsetof(s.bytes), unsafe.Offsetof(s.bytes.Values),
		uintptr(unstored), uintptr(asInt), uintptr(asFloat), uintptr(asBool), uintptr(asString), uintptr(kindBool), uintptr(kindString),
	}
	if want := []uintptr{0, 32, 40, 0, 56, 64, 72, 73, 74, 75, 0, 8, 72, 136, 0, 0, 1, 2, 3, 4, 1, 4}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// randomValue is mostly of the kind, and now and then of another, or broken.
func randomValue(random *rand.Rand, kind int) string {
	digits := func(most int) string { return fmt.Sprint(random.Uint64() | 1<<63)[:1+random.IntN(most)] }
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	switch chance := random.IntN(400); {
	case chance == 0:
		return pick("-0", "-0.0", "00", "01", "-01.5", "1.", "-", ".5", "1e3", "1.5E-2", "1.2.3", "+1", "tru", "falsy", "nul", "fals",
			"NaN", "-Infinity", " 1", "[1]", "{}", `"a`, "\"\t\"", "\"\xff\"", "1234567890123456", "0.123456789012345", `"NaN"`)
	case chance == 1:
		kind = random.IntN(4)
	case chance < 30:
		return "null"
	}
	switch kind {
	case 0:
		return pick("0", digits(3), "-"+digits(17))
	case 1:
		return pick("", "-") + pick("0", digits(2), digits(9)) + "." + pick("", "0", "00") + digits(6)
	case 2:
		return pick("true", "false")
	}
	return `"` + strings.Repeat("a", random.IntN(70)) + pick("", "", "", "\x7f", "é", `\"`, `\n`) + `"`
}

// outcome spells all that a decoder makes of some rows.
func outcome(t *testing.T, plan Plan, rows []string) string {
	d, err := NewDecoder(memory.NewGoAllocator(), plan)
	if err != nil {
		t.Fatal(err)
	}
	var told strings.Builder
	for _, row := range rows {
		d.SetText(append(make([]byte, 0, len(row)+Padding), row...), 0)
		end, fault := d.Row(0)
		if fault != nil {
			return fmt.Sprintf("%s%+v", &told, *fault)
		}
		fmt.Fprint(&told, end, d.learnt, d.lost)
		for _, field := range d.root.fields() {
			fmt.Fprint(&told, field.dataType(), field.kinds, field.wholeBound, field.scaleBound)
		}
	}
	if plan.Build != nil {
		batch, err := d.Finish()
		fmt.Fprint(&told, batch, err)
	}
	return told.String()
}

func TestRunsChangeNothing(t *testing.T) {
	if !hasRuns {
		t.Skip("this processor has no kernel")
	}
	defer func() { hasRuns = true }()
	names := []string{"i", "f", "b", "s", strings.Repeat("k", 28), strings.Repeat("k", 29)}
	types := []arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.FixedWidthTypes.Boolean, arrow.BinaryTypes.String}
	var fields []arrow.Field
	for i, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: types[i%4], Nullable: true})
	}
	schema, all := arrow.NewSchema(fields, nil), func(string) bool { return true }
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		rows := make([]string, 1+random.IntN(60))
		for row := range rows {
			var members []string
			for i, name := range names {
				// A key may be missing, or come twice.
				for range min(random.IntN(30), 1+random.IntN(2000)/1999) {
					members = append(members, fmt.Sprintf("%q:%s", name, randomValue(random, i%4)))
				}
			}
			rows[row] = "{" + strings.Join(members, ",") + "}"
		}
		for _, plan := range []Plan{{}, {Build: schema}, {Build: schema, Stated: all}} {
			hasRuns = false
			want := outcome(t, plan, rows)
			hasRuns = true
			if got := outcome(t, plan, rows); got != want {
				t.Fatalf("%q\n got %s\nwant %s", rows, got, want)
			}
		}
	}
}
