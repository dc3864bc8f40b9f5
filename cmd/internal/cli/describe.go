package cli

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/cmd/internal/grid"
	"github.com/rugo/rugo/internal/text"
)

func (a *app) describe() *cobra.Command {
	command := &cobra.Command{
		Use:     "describe FILE",
		Aliases: []string{"stats"},
		Short:   "Show each column's nulls, least and greatest value",
		Long: `Show each column's nulls, least and greatest value, from the file's metadata. A
figure that the file does not record for every row group is left blank.`,
		Example: "rugo describe trips.parquet\nrugo describe --scan --where 'fare > 0' trips.csv",
	}
	scan := command.Flags().Bool("scan", false, "read every row, in any format, and add distinct counts (~ if estimated) and means")
	check := func(*rugo.Options) error {
		var err error
		command.Flags().Visit(func(flag *pflag.Flag) {
			if slices.Contains(flag.Annotations[flagGroup], shapingFlags) && flag.Name != "columns" && !*scan {
				err = usagef("--%s needs --scan", flag.Name)
			}
		})
		return err
	}
	return a.reading(command).withStages().onTable(check, func(ctx context.Context, table *rugo.Table) error {
		describe := table.Describe
		if *scan {
			describe = table.Summarize
		}
		summaries, err := describe(ctx)
		if err != nil {
			return err
		}
		if a.json {
			return a.printDescriptions(summaries, *scan)
		}
		return a.printSummaries(summaries, *scan)
	})
}

func (a *app) printSummaries(summaries []rugo.ColumnSummary, scanned bool) error {
	header := []string{"name", "type", "null_count", "min", "max", "distinct_count"}
	if scanned {
		if header = append(header, "mean"); terminalWidth(a.Out) > 0 {
			header = append(header, "histogram")
		}
	}
	var rows [][]string
	for _, s := range summaries {
		least, greatest, distinct, mean := value{s.Bounds, 0}.String(), value{s.Bounds, 1}.String(), figure(s.DistinctCount).String(), ""
		if s.LooseBounds {
			least, greatest = ">= "+least, "<= "+greatest
		}
		if s.DistinctEstimated {
			distinct = "~" + distinct
		}
		if s.Mean != nil {
			mean = rounded(*s.Mean)
		}
		row := []string{s.Field.Name, text.LogicalName(s.Field.Type), figure(s.NullCount).String(), least, greatest, distinct, mean, grid.Sparkline(s.Histogram)}
		rows = append(rows, row[:len(header)])
	}
	return a.printTable(header, rows)
}

// rounded keeps six digits, or all of the whole part.
func rounded(x float64) string {
	if size := math.Abs(x); size >= 1e5 && size < 1e16 {
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

type description struct {
	Name          string `json:"name"`
	Type          string `json:"type"`
	NullCount     figure `json:"null_count"`
	Min           value  `json:"min"`
	Max           value  `json:"max"`
	DistinctCount figure `json:"distinct_count"`
	// Shortened bounds are no values, so they have keys of their own.
	LowerBound value `json:"lower_bound,omitzero"`
	UpperBound value `json:"upper_bound,omitzero"`
	// These come from a scan.
	DistinctEstimated *bool           `json:"distinct_count_estimated,omitempty"`
	Mean              json.RawMessage `json:"mean,omitempty"`
}

func (a *app) printDescriptions(summaries []rugo.ColumnSummary, scanned bool) error {
	descriptions := make([]description, len(summaries))
	for i, s := range summaries {
		d := description{Name: s.Field.Name, Type: text.LogicalName(s.Field.Type), NullCount: figure(s.NullCount), DistinctCount: figure(s.DistinctCount)}
		if s.LooseBounds {
			d.LowerBound, d.UpperBound = value{s.Bounds, 0}, value{s.Bounds, 1}
		} else {
			d.Min, d.Max = value{s.Bounds, 0}, value{s.Bounds, 1}
		}
		if scanned {
			d.DistinctEstimated, d.Mean = &s.DistinctEstimated, json.RawMessage("null")
			if mean, err := json.Marshal(s.Mean); err == nil { // JSON has no NaN
				d.Mean = mean
			}
		}
		descriptions[i] = d
	}
	return a.printJSON(map[string]any{"columns": descriptions})
}
