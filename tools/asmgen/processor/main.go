// Command processor generates the function that tells internal/spare which processor it runs on.
package main

//go:generate go run . -out ../../../internal/spare/processor_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	TEXT("processorRDTSCP", NOSPLIT, "func() uint32")
	// Operating systems keep the processor's number in the low bits of what this leaves in ECX.
	RDTSCP()
	Store(reg.ECX, ReturnIndex(0))
	RET()
	Generate()
}
