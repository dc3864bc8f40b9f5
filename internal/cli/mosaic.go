package cli

import (
	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
)

const mosaicProgram = "mosaic"

func (v verbs) mosaic() *cobra.Command {
	return &cobra.Command{Use: mosaicProgram}
}

// mosaicOptions gives the mosaic command the settings, which it has no flags for.
func (a *app) mosaicOptions(*cobra.Command) (rugo.Options, error) {
	if err := a.start(); err != nil {
		return rugo.Options{}, err
	}
	return a.options(), nil
}
