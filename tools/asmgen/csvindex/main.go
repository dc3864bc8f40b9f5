// Command csvindex generates the kernel that finds the separators of CSV text.
// Its twin, indexWords in formats/csv, explains the method.
package main

//go:generate go run . -out ../../../formats/csv/index_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rugo/rugo/tools/asmgen/emit"
)

// The offsets of the fields of formats/csv's indexState, which are all 64 bits.
const (
	delimiterField = iota * 8
	quoteField
	escapeField
	insideField
	mayOpenField
	closedField
	separatorsField
	breaksField
	doubledField
	quotedBreaksField
	nonASCIIField
	irregularField
)

type kernel struct {
	state, text, position, separators, count, breaks, breakCount reg.Register
	low, high, eights                                            reg.VecVirtual
	places                                                       Mem
}

func main() {
	ConstraintExpr("!purego")
	places := placesTable()
	TEXT("indexAVX2", NOSPLIT, "func(state *uint64, text *byte, from, to int, separators, breaks *uint32)")
	k := kernel{
		state:      Load(Param("state"), GP64()),
		text:       Load(Param("text"), GP64()),
		position:   Load(Param("from"), GP64()),
		separators: Load(Param("separators"), GP64()),
		count:      GP64(),
		breaks:     Load(Param("breaks"), GP64()),
		breakCount: GP64(),
		places:     places,
		low:        YMM(),
		high:       YMM(),
		eights:     YMM(),
	}
	k.generate()
	Generate()
}

func (k kernel) field(offset int) Mem { return Mem{Base: k.state, Disp: offset} }

func (k kernel) generate() {
	MOVQ(k.field(separatorsField), k.count)
	MOVQ(k.field(breaksField), k.breakCount)
	delimiter, quote, escape := k.broadcast(delimiterField), k.broadcast(quoteField), k.broadcast(escapeField)
	lf, cr := emit.EveryByte('\n'), emit.EveryByte('\r')
	VPSRLD(Imm(24), emit.EveryByte(8), k.eights)
	allBytes := YMM()
	VPXOR(allBytes, allBytes, allBytes)

	Label("block")
	VMOVDQU(Mem{Base: k.text, Index: k.position, Scale: 1}, k.low)
	VMOVDQU(Mem{Base: k.text, Index: k.position, Scale: 1, Disp: 32}, k.high)
	VPOR(k.low, allBytes, allBytes)
	VPOR(k.high, allBytes, allBytes)
	ends, separators, special := k.match(lf, cr), k.match(delimiter), k.match(quote, escape)
	ORQ(ends, separators)
	ORQ(k.field(closedField), special)
	JNZ(LabelRef("quotes"))
	CMPQ(k.field(insideField), Imm(0))
	JNE(LabelRef("quoted"))
	k.carry(separators, mayOpenField)

	Label("emit")
	k.emitBreaks(ends, separators)
	k.emitSeparators(separators)
	CMPQ(k.field(irregularField), Imm(0))
	JNE(LabelRef("done"))
	Label("next")
	ADDQ(Imm(64), k.position)
	CMPQ(k.position, Load(Param("to"), GP64()))
	JLT(LabelRef("block"))

	Label("done")
	MOVQ(k.count, k.field(separatorsField))
	MOVQ(k.breakCount, k.field(breaksField))
	nonASCII := GP64()
	VPMOVMSKB(allBytes, nonASCII.As32())
	ORQ(nonASCII, k.field(nonASCIIField))
	VZEROUPPER()
	RET()

	Label("quoted")
	ORQ(ends, k.field(quotedBreaksField))
	k.carry(separators, mayOpenField)
	JMP(LabelRef("next"))

	Label("quotes")
	k.maskQuoted(ends, separators, quote, escape)
	JMP(LabelRef("emit"))
}

func (k kernel) broadcast(field int) reg.VecVirtual {
	all := YMM()
	VPBROADCASTB(k.field(field), all)
	return all
}

// match returns a bit for each byte of the block that equals one of the wanted.
func (k kernel) match(wanted ...reg.VecVirtual) reg.GPVirtual {
	halves := [2]reg.VecVirtual{k.low, k.high}
	return emit.BlockMask(func(half int) reg.VecVirtual {
		equal := YMM()
		VPCMPEQB(halves[half], wanted[0], equal)
		for _, other := range wanted[1:] {
			alsoEqual := YMM()
			VPCMPEQB(halves[half], other, alsoEqual)
			VPOR(alsoEqual, equal, equal)
		}
		return equal
	})
}

