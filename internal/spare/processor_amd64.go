//go:build !purego

package spare

import "github.com/klauspost/cpuid/v2"

var isNumbered = cpuid.CPU.Has(cpuid.RDTSCP)

// processor is the number of the one that the caller has just run on.
func processor() uint32 {
	if !isNumbered {
		return 0
	}
	return processorRDTSCP()
}

func processorRDTSCP() uint32
