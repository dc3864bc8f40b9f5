//go:build !purego

package infer

import (
	"golang.org/x/sys/cpu"

	"github.com/rugo/rugo/core/column"
)

//go:noescape
func integersAVX2(text *byte, size int, spans *uint32, count int, out, shape *byte) (taken int, sawEmpty bool)

//go:noescape
func floatsAVX2(text *byte, size int, spans *uint32, count int, out, shape *byte) (taken int, sawEmpty bool)

//go:noescape
func datesAVX2(text *byte, size int, spans *uint32, count int, out, shape *byte) (taken int, sawEmpty bool)

//go:noescape
func timestampsAVX2(text *byte, size int, spans *uint32, count int, out, shape *byte) (taken int, sawEmpty bool)

func hasVectors() bool { return cpu.X86.HasAVX2 }

// runKernel returns the row at which the kernel stopped. Out is nil, or has room
// for every row.
func (p *fastPath) runKernel(k kernel, cells *Cells, row int, out, shape []byte) int {
	count, size := len(cells.Spans)-row, cap(cells.Text)-column.Slack
	if count < 4 || size < 0 {
		return row
	}
	var results *byte
	if width := k.width(); out != nil {
		results = &out[row*width : len(cells.Spans)*width][0]
	}
	text, spans := &cells.Text[:1][0], &cells.Spans[row].Start
	var (
		taken    int
		sawEmpty bool
	)
	switch k {
	case integerKernel:
		taken, sawEmpty = integersAVX2(text, size, spans, count, results, &shape[0])
	case floatKernel:
		taken, sawEmpty = floatsAVX2(text, size, spans, count, results, &shape[0])
	case dateKernel:
		taken, sawEmpty = datesAVX2(text, size, spans, count, results, &shape[0])
	case timestampKernel:
		taken, sawEmpty = timestampsAVX2(text, size, spans, count, results, &shape[0])
	}
	p.sawEmpty = p.sawEmpty || sawEmpty
	return row + taken
}
