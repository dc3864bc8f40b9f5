package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/formats/parquet/internal/tree"
	"github.com/rugo/rugo/internal/arrays/calendar"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

const int96UnitOption = "int96-unit"

var readOptions = core.OptionSet{
	{
		Name: int96UnitOption, Kind: core.StringOption, Choices: []string{"ms", "us", "ns", "text"},
		Help: "unit of legacy INT96 timestamps (us for Spark's files, else ns), or text, which holds any",
	},
	calendar.ZoneOption(),
}

// legacy tells from the footer what the schema leaves unsaid of dates and timestamps.
func (f *file) legacy(options core.Options) tree.Legacy {
	spark := metadata.SparkOf(metadataOf(f.footer.KeyValueMetadata).ToMap(), strings.HasPrefix(f.footer.CreatedBy, "parquet-mr"))
	l := tree.Legacy{Int96Unit: arrow.Nanosecond, Int96InUTC: spark.Wrote, Int96AsText: options.String(int96UnitOption) == "text"}
	if spark.Wrote {
		// Spark has nothing finer, and often writes 9999-12-31, which nanoseconds cannot reach.
		l.Int96Unit = arrow.Microsecond
	}
	for _, unit := range []arrow.TimeUnit{arrow.Millisecond, arrow.Microsecond, arrow.Nanosecond} {
		if options.String(int96UnitOption) == unit.String() {
			l.Int96Unit = unit
		}
	}
	l.Calendar, l.Int96Calendar = calendar.Of(spark, options)
	if l.Calendar != nil {
		l.Instants = spark.Instants()
	}
	return l
}

func hasInt96(node *tree.Node) bool { return slices.ContainsFunc(node.AppendLeaves(nil), isInt96) }

func isInt96(leaf *tree.Node) bool { return leaf.Element.Type.V == meta.Int96 }

func isInt96Text(leaf *tree.Node) bool { return isInt96(leaf) && leaf.Field.Type.ID() == arrow.STRING }
