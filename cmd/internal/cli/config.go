package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) settings() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   "config",
		Short: "Show each setting and where it came from",
		Long: `Show each setting and where it came from. A flag beats a variable, which beats
the configuration file, which beats the default.`,
		Example: "rugo config\nRUGO_PARQUET_COMPRESSION=snappy rugo config --threads 4",
	}, 0, 0, func(command *cobra.Command, _ []string) error {
		settings := slices.Clone(a.config.General)
		for _, format := range a.formats.All(command.Context()) {
			own, err := a.config.Format(format.Describe())
			if err != nil {
				return err
			}
			settings = append(settings, own...)
		}
		type shown struct {
			Key    string `json:"key"`
			Value  string `json:"value"`
			Source string `json:"source"`
		}
		var (
			objects []shown
			rows    [][]string
		)
		for _, s := range settings {
			value := strings.Join(s.Values, ", ")
			objects, rows = append(objects, shown{s.Key, value, s.Origin}), append(rows, []string{s.Key, value, s.Origin})
		}
		if a.json {
			return a.printJSON(map[string]any{"settings": objects})
		}
		return a.printTable([]string{"key", "value", "source"}, rows)
	})
}
