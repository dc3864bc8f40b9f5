package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
)

func (v verbs) count() *cobra.Command {
	return v.reading(&cobra.Command{
		Use:     "count FILE",
		Short:   "Count the rows",
		Example: "rugo count trips.parquet\nrugo count --where 'tip is null' trips.csv",
	}).withColumns().withWhere().onTable(nil, func(ctx context.Context, table *rugo.Table) error {
		rows, err := table.Count(ctx)
		if err != nil {
			return err
		}
		if v.json {
			return v.printJSON(map[string]int64{"num_rows": rows})
		}
		return v.printf("%d\n", rows)
	})
}
