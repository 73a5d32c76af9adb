package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the [machine] that emits a target's instructions through Avo.
type x86 struct{ t *target }

func (t *target) machine() machine[reg.Register, reg.VecPhysical] { return x86{t} }

func (x x86) routine(field, signature string, body func()) { x.t.routine(field, signature, body) }

func (x x86) vectorBytes() int { return x.t.bytes }

func (x x86) vectors() []reg.VecPhysical {
	regs := file{t: x.t}
	return regs.take(x.t.registers)
}

func (x86) integer(name string) reg.Register  { return integer(name) }
func (x86) pointer(name string) reg.Register  { return pointer(name) }
func (x x86) stride(name string) reg.Register { return x.t.stride(name) }
func (x86) constant(n int) reg.Register       { return clone(I32(n)) }

func (x86) add(dst, src reg.Register)           { ADDQ(src, dst) }
func (x86) addConstant(dst reg.Register, n int) { ADDQ(I32(n), dst) }
func (x86) multiply(dst, src reg.Register)      { IMULQ(src, dst) }

func (x86) int32At(slice, i reg.Register, ahead int) reg.Register {
	r := GP64()
	MOVLQSX(Mem{Base: slice, Index: i, Scale: 4, Disp: 4 * ahead}, r)
	return r
}

func (x x86) ifLess(a, b reg.Register, body func()) {
	CMPQ(a, b)
	x.t.unless(JGE, body)
}

func (x x86) countUp(i, end reg.Register, body func()) {
	top := x.t.label("count")
	Label(string(top))
	body()
	INCQ(i)
	CMPQ(i, end)
	JLT(top)
}

func (x x86) strips(n reg.Register, most int, body func(width int)) {
	vectors := clone(n)
	SHRQ(U8(bits.TrailingZeros(uint(x.t.lanes()))), vectors)
	x.t.groups(spill(vectors), most, body)
}

func (x x86) broadcast(dst reg.VecPhysical, slice, i reg.Register) {
	x.t.broadcast(Mem{Base: slice, Index: i, Scale: uint8(x.t.size())}, dst)
}

// vectorAt returns the address of vector v of a row.
func (x x86) vectorAt(row reg.Register, v int) Mem { return Mem{Base: row, Disp: v * x.t.bytes} }

func (x x86) load(dst reg.VecPhysical, row reg.Register, v int)  { x.t.mov(x.vectorAt(row, v), dst) }
func (x x86) store(src reg.VecPhysical, row reg.Register, v int) { x.t.mov(src, x.vectorAt(row, v)) }

func (x x86) addProduct(sum, a, b reg.VecPhysical) { x.t.fmadd231(b, a, sum) }

func (x x86) addRowProduct(sum, a reg.VecPhysical, row reg.Register, v int) {
	x.t.fmadd231(x.vectorAt(row, v), a, sum)
}

func (x x86) product(dst, a, b reg.VecPhysical) { x.t.mul(b, a, dst) }
func (x x86) takeFrom(z, a, b reg.VecPhysical)  { x.t.fnmadd213(b, a, z) }
