// Command rugo converts and inspects tabular files.
package main

import (
	"os"

	"github.com/rugo/rugo/cmd/internal/cli"
)

func main() { os.Exit(cli.Main("rugo")) }
