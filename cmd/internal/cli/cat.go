package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
)

func (a *app) cat() *cobra.Command {
	command := &cobra.Command{
		Use:   "cat FILE",
		Short: "Print every row, as a table or in any format",
		Example: `rugo cat -c fare,tip trips.parquet | less -S
rugo cat --json --where 'tip is null' trips.parquet | jq .fare
rugo cat --to csv trips.mosaic`,
	}
	flags := a.reading(command).withStages().withOutput()
	return a.verb(command, 1, 1, func(_ *cobra.Command, args []string) error {
		return flags.run(func(ctx context.Context, options rugo.Options) error {
			if terminalWidth(a.Out) > 0 {
				options.Progress = nil // the rows are progress enough
			}
			switch {
			case a.json && options.To != "":
				return usagef("--json and --to do not go together")
			case a.json:
				options.To = "jsonl"
			case options.To == "":
				return a.printAllRows(ctx, args[0], options)
			}
			_, err := rugo.Convert(ctx, args[0], "-", options)
			return err
		})
	})
}

func (a *app) printAllRows(ctx context.Context, path string, options rugo.Options) error {
	options.Spelled = true
	table, err := rugo.Open(ctx, path, options)
	if err != nil {
		return err
	}
	defer table.Close()
	rows, err := table.Read(ctx)
	if err != nil {
		return err
	}
	return a.printRows(ctx, rows, spellsJSON(table))
}
