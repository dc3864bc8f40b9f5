// Command rugo converts and inspects tabular files.
package main

import (
	"os"

	"github.com/rugo/rugo/internal/cli"
)

func main() { os.Exit(cli.Main("rugo")) }
