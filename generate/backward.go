package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// backwardLoop is the state of MomentsBackward. The weights of a few outputs
// and their gradients stay in registers while a strip of phi goes by.
type backwardLoop struct {
	*target
	relu         bool
	ldp          reg.Register
	wRows, gRows rows
	w, d, g      [2]Mem       // for means, then for variances
	column       reg.Register // of the strip, in bytes
}

func (t *target) momentsBackward(field string, relu bool) {
	t.routine(field, backwardSignature, func() {
		b := backwardLoop{target: t, relu: relu}
		for i, moment := range []string{"Mean", "Var"} {
			b.w[i] = spill(pointer("w" + moment))
			b.d[i] = spill(pointer("d" + moment))
			b.g[i] = spill(pointer("g" + moment))
		}
		b.ldp = t.stride("ldp")
		b.wRows = rows{one: t.stride("ldw")}
		b.gRows = rows{one: t.stride("ldg")}
		n := spill(integer("n"))
		t.group(n, tileOutputs, func(outputs int) { b.pass(outputs, false) })
		t.groups(n, tileOutputs, func(outputs int) { b.pass(outputs, true) })
	})
}

// pass covers phi for a group of outputs. Later groups add to dPhi.
func (b *backwardLoop) pass(outputs int, add bool) {
	k := integer("k")
	b.column = GP64()
	XORQ(b.column, b.column)
	for width := (b.registers - 1) / (4*outputs + 3); width > 0; width /= 2 {
		b.whole("strip", k, width*b.lanes(), func() {
			b.strip(outputs, width, add)
			ADDQ(U32(width*b.bytes), b.column)
		})
	}
	for i := range b.w {
		advance(b.w[i], b.wRows.one, outputs)
		advance(b.d[i], b.wRows.one, outputs)
		advance(b.g[i], b.gRows.one, outputs)
	}
}

// at returns a pointer to the current strip of a matrix.
func (b *backwardLoop) at(matrix Op) reg.Register {
	p := clone(matrix)
	ADDQ(b.column, p)
	return p
}

// transfer loads or stores the strip of a matrix that is shaped like W.
func (b *backwardLoop) transfer(matrix Mem, regs [][]reg.VecPhysical, store bool) {
	p := b.at(matrix)
	for j, row := range regs {
		for v, r := range row {
			m := b.wRows.at(p, j).Offset(v * b.bytes)
			if store {
				b.mov(r, m)
			} else {
				b.mov(m, r)
			}
		}
	}
}

// strip runs down width vectors of every row of phi.
func (b *backwardLoop) strip(outputs, width int, add bool) {
	const mean, variance = 0, 1
	regs := file{t: b.target}
	var w, d [2][][]reg.VecPhysical
	for i := range w {
		w[i], d[i] = regs.grid(outputs, width), regs.grid(outputs, width)
		b.transfer(b.w[i], w[i], false)
		b.transfer(b.d[i], d[i], false)
	}
	x := regs.take(width)
	square := regs.take(width)
	sum := regs.take(width)
	gradient := regs.take(1)[0]
	phi, dPhi := Mem{Base: b.at(pointer("phi"))}, Mem{Base: b.at(pointer("dPhi"))}
	g := [2]reg.Register{clone(b.g[mean]), clone(b.g[variance])}
	accumulate := func(moment int, features []reg.VecPhysical) {
		for j := range outputs {
			b.broadcast(b.gRows.at(g[moment], j), gradient)
			for v := range width {
				b.fmadd231(gradient, features[v], d[moment][j][v])
				switch {
				case moment == variance && j == 0:
					b.mul(gradient, w[moment][j][v], sum[v])
				case moment == mean && j == outputs-1 && b.relu:
					b.addIfActive(gradient, w[moment][j][v], sum[v], x[v], square[v])
				default:
					b.fmadd231(gradient, w[moment][j][v], sum[v])
				}
			}
		}
		ADDQ(U8(b.size()), g[moment])
	}
	b.repeat("row", integer("m"), 1, func() {
		for v := range x {
			b.mov(phi.Offset(v*b.bytes), x[v])
			b.mul(x[v], x[v], square[v])
		}
		accumulate(variance, square)
		for v := range x {
			if add {
				b.fmadd213(dPhi.Offset(v*b.bytes), x[v], sum[v])
			} else {
				b.mul(x[v], sum[v], sum[v])
			}
		}
		accumulate(mean, x)
		for v := range x {
			b.mov(sum[v], dPhi.Offset(v*b.bytes))
		}
		ADDQ(b.ldp, phi.Base)
		ADDQ(b.ldp, dPhi.Base)
	})
	for i := range d {
		b.transfer(b.d[i], d[i], true)
	}
}

// addIfActive adds a·b to sum where x is positive, and zeroes sum elsewhere. It
// compares as integers, which on AMD keeps the work off the multiply-add units.
func (t *target) addIfActive(a, b, sum, x, tmp Op) {
	t.xor(tmp, tmp, tmp)
	if t.opmasks {
		k := K()
		t.greaterInt(tmp, x, k)
		t.fmadd231Zeroing(a, b, k, sum)
		return
	}
	t.fmadd231(a, b, sum)
	t.greaterInt(tmp, x, tmp)
	t.and(tmp, sum, sum)
}
