//go:build !purego

package csv

import "golang.org/x/sys/cpu"

//go:noescape
func indexAVX2(state *uint64, text *byte, from, to int, separators, breaks *uint32)

// index is [indexWords], on vectors where the processor has them.
func index(s *indexState, text []byte, from, to int, separators, breaks []uint32) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 || !cpu.X86.HasPCLMULQDQ || from >= to {
		indexWords(s, text, from, to, separators, breaks)
		return
	}
	// The kernel checks no bounds.
	room := uint64(to-from) + indexSlack - 1
	_, _, _ = text[from:to+63], separators[s.separators+room], breaks[s.breaks+room]
	indexAVX2(&s.delimiter, &text[0], from, to, &separators[0], &breaks[0])
}
