// Command jsonrun generates the kernel that takes a run of an object's members, for as long as
// their keys are the predicted ones and their values are short, plain and no news to their nodes.
// It stops, having changed nothing, before any other member. Its twin is the walker of
// internal/text/jsonvalue, which takes them all.
package main

//go:generate go run . -out ../../../internal/text/jsonvalue/run_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rugo/rugo/tools/asmgen/emit"
)

// The layouts of jsonvalue's lead, node and store, and of a slice. A test there holds them.
const (
	leadSize, leadField = 32, 40

	nodeStamp, nodeStore, nodeForm, nodeKinds = 56, 64, 72, 73
	nodeWholeBound, nodeScaleBound            = 74, 75

	storeLength, storeWords, storeEnds, storeBytes = 0, 8, 72, 136

	sliceLength, sliceCapacity = 8, 16
)

// jsonvalue's forms and kinds.
const (
	unstored = iota
	asInt
	asFloat
	asBool
	asString
)

const kindBool, kindString = 1, 4

// run is the state that lasts from one member to the next.
type run struct {
	// done is the end of the last member that was taken, and lead predicts the next.
	done, lead, row reg.Register
	// The member at hand is of field, and at goes from the start of its value to the end.
	field, at reg.GPVirtual
}

func main() {
	ConstraintExpr("!purego")
	TEXT("runAVX2", NOSPLIT, "func(text *byte, from *byte, row int, serial uint64) (taken int, next *byte)")
	r := run{done: Load(Param("text"), GP64()), lead: Load(Param("from"), GP64()), row: Load(Param("row"), GP64()), field: GP64(), at: GP64()}
	quote, backslash, space := emit.EveryByte('"'), emit.EveryByte('\\'), emit.EveryByte(' ')
	zero, nine := emit.EveryByte('0'), emit.EveryByte(9)

	Label("member")
	r.matchLead()
	first := GP32()
	MOVBLZX(Mem{Base: r.at}, first)
	CMPL(first, Imm('"'))
	JEQ(LabelRef("string"))
	CMPL(first, Imm('9'))
	JA(LabelRef("word"))
	r.number(first, zero, nine)

	// These are for a value that was stored, and for any.
	Label("stored")
	store := r.store()
	INCQ(Mem{Base: store, Disp: storeLength})
	Label("taken")
	MOVQ(Load(Param("serial"), GP64()), Mem{Base: r.field, Disp: nodeStamp})
	MOVQ(r.at, r.done)
	MOVQ(r.field, r.lead) // A node begins with the lead that follows it.
	JMP(LabelRef("member"))

	Label("string")
	r.text(quote, backslash, space)
	Label("word")
	r.word()

	Label("stop")
	VZEROUPPER()
	SUBQ(Load(Param("text"), GP64()), r.done)
	Store(r.done, Return("taken"))
	Store(r.lead, Return("next"))
	RET()
	Generate()
}

var stop = LabelRef("stop")

// matchLead sets field and at.
func (r run) matchLead() {
	MOVQ(Mem{Base: r.lead, Disp: leadField}, r.field)
	TESTQ(r.field, r.field)
	JZ(stop)
	size, same, differing := GP64(), YMM(), GP32()
	MOVQ(Mem{Base: r.lead, Disp: leadSize}, size)
	CMPQ(size, Imm(32))
	JA(stop)
	VMOVDQU(Mem{Base: r.done}, same)
	VPCMPEQB(Mem{Base: r.lead}, same, same)
	VPMOVMSKB(same, differing)
	NOTL(differing)
	BZHIL(size.As32(), differing, differing)
	JNZ(stop)
	CMPQ(Load(Param("serial"), GP64()), Mem{Base: r.field, Disp: nodeStamp})
	JEQ(stop)
	LEAQ(Mem{Base: r.done, Index: size, Scale: 1}, r.at)
}

func (r run) store() reg.GPVirtual {
	store := GP64()
	MOVQ(Mem{Base: r.field, Disp: nodeStore}, store)
	return store
}

// storeAtRow stops unless the store has all the rows before this one.
func (r run) storeAtRow() reg.GPVirtual {
	store := r.store()
	CMPQ(r.row, Mem{Base: store, Disp: storeLength})
	JNE(stop)
	return store
}

func (r run) compareForm(form uint64) { CMPB(Mem{Base: r.field, Disp: nodeForm}, Imm(form)) }

func (r run) needKind(kind uint64) {
	TESTB(Imm(kind), Mem{Base: r.field, Disp: nodeKinds})
	JZ(stop)
}

