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
	t.routine("Pack", packSignature, func() {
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
	t.routine("Transpose", transposeSignature, func() {
		src, lds := pointer("src"), t.stride("lds")
		t.transposeRows(func() reg.Register {
			row := clone(src)
			ADDQ(lds, src)
			return row
		})
	})
}

func (t *target) gather() {
	t.routine("Gather", gatherSignature, func() {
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
			t.transposeBlock(row, func(column Op) {
				t.mov(column, out)
				ADDQ(ldd, out.Base)
			})
			ADDQ(U8(16), offset)
		})
		t.whole("column", n, 1, func() {
			for i, r := range row {
				x := physical(i, reg.S128)
				t.movScalar(r, x)
				t.movScalar(x, out.Offset(i*t.size()))
			}
			ADDQ(ldd, out.Base)
			ADDQ(U8(t.size()), offset)
		})
		ADDQ(U8(rowGroup*t.size()), dst)
	})
}

// transposeBlock hands on the columns of 128 bits of four rows, in turn.
func (t *target) transposeBlock(row [rowGroup]Mem, use func(column Op)) {
	regs := file{t: t}
	v := regs.take(7)
	if t.bits == 64 {
		for i := range 2 {
			t.mov(row[i], v[i].AsX())
			VINSERTF128(U8(1), row[i+2], v[i].AsY(), v[i].AsY())
		}
		for _, unpack := range []instruction{t.unpackLow, t.unpackHigh} {
			unpack(v[1].AsY(), v[0].AsY(), v[2].AsY())
			use(v[2].AsY())
		}
		return
	}
	for i, r := range row {
		t.mov(r, v[i].AsX())
	}
	for _, half := range []instruction{t.unpackLow, t.unpackHigh} {
		half(v[1].AsX(), v[0].AsX(), v[4].AsX())
		half(v[3].AsX(), v[2].AsX(), v[5].AsX())
		for _, unpack := range []instruction{VUNPCKLPD, VUNPCKHPD} {
			unpack(v[5].AsX(), v[4].AsX(), v[6].AsX())
			use(v[6].AsX())
		}
	}
}
