package cli

import (
	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/cmd/internal/cli/mosaiccmd"
)

const mosaicProgram = "mosaic"

func (a *app) mosaic() *cobra.Command {
	return mosaiccmd.New(a.mosaicOptions)
}

// mosaicOptions gives the mosaic command the settings, which it has no flags for.
func (a *app) mosaicOptions(command *cobra.Command) (rugo.Options, error) {
	a.writesFile = command.Name() == "convert"
	if err := a.start(); err != nil {
		return rugo.Options{}, err
	}
	return a.options(), nil
}