// push appends a value to one of a store's slices, or stops if that is full.
func push(store reg.Register, slice int, value reg.Register) {
	length, values := GP64(), GP64()
	MOVQ(Mem{Base: store, Disp: slice + sliceLength}, length)
	CMPQ(length, Mem{Base: store, Disp: slice + sliceCapacity})
	JAE(stop)
	MOVQ(Mem{Base: store, Disp: slice}, values)
	if place := (Mem{Base: values, Index: length, Scale: uint8(value.Size())}); value.Size() == 8 {
		MOVQ(value, place)
	} else {
		MOVL(value, place)
	}
	INCQ(length)
	MOVQ(length, Mem{Base: store, Disp: slice + sliceLength})
}

// text takes a string of printable ASCII without escapes.
func (r run) text(quote, backslash, space reg.Register) {
	// scan loads the block at at, and sets stops to where the plain text ends in it, or to 32.
	scan := func() (block reg.VecVirtual, stops reg.GPVirtual) {
		block, stops = YMM(), GP64()
		found, other := YMM(), YMM()
		VMOVDQU(Mem{Base: r.at}, block)
		VPCMPGTB(block, space, found) // As signed bytes, those beyond ASCII are less too.
		for _, sought := range []reg.Register{quote, backslash} {
			VPCMPEQB(block, sought, other)
			VPOR(other, found, found)
		}
		VPMOVMSKB(found, stops.As32())
		TZCNTL(stops.As32(), stops.As32())
		ADDQ(stops, r.at)
		return block, stops
	}
	needQuote := func() {
		CMPB(Mem{Base: r.at}, Imm('"'))
		JNE(stop)
		INCQ(r.at)
	}
	r.needKind(kindString)
	INCQ(r.at)
	r.compareForm(asString)
	JNE(LabelRef("unstored_string"))
	store, length := r.storeAtRow(), GP64()
	MOVQ(Mem{Base: store, Disp: storeBytes + sliceLength}, length)
	Label("stored_block")
	bytes := GP64()
	LEAQ(Mem{Base: length, Disp: 32}, bytes)
	CMPQ(bytes, Mem{Base: store, Disp: storeBytes + sliceCapacity})
	JA(stop)
	block, plain := scan()
	MOVQ(Mem{Base: store, Disp: storeBytes}, bytes)
	VMOVDQU(block, Mem{Base: bytes, Index: length, Scale: 1})
	ADDQ(plain, length)
	CMPQ(plain, Imm(32))
	JEQ(LabelRef("stored_block"))
	needQuote()
	push(store, storeEnds, length.As32())
	MOVQ(length, Mem{Base: store, Disp: storeBytes + sliceLength})
	JMP(LabelRef("stored"))

	Label("unstored_string")
	r.compareForm(unstored)
	JNE(stop)
	Label("unstored_block")
	_, plain = scan()
	CMPQ(plain, Imm(32))
	JEQ(LabelRef("unstored_block"))
	needQuote()
	JMP(LabelRef("taken"))
}

func spelling(word string) Constant {
	return U32(uint32(word[0]) | uint32(word[1])<<8 | uint32(word[2])<<16 | uint32(word[3])<<24)
}

// word takes null, true and false.
func (r run) word() {
	r.compareForm(asString)
	JA(stop)
	CMPL(Mem{Base: r.at}, spelling("null"))
	JNE(LabelRef("boolean"))
	ADDQ(Imm(4), r.at)
	JMP(LabelRef("taken"))

	// No branch depends on the value.
	Label("boolean")
	r.needKind(kindBool)
	isFalse, expected, other := GP64(), GP32(), GP32()
	XORL(isFalse.As32(), isFalse.As32())
	MOVL(spelling("true"), expected)
	MOVL(spelling("false"[1:]), other)
	CMPB(Mem{Base: r.at}, Imm('f'))
	SETEQ(isFalse.As8())
	CMOVLEQ(other, expected)
	CMPL(expected, Mem{Base: r.at, Index: isFalse, Scale: 1})
	JNE(stop)
	LEAQ(Mem{Base: r.at, Index: isFalse, Scale: 1, Disp: 4}, r.at)
	r.compareForm(unstored)
	JEQ(LabelRef("taken"))
	r.compareForm(asBool)
	JNE(stop)
	store, place, shift := r.storeAtRow(), GP64(), GP64()
	MOVQ(r.row, place)
	SHRQ(Imm(3), place)
	CMPQ(place, Mem{Base: store, Disp: storeBytes + sliceLength})
	JAE(stop)
	ADDQ(Mem{Base: store, Disp: storeBytes}, place)
	MOVQ(r.row, shift)
	ANDQ(Imm(7), shift)
	XORQ(Imm(1), isFalse)
	SHLXQ(shift, isFalse, isFalse)
	ORB(isFalse.As8(), Mem{Base: place})
	JMP(LabelRef("stored"))
}
