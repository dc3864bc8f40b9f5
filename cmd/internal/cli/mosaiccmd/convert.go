package mosaiccmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

func (v verbs) convert() *cobra.Command {
	var (
		out       string
		stats     []string
		overwrite bool
	)
	cmd := v.verb("convert INPUT -o FILE", "Write a Mosaic file from CSV, JSON lines or any format that rugo reads",
		"convert data.csv -o data.mosaic --stats id", func(c *call, path string) error {
			options := c.options
			options.To, options.Overwrite = "mosaic", overwrite
			// An empty list stops the writer from choosing statistics itself.
			options.Format = core.Options{core.ForWriter("stats"): append(stats, "")}
			done, err := rugo.Convert(c.ctx, path, out, options)
			switch {
			case errors.Is(err, rugo.ErrExists):
				return fmt.Errorf("%s exists (use --overwrite to replace)", out)
			case err == nil && !done.ToStdout:
				c.print(form{text: "wrote %s (%s, %s)\n"}, out, text.Plural(done.NumRows, "row"), text.Plural(done.NumColumns, "column"))
			}
			return err
		})
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `FILE` to write")
	cmd.Flags().StringArrayVar(&stats, "stats", nil, "`NAMES` of the columns that get statistics, between commas")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace an existing file")
	_ = cmd.MarkFlagRequired("out") // It fails only for an unknown flag.
	return cmd
}
