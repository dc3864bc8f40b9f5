package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo/core"
)

func (a *app) formatList() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:     "formats [NAME]",
		Short:   "List the formats, plugins included, with their abilities and options",
		Example: "rugo formats\nrugo formats parquet",
	}, 0, 1, func(command *cobra.Command, args []string) error {
		var formats []core.Descriptor
		if len(args) == 1 {
			format, err := a.formats.Named(command.Context(), args[0])
			if err != nil {
				return err
			}
			formats = append(formats, format.Describe())
		} else {
			for _, format := range a.formats.All(command.Context()) {
				formats = append(formats, format.Describe())
			}
		}
		if a.json {
			return a.printJSON(map[string]any{"formats": formats})
		}
		return a.printFormats(formats)
	})
}

func (a *app) printFormats(formats []core.Descriptor) error {
	var abilities, options [][]string
	for _, format := range formats {
		var views []string
		for _, view := range format.Views {
			views = append(views, view.Name)
		}
		abilities = append(abilities, []string{
			format.Name, strings.Join(format.Extensions, " "), title(format.Reads), title(format.Writes), strings.Join(views, " "),
		})
		for _, option := range format.Options() {
			use := "read"
			if option.Writes {
				use = "write"
			}
			options = append(options, []string{format.Name, "--" + option.Key, use, optionHelp(option.Option)})
		}
	}
	if err := a.printTable([]string{"format", "extensions", "reads", "writes", "views"}, abilities); err != nil || len(options) == 0 {
		return err
	}
	if err := a.printf("\n"); err != nil {
		return err
	}
	return a.printTable([]string{"format", "option", "to", "meaning"}, options)
}
