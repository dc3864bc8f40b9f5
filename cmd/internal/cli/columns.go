package cli

import (
	"bufio"
	"context"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

func (v verbs) columns() *cobra.Command {
	return v.reading(&cobra.Command{
		Use:     "columns FILE",
		Short:   "List the column names, one on each line",
		Example: "rugo columns trips.parquet | grep -i fare",
	}).onTable(nil, func(ctx context.Context, table *rugo.Table) error {
		schema, err := table.Schema(ctx)
		if err != nil {
			return err
		}
		names := core.ColumnNames(schema)
		if v.json {
			return v.printJSON(map[string][]string{"columns": names})
		}
		out := bufio.NewWriter(v.Out)
		for _, name := range names {
			_ = v.fprintf(out, "%s\n", name) // Flush reports a failed write
		}
		return out.Flush()
	})
}
