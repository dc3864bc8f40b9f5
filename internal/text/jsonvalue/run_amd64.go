//go:build !purego

package jsonvalue

import "golang.org/x/sys/cpu"

var hasRuns = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// runAVX2 takes the plain members of an object that follow as predicted, and returns
// how many bytes they were, and the lead after them.
//
//go:noescape
func runAVX2(text *byte, from *lead, row int, serial uint64) (taken int, next *lead)

func (w *walker) run(from *lead, p, row int, serial uint64) (int, *lead) {
	if !hasRuns || from.field == nil || from.field.form > asString {
		return p, from
	}
	taken, next := runAVX2(&w.text[p], from, row, serial)
	return p + taken, next
}
