package main

import (
	"fmt"
	"log"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// address returns where an argument or a result lives in the frame.
func address(c gotypes.Component) Mem {
	b, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return b.Addr
}

// integer loads an int argument.
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

// pointer loads the base of a slice argument.
func pointer(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// stride loads an int argument that counts elements, as bytes.
func (t *target) stride(name string) reg.Register {
	r := integer(name)
	SHLQ(U8(bits.TrailingZeros(uint(t.size()))), r)
	return r
}

// clone copies a register or a stack slot into a new register.
func clone(src Op) reg.Register {
	r := GP64()
	MOVQ(src, r)
	return r
}

// spill moves a register to a stack slot, for what only outer loops touch.
func spill(r reg.Register) Mem {
	slot := AllocLocal(8)
	MOVQ(r, slot)
	return slot
}

// advance adds n strides to a pointer in a register or a stack slot.
func advance(p Op, stride reg.Register, n int) {
	if n > 1 {
		step := GP64()
		IMUL3Q(U8(n), stride, step)
		stride = step
	}
	ADDQ(stride, p)
}

// rows addresses up to six equally spaced rows from one pointer.
type rows struct{ one, three, five reg.Register }

// newRows prepares the multiples of stride that n rows need.
func newRows(stride reg.Register, n int) rows {
	r := rows{one: stride}
	if n > 3 {
		r.three = GP64()
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, r.three)
	}
	if n > 5 {
		r.five = GP64()
		LEAQ(Mem{Base: stride, Index: stride, Scale: 4}, r.five)
	}
	return r
}

func (r rows) at(base reg.Register, i int) Mem {
	switch i {
	case 0:
		return Mem{Base: base}
	case 3:
		return Mem{Base: base, Index: r.three, Scale: 1}
	case 5:
		return Mem{Base: base, Index: r.five, Scale: 1}
	}
	return Mem{Base: base, Index: r.one, Scale: uint8(i)}
}

func (t *target) label(name string) LabelRef {
	t.labels++
	return LabelRef(fmt.Sprint(name, t.labels))
}

// unless emits body, and a conditional jump over it.
func (t *target) unless(jump func(Op), body func()) {
	end := t.label("skip")
	jump(end)
	body()
	Label(string(end))
}

// repeat emits a loop that takes step from count after each pass, and ends
// when nothing is left. It runs at least once.
func (t *target) repeat(name string, count Op, step int, body func()) {
	top := t.label(name)
	Label(string(top))
	body()
	SUBQ(U8(step), count)
	JGT(top)
}

// whole emits a loop that runs while count is at least step, and leaves the
// remainder in count.
func (t *target) whole(name string, count Op, step int, body func()) {
	SUBQ(U8(step), count)
	t.unless(JLT, func() {
		top := t.label(name)
		Label(string(top))
		body()
		SUBQ(U8(step), count)
		JGE(top)
	})
	ADDQ(U8(step), count)
}

// branch emits body(h) for each h from most down to 1, and runs the one for
// which (h-1)·unit < count ≤ h·unit.
func (t *target) branch(count Op, most, unit int, body func(h int)) {
	end := t.label("done")
	for h := most; h > 1; h-- {
		CMPQ(count, U8((h-1)*unit))
		t.unless(JLE, func() {
			body(h)
			JMP(end)
		})
	}
	body(1)
	Label(string(end))
}

// group runs body for a group of at most most items, and takes it from left.
// The last two groups share their items evenly: a thin tile has too few
// independent sums to hide the latency of a multiply-add.
func (t *target) group(left Mem, most int, body func(h int)) {
	h := clone(left)
	CMPQ(h, U8(most))
	t.unless(JLE, func() {
		INCQ(h)
		SHRQ(U8(1), h)
	})
	t.branch(h, most, 1, func(h int) {
		body(h)
		SUBQ(U8(h), left)
	})
}

// groups runs group until nothing is left, which may be the case at the start.
func (t *target) groups(left Mem, most int, body func(h int)) {
	top := t.label("group")
	Label(string(top))
	CMPQ(left, U8(0))
	t.unless(JLE, func() {
		t.group(left, most, body)
		JMP(top)
	})
}
