// Command mosaic is rugo with the verbs and output of Apache Paimon's mosaic command.
package main

import (
	"os"

	"github.com/rugo/rugo/cmd/internal/cli"
)

func main() { os.Exit(cli.Main("mosaic")) }
