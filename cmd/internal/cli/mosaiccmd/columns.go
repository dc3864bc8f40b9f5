package mosaiccmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// columnList is the uses of the flag -c.
type columnList []string

func (l *columnList) addTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringArrayVarP((*[]string)(l), "columns", "c", nil, "`NAMES` of the columns to show, between commas")
	return cmd
}

// among returns the distinct names in the order given, or nil if the flag was not
// used. A list that is a column's whole name is not split.
func (l columnList) among(known []string) ([]string, error) {
	if l == nil {
		return nil, nil
	}
	taken := make(map[string]bool, len(known))
	for _, name := range known {
		taken[name] = false
	}
	names := []string{}
	for _, list := range l {
		parts := []string{list}
		if _, whole := taken[list]; !whole {
			parts = splitList(list)
		}
		for _, name := range parts {
			again, found := taken[name]
			if !found {
				return nil, fmt.Errorf("column '%s' not found in schema", name)
			}
			if taken[name] = true; !again {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func splitList(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// readingColumns is reading for a verb whose -c picks among the stored columns.
func (v verbs) readingColumns(name, short string, run func(c *call, names []string) error) *cobra.Command {
	var list columnList
	return list.addTo(v.reading(name, short, "-c id,score", func(c *call) error {
		var stored []string
		for _, column := range c.file.Columns() {
			stored = append(stored, column.Name)
		}
		names, err := list.among(stored)
		if err != nil {
			return err
		}
		return run(c, names)
	}))
}
