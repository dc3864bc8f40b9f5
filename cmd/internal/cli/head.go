package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

func (a *app) head() *cobra.Command {
	return a.someRows(&cobra.Command{
		Use:     "head FILE",
		Aliases: []string{"preview"},
		Short:   "Show the first rows",
		Example: "rugo head trips.csv\nrugo preview -n 3 -c fare,tip --where 'fare > 100' trips.parquet",
	}, (*rugo.Table).Head, true)
}

func (a *app) tail() *cobra.Command {
	return a.someRows(&cobra.Command{
		Use:     "tail FILE",
		Short:   "Show the last rows",
		Example: "rugo tail -n 3 trips.parquet",
	}, (*rugo.Table).Tail, false)
}

func (a *app) someRows(command *cobra.Command, read func(*rugo.Table, context.Context, int64) (core.Reader, error), areFirst bool) *cobra.Command {
	limit := command.Flags().Int64P("limit", "n", 10, "show `N` rows")
	prepare := func(options *rugo.Options) error {
		if *limit < 0 {
			return usagef("--limit cannot be negative")
		}
		options.Spelled = !a.json
		if areFirst {
			options.Limit = max(*limit, 1)
		}
		return nil
	}
	return a.reading(command).withStages().onTable(prepare, func(ctx context.Context, table *rugo.Table) error {
		rows, err := read(table, ctx, *limit)
		if err != nil {
			return err
		}
		return a.printRows(ctx, rows, spellsJSON(table))
	})
}

func spellsJSON(table *rugo.Table) bool { return table.Format().QuotesText }
