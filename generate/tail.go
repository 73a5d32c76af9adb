package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tail is the first few lanes of a vector, at the end of a row. Loads and
// stores through it touch no other memory.
type tail struct {
	t     *target
	count reg.Register // of lanes, at most a vector's
	mask  Op           // a mask register, or a vector of all-ones lanes
}

// newTail makes the tail of count lanes. Without mask registers it uses spare.
func (t *target) newTail(count reg.Register, spare Op) tail {
	offset := clone(count)
	table := GP64()
	NEGQ(offset)
	LEAQ(t.data("ones"), table)
	t.mov(Mem{Base: table, Index: offset, Scale: uint8(t.size()), Disp: t.bytes}, spare)
	if !t.opmasks {
		return tail{t, count, spare}
	}
	k := K()
	t.testLanes(spare, spare, k)
	return tail{t, count, k}
}

// load fills the tail's lanes of dst from memory, and the rest with zero.
func (l tail) load(src Mem, dst Op) {
	if l.t.opmasks {
		l.t.movZeroing(src, l.mask, dst)
	} else {
		l.t.maskMov(src, l.mask, dst)
	}
}

// store writes the tail's lanes of src.
func (l tail) store(src Op, dst Mem) {
	if l.t.opmasks {
		l.t.mov(src, l.mask, dst)
	} else {
		l.t.maskMov(src, l.mask, dst)
	}
}

// storeRows writes the tail of each of src to rows ld bytes apart, and destroys
// src. AVX2's masked store is microcoded on AMD, so it goes by halves instead.
func (l tail) storeRows(src []reg.VecPhysical, dst Mem, ld reg.Register) {
	t := l.t
	first := GP64()
	LEAQ(dst, first)
	each := func(f func(v reg.VecPhysical, m Mem)) {
		p := clone(first)
		for _, v := range src {
			f(v, Mem{Base: p})
			ADDQ(ld, p)
		}
	}
	if t.opmasks {
		each(func(v reg.VecPhysical, m Mem) { l.store(v, m) })
		return
	}
	for bytes := t.bytes; bytes >= t.size(); bytes /= 2 {
		TESTQ(U32(bytes/t.size()), l.count)
		t.unless(JEQ, func() {
			each(func(v reg.VecPhysical, m Mem) { storeLow(v, m, bytes) })
			ADDQ(U8(bytes), first)
		})
	}
}

// storeLow writes the low bytes of v, and moves the next ones down.
func storeLow(v reg.VecPhysical, m Mem, bytes int) {
	x := v.AsX()
	switch bytes {
	case 32:
		VMOVUPS(v, m)
	case 16:
		VMOVUPS(x, m)
		VEXTRACTF128(U8(1), v, x)
	case 8:
		VMOVSD(x, m)
		VUNPCKHPD(x, x, x)
	default:
		VMOVSS(x, m)
	}
}

// keep returns v with zero outside the tail.
func (l tail) keep(v Op) Op {
	dst := l.t.virtual()
	if l.t.opmasks {
		l.t.movZeroing(v, l.mask, dst)
	} else {
		l.t.and(l.mask, v, dst)
	}
	return dst
}
