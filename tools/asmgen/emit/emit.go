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

// BlockMask returns a bit for each byte of a block of 64. find gives the vector of a half, 0 or 1,
// in which the wanted bytes have their top bit set.
func BlockMask(find func(half int) reg.VecVirtual) reg.GPVirtual {
	var masks [2]reg.GPVirtual
	for half := range masks {
		found := find(half)
		masks[half] = GP64()
		VPMOVMSKB(found, masks[half].As32())
	}
	SHLQ(Imm(32), masks[1])
	ORQ(masks[1], masks[0])
	return masks[0]
}
