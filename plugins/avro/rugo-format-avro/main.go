// Command rugo-format-avro is rugo's plugin for Avro container files.
package main

import (
	"github.com/rugo/rugo/plugins/avro"
	"github.com/rugo/rugo/plugins/sdk"
)

func main() { sdk.Serve(avro.Format{}) }
