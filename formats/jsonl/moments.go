package jsonl

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// moments is what the strings of a column have shown of being dates or timestamps.
type moments struct {
	// any has the parts of some value, and all those of every one.
	any, all                text.Parts
	needsNanos, beyondNanos bool
	isRefuted               bool
}

func (m *moments) observe(strings arrow.ArrayData) {
	validity, textAt := column.ValidityOf(strings), column.Bytes(strings)
	for row := 0; row < strings.Len() && !m.isRefuted; row++ {
		if validity.IsNull(row) {
			continue
		}
		moment, ok := text.ScanMoment(textAt(row), text.NoOrder)
		_, fitsNanos := moment.In(arrow.Nanosecond)
		m.any |= moment.Parts
		m.all &= moment.Parts
		m.needsNanos = m.needsNanos || moment.NeedsNanos()
		m.beyondNanos = m.beyondNanos || !fitsNanos
		mixesZones := (m.any^m.all)&text.HasZone != 0
		m.isRefuted = !ok || m.all&text.HasDate == 0 || mixesZones || m.needsNanos && m.beyondNanos
	}
}

// offer reads on from the reason for a column's type.
func (m *moments) offer(name string) string {
	if m.isRefuted || m.any == 0 {
		return ""
	}
	if m.any&text.HasTime == 0 {
		return ", and a date; " + text.TypeFlag(name, "date") + " reads them"
	}
	typeName := "timestamp"
	if m.any&text.HasZone != 0 {
		typeName += "tz"
	}
	if m.needsNanos {
		typeName += "[ns]"
	}
	return ", and a date and time; " + text.TypeFlag(name, typeName) + " reads them"
}

// offers has a clause for each column of strings that are all dates or timestamps. It reads
// the file again, so that inference need not look into strings, and stops when none is left.
func (f *file) offers(ctx context.Context, schema *arrow.Schema) map[string]string {
	var (
		names []string
		seen  []moments
	)
	for _, field := range schema.Fields() {
		if field.Type.ID() == arrow.STRING && !f.stated.has(field.Name) {
			names = append(names, field.Name)
			seen = append(seen, moments{all: ^text.Parts(0)})
		}
	}
	if names == nil {
		return nil
	}
	quiet := *f
	if f.reject != nil {
		quiet.reject = func(core.RejectedRow) {}
	}
	r, err := quiet.Scan(ctx, core.Scan{Columns: names})
	if err != nil {
		return nil
	}
	defer r.Close()
	for batch, err := range core.Batches(ctx, r) {
		if err != nil {
			return nil // What is not known to work is not offered.
		}
		for i := range seen {
			seen[i].observe(batch.Column(i).Data())
		}
		if !slices.ContainsFunc(seen, func(m moments) bool { return !m.isRefuted }) {
			return nil
		}
	}
	offers := map[string]string{}
	for i, name := range names {
		offers[name] = seen[i].offer(name)
	}
	return offers
}
