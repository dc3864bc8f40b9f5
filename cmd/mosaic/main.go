// Command mosaic is rugo with the verbs and output of Apache Paimon's mosaic command.
package main

import (
	"os"

	"github.com/rugo/rugo/internal/cli"
)

func main() { os.Exit(cli.Main("mosaic")) }
