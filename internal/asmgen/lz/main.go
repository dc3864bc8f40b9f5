// Command lz generates the kernels of core/codec/internal/lz. Each has a twin
// there, named with Words for AVX2, that explains the method.
//
// Where they can, the kernels load before they store. A processor that is kept from
// speculating holds each load back until it knows the address of every earlier store.
package main

//go:generate go run . -out ../../../core/codec/internal/lz/kernels_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	link()
	follow()
	gather()
	code()
	spell()
	Generate()
}

func param(name string) reg.GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func at(base reg.Register, disp int) Mem { return Mem{Base: base, Disp: disp} }

func indexed(base, index reg.Register, scale uint8) Mem {
	return Mem{Base: base, Index: index, Scale: scale}
}

func zero() reg.GPVirtual {
	r := GP64()
	XORL(r.As32(), r.As32())
	return r
}

func load32(from Mem) reg.GPVirtual {
	r := GP64()
	MOVL(from, r.As32())
	return r
}

func load8(from Mem) reg.GPVirtual {
	r := GP64()
	MOVBLZX(from, r.As32())
	return r
}
