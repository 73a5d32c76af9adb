package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileOutputs is the most rows of the second operand in a tile of dot products.
const tileOutputs = 3

func (t *target) dots() {
	t.routine("Dots", "(m, n, k int, a []T, lda int, b []T, ldb int, c []T, ldc int)", func() {
		n := spill(integer("n"))
		b := spill(pointer("b"))
		c := spill(pointer("c"))
		aRows := newRows(t.stride("lda"), rowGroup)
		bRows := rows{one: t.stride("ldb")}
		cRows := rows{one: t.stride("ldc")}
		t.groups(n, tileOutputs, func(outputs int) {
			a := pointer("a")
			out := clone(c)
			t.repeat("rows", integer("m"), rowGroup, func() {
				regs := file{t: t}
				sums := regs.grid(outputs, rowGroup)
				y := regs.take(tileOutputs)
				x := regs.take(1)[0]
				t.zero(sums...)
				p := clone(a)
				q := clone(b)
				k := integer("k")
				t.whole("depth", k, t.lanes(), func() {
					for j := range sums {
						t.mov(bRows.at(q, j), y[j])
					}
					for i := range rowGroup {
						t.mov(aRows.at(p, i), x)
						for j := range sums {
							t.fmadd231(y[j], x, sums[j][i])
						}
					}
					ADDQ(U8(t.bytes), p)
					ADDQ(U8(t.bytes), q)
				})
				t.unless(JEQ, func() {
					last := t.newTail(k, y[1])
					for j, row := range sums {
						last.load(bRows.at(q, j), y[0])
						for i, sum := range row {
							last.load(aRows.at(p, i), x)
							t.fmadd231(y[0], x, sum)
						}
					}
				})
				for j, row := range sums {
					t.storeSums(row[:2], row[2:], cRows.at(out, j), cRows.at(out, j).Offset(2*t.size()), x)
				}
				advance(a, aRows.one, rowGroup)
				ADDQ(U8(rowGroup*t.size()), out)
			})
			advance(b, bRows.one, outputs)
			advance(c, cRows.one, outputs)
		})
	})
}

func (t *target) moments() {
	const signature = "(m, n, k int, phi []T, ldp int, wMean, wVar []T, ldw int, mean, variance []T, ldo int)"
	t.routine("Moments", signature, func() {
		n := spill(integer("n"))
		weights := [2]Mem{spill(pointer("wMean")), spill(pointer("wVar"))}
		results := [2]Mem{spill(pointer("mean")), spill(pointer("variance"))}
		phiRows := newRows(t.stride("ldp"), rowGroup)
		wRows := rows{one: t.stride("ldw")}
		outRows := rows{one: t.stride("ldo")}
		t.groups(n, tileOutputs, func(outputs int) {
			height := rowGroup
			if (2*outputs+1)*height >= t.registers {
				height /= 2
			}
			phi := pointer("phi")
			mean := clone(results[0])
			variance := clone(results[1])
			t.repeat("rows", integer("m"), height, func() {
				regs := file{t: t}
				sums := [2][][]reg.VecPhysical{regs.grid(outputs, height), regs.grid(outputs, height)}
				x := regs.take(height)
				y := regs.take(1)[0]
				t.zero(sums[0]...)
				t.zero(sums[1]...)
				p := clone(phi)
				w := [2]reg.Register{clone(weights[0]), clone(weights[1])}
				t.repeat("depth", integer("k"), t.lanes(), func() {
					for moment := range sums {
						for i := range x {
							if moment == 0 {
								t.mov(phiRows.at(p, i), x[i])
							} else {
								t.mul(x[i], x[i], x[i])
							}
						}
						for j, row := range sums[moment] {
							t.mov(wRows.at(w[moment], j), y)
							for i, sum := range row {
								t.fmadd231(y, x[i], sum)
							}
						}
						ADDQ(U8(t.bytes), w[moment])
					}
					ADDQ(U8(t.bytes), p)
				})
				for j := range outputs {
					for i := 0; i < height; i += 2 {
						t.storeSums(sums[0][j][i:], sums[1][j][i:],
							outRows.at(mean, j).Offset(i*t.size()), outRows.at(variance, j).Offset(i*t.size()), y)
					}
				}
				advance(phi, phiRows.one, height)
				ADDQ(U8(height*t.size()), mean)
				ADDQ(U8(height*t.size()), variance)
			})
			for i := range weights {
				advance(weights[i], wRows.one, outputs)
				advance(results[i], outRows.one, outputs)
			}
		})
	})
}

// storeSums adds up the lanes of a[0], a[1], b[0] and b[1], all in the same
// order, and stores a's two sums at toA and b's at toB.
func (t *target) storeSums(a, b []reg.VecPhysical, toA, toB Mem, tmp reg.VecPhysical) {
	merge := func(low, high instruction, x, y Op) {
		low(y, x, tmp)
		high(y, x, x)
		t.add(tmp, x, x)
	}
	merge(t.unpackLow, t.unpackHigh, a[0], a[1])
	merge(t.unpackLow, t.unpackHigh, b[0], b[1])
	if t.bits == 32 {
		merge(VUNPCKLPD, VUNPCKHPD, a[0], b[0])
		t.foldLanes(a[0], tmp)
		VMOVLPS(a[0].AsX(), toA)
		VMOVHPS(a[0].AsX(), toB)
		return
	}
	t.foldLanes(a[0], tmp)
	t.mov(a[0].AsX(), toA)
	t.foldLanes(b[0], tmp)
	t.mov(b[0].AsX(), toB)
}
