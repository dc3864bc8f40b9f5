// Package emit holds the runs of instructions that several kernels share.
package emit

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Broadcast returns a vector that repeats the low byte of a register.
func Broadcast(value reg.Register) reg.VecVirtual {
	vector := YMM()
	VMOVD(value, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)
	return vector
}

// EveryByte returns a vector that repeats a constant.
func EveryByte(value byte) reg.VecVirtual {
	register := GP32()
	MOVL(U32(value), register)
	return Broadcast(register)
}

// ReturnWhetherZero ends a kernel whose result is true if it found no fault.
func ReturnWhetherZero(faults reg.VecVirtual) {
	clean := GP8()
	VPTEST(faults, faults)
	SETEQ(clean)
	VZEROUPPER()
	Store(clean, ReturnIndex(0))
	RET()
}
