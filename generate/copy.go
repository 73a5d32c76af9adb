package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowGroup is microkernel.RowGroup.
const rowGroup = 4

// pack reads src row by row, which is the order that the prefetcher follows.
func (t *target) pack() {
	t.routine("Pack", "(k, n int, src []T, lds int, dst []T)", func() {
		regs := file{t: t}
		v, spare := regs.take(1)[0], regs.take(1)[0]
		stripBytes := t.tileVectors * t.bytes
		src := pointer("src")
		dst := pointer("dst")
		lds := t.stride("lds")
		psb := integer("k")
		IMUL3Q(U32(stripBytes), psb, psb)
		odd := integer("n")
		ANDQ(U8(t.lanes()-1), odd)
		last := t.newTail(odd, spare)
		t.repeat("row", integer("k"), 1, func() {
			from := Mem{Base: clone(src)}
			to := Mem{Base: clone(dst)}
			n := integer("n")
			t.whole("strip", n, t.tileVectors*t.lanes(), func() {
				for i := 0; i < stripBytes; i += t.bytes {
					if i%64 == 0 {
						PREFETCHT0(from.Idx(lds, 4).Offset(i))
					}
					t.mov(from.Offset(i), v)
					t.mov(v, to.Offset(i))
				}
				ADDQ(U32(stripBytes), from.Base)
				ADDQ(psb, to.Base)
			})
			t.whole("vector", n, t.lanes(), func() {
				t.mov(from, v)
				t.mov(v, to)
				ADDQ(U8(t.bytes), from.Base)
				ADDQ(U8(t.bytes), to.Base)
			})
			t.unless(JEQ, func() {
				last.load(from, v)
				t.mov(v, to)
			})
			ADDQ(lds, src)
			ADDQ(U32(stripBytes), dst)
		})
	})
}

func (t *target) transpose() {
	t.routine("Transpose", "(m, n int, src []T, lds int, dst []T, ldd int)", func() {
		src, lds := pointer("src"), t.stride("lds")
		t.transposeRows(func() reg.Register {
			row := clone(src)
			ADDQ(lds, src)
			return row
		})
	})
}

func (t *target) gather() {
	t.routine("Gather", "(m, n int, rows []int32, src []T, lds int, dst []T, ldd int)", func() {
		index := pointer("rows")
		src := spill(pointer("src"))
		lds := t.stride("lds")
		ahead := integer("m")
		find := func(entry Mem) reg.Register {
			row := GP64()
			MOVLQSX(entry, row)
			IMULQ(lds, row)
			ADDQ(src, row)
			return row
		}
		t.transposeRows(func() reg.Register {
			later := Mem{Base: find(Mem{Base: index, Index: ahead, Scale: 4})}
			PREFETCHT0(later)
			PREFETCHT0(later.Idx(lds, 1).Offset(-1))
			row := find(Mem{Base: index})
			ADDQ(U8(4), index)
			return row
		})
	})
}

// transposeRows writes the m rows that next points to as the columns of dst.
// It moves blocks of four rows and 128 bits, then single columns.
func (t *target) transposeRows(next func() reg.Register) {
	m := spill(integer("m"))
	dst := pointer("dst")
	ldd := t.stride("ldd")
	var x [6]Op
	for i := range x {
		x[i] = physical(i, reg.S128)
	}
	t.repeat("rows", m, rowGroup, func() {
		var row [rowGroup]Mem
		offset := GP64()
		for i := range row {
			row[i] = Mem{Base: next(), Index: offset, Scale: 1}
		}
		XORQ(offset, offset)
		out := Mem{Base: clone(dst)}
		n := integer("n")
		t.whole("block", n, 16/t.size(), func() {
			for i, r := range row {
				t.mov(r, x[i])
			}
			t.unpackLow(x[1], x[0], x[4])
			t.unpackHigh(x[1], x[0], x[0])
			t.unpackLow(x[3], x[2], x[5])
			t.unpackHigh(x[3], x[2], x[2])
			for _, half := range [][2]Op{{x[4], x[5]}, {x[0], x[2]}} {
				if t.bits == 64 {
					t.mov(half[0], out)
					t.mov(half[1], out.Offset(16))
					ADDQ(ldd, out.Base)
					continue
				}
				for _, unpack := range []instruction{VUNPCKLPD, VUNPCKHPD} {
					unpack(half[1], half[0], x[1])
					t.mov(x[1], out)
					ADDQ(ldd, out.Base)
				}
			}
			ADDQ(U8(16), offset)
		})
		t.whole("column", n, 1, func() {
			for i, r := range row {
				t.movScalar(r, x[i])
				t.movScalar(x[i], out.Offset(i*t.size()))
			}
			ADDQ(ldd, out.Base)
			ADDQ(U8(t.size()), offset)
		})
		ADDQ(U8(rowGroup*t.size()), dst)
	})
}
