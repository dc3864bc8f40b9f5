// Command rugo-format-xlsx is rugo's plugin for Excel workbooks.
package main

import (
	"github.com/rugo/rugo/plugins/sdk"
	"github.com/rugo/rugo/plugins/xlsx"
)

func main() { sdk.Serve(xlsx.Format{}) }
