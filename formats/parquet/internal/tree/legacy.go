package tree

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/calendar"
)

// Legacy says how to read the dates and timestamps of old writers.
type Legacy struct {
	Int96Unit               arrow.TimeUnit
	Int96InUTC, Int96AsText bool
	// Each calendar is nil if it is the Gregorian one.
	Calendar, Int96Calendar *calendar.Hybrid
	// Instants names the top-level columns that have no local timestamps, whatever their types say.
	Instants map[string]bool
}

// apply settles the type of an INT96 leaf, and the calendar of any.
func (l Legacy) apply(leaf *Node) {
	switch t := leaf.Field.Type.(type) {
	case *arrow.Date32Type:
		leaf.Calendar = l.Calendar
	case *arrow.TimestampType:
		if leaf.Element.Type.V == meta.Int96 {
			l.applyToInt96(leaf)
		} else if t.TimeZone != "" || l.Instants[leaf.source.topName()] { // Spark's local timestamps are younger than its change of calendar.
			leaf.Calendar = l.Calendar
		}
	}
}

func (l Legacy) applyToInt96(leaf *Node) {
	leaf.Calendar, leaf.IsInstant = l.Int96Calendar, l.Int96InUTC
	switch {
	case l.Int96AsText:
		leaf.Field.Type = arrow.BinaryTypes.String
	case l.Int96InUTC:
		leaf.Field.Type = &arrow.TimestampType{Unit: l.Int96Unit, TimeZone: "UTC"}
	default:
		leaf.Field.Type = &arrow.TimestampType{Unit: l.Int96Unit}
	}
}

func (g *group) topName() string {
	for g.parent != nil && g.parent.parent != nil {
		g = g.parent
	}
	return g.Name
}
