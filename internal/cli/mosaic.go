package cli

import "github.com/spf13/cobra"

const mosaicProgram = "mosaic"

func (v verbs) mosaic() *cobra.Command {
	return &cobra.Command{Use: mosaicProgram}
}