// carry keeps the last bit of a mask for the next block.
func (k kernel) carry(mask reg.Register, field int) {
	last := GP64()
	MOVQ(mask, last)
	SHRQ(Imm(63), last)
	MOVQ(last, k.field(field))
}

// shift moves a mask on by one byte, through its carry.
func (k kernel) shift(mask reg.Register, field int) reg.Register {
	shifted := GP64()
	LEAQ(Mem{Base: mask, Index: mask, Scale: 1}, shifted)
	ORQ(k.field(field), shifted)
	k.carry(mask, field)
	return shifted
}

// maskQuoted clears the separators that are inside quotes, or beyond a byte that
// the kernel cannot judge.
func (k kernel) maskQuoted(ends, separators reg.Register, quote, escape reg.VecVirtual) {
	quotes, inside := k.match(quote), GP64()
	product, ones := XMM(), XMM()
	VMOVQ(quotes, product)
	VPCMPEQB(ones, ones, ones)
	VPCLMULQDQ(Imm(0), ones, product, product)
	VMOVQ(product, inside)
	XORQ(k.field(insideField), inside)
	scratch := GP64()
	MOVQ(inside, scratch)
	SARQ(Imm(63), scratch)
	MOVQ(scratch, k.field(insideField))

	MOVQ(ends, scratch)
	ANDQ(inside, scratch)
	ORQ(scratch, k.field(quotedBreaksField))

	ANDNQ(quotes, inside, scratch)
	irregular := k.shift(scratch, closedField)
	MOVQ(irregular, scratch)
	ANDQ(quotes, scratch)
	ORQ(scratch, k.field(doubledField))

	ORQ(quotes, separators)
	ANDNQ(irregular, separators, irregular)
	ANDNQ(separators, quotes, scratch)
	ANDQ(inside, quotes)
	ANDNQ(scratch, inside, inside)
	ANDNQ(quotes, k.shift(separators, mayOpenField), quotes)
	ORQ(quotes, irregular)
	MOVQ(inside, separators)
	ORQ(k.match(escape), irregular)
	MOVQ(irregular, k.field(irregularField))

	LEAQ(Mem{Base: irregular, Disp: -1}, scratch)
	ANDNQ(scratch, irregular, scratch)
	ANDQ(scratch, separators)
	ANDQ(separators, ends)
}

// emitBreaks stores the rank of each line end among the separators. Like
// emitSeparators it stores some whether or not they exist, which spares branches.
func (k kernel) emitBreaks(ends, separators reg.Register) {
	out, rank := GP64(), GP64()
	LEAQ(Mem{Base: k.breaks, Index: k.breakCount, Scale: 4}, out)
	POPCNTQ(ends, rank)
	ADDQ(rank, k.breakCount)
	Label("breaks")
	for i := range 2 {
		TZCNTQ(ends, rank)
		BZHIQ(rank, separators, rank)
		POPCNTQ(rank, rank)
		ADDQ(k.count, rank)
		MOVL(rank.As32(), Mem{Base: out, Disp: 4 * i})
		BLSRQ(ends, ends)
	}
	LEAQ(Mem{Base: out, Disp: 8}, out)
	JNZ(LabelRef("breaks"))
}

// emitSeparators stores eight places for each byte of the mask, and keeps as many as it has bits set.
func (k kernel) emitSeparators(separators reg.GPVirtual) {
	table, base := GP64(), YMM()
	LEAQ(k.places, table)
	VMOVQ(k.position, base.AsX())
	VPBROADCASTD(base.AsX(), base)
	for range 8 {
		bits, places := GP64(), YMM()
		MOVBLZX(separators.As8(), bits.As32())
		SHRQ(Imm(8), separators)
		VPMOVZXBD(Mem{Base: table, Index: bits, Scale: 8}, places)
		VPADDD(base, places, places)
		VPADDD(k.eights, base, base)
		VMOVDQU(places, Mem{Base: k.separators, Index: k.count, Scale: 4})
		POPCNTQ(bits, bits)
		ADDQ(bits, k.count)
	}
}

// placesTable lists, for each byte, the places of its bits that are set.
func placesTable() Mem {
	table := GLOBL("places", RODATA|NOPTR)
	for mask := range 256 {
		var places uint64
		for bit := 7; bit >= 0; bit-- {
			if mask>>bit&1 != 0 {
				places = places<<8 | uint64(bit)
			}
		}
		DATA(8*mask, U64(places))
	}
	return table
}
