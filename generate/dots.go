package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileOutputs is the most rows of the weights in a tile of moments.
const tileOutputs = 3

func (t *target) dots() {
	t.routine("Dots", dotsSignature, func() {
		ldc := t.stride("ldc")
		c := spill(pointer("c"))
		t.dotTiles(c, func(sums [][]reg.VecPhysical, out reg.Register, spare []reg.VecPhysical) {
			row := Mem{Base: clone(out)}
			for _, s := range sums {
				t.storeSums(s[:2], s[2:], row, row.Offset(2*t.size()), spare[0])
				ADDQ(ldc, row.Base)
			}
			ADDQ(U8(rowGroup*t.size()), out)
		}, func(outputs int) { advance(c, ldc, outputs) })
	})
}

func (t *target) gemmDots() {
	t.routine("GemmDots", gemmDotsSignature, func() {
		addsC := spill(t.differs("beta", 0))
		ldc := spill(t.stride("ldc"))
		c := spill(pointer("c"))
		t.dotTiles(c, func(sums [][]reg.VecPhysical, out reg.Register, spare []reg.VecPhysical) {
			factor, old := spare[0].AsX(), spare[1].AsX()
			cRows := newRows(clone(ldc), rowGroup)
			var parts []columnPart
			for j, s := range sums {
				i := 0
				for _, sum := range t.foldSums(s[:2], s[2:], spare[0]) {
					part := columnPart{sum: sum}
					for range 16 / t.size() {
						part.places = append(part.places, cRows.at(out, i).Offset(j*t.size()))
						i++
					}
					parts = append(parts, part)
				}
			}
			t.broadcast(address(Param("alpha")), spare[0])
			for _, part := range parts {
				t.mul(factor, part.sum, part.sum)
			}
			TESTB(U8(1), addsC)
			t.unless(JEQ, func() {
				t.broadcast(address(Param("beta")), spare[0])
				for _, part := range parts {
					t.loadApart(part.places, old)
					t.fmadd231(old, factor, part.sum)
				}
			})
			for _, part := range parts {
				t.storeApart(part.sum, part.places)
			}
			advance(out, cRows.one, rowGroup)
		}, func(outputs int) { ADDQ(U8(outputs*t.size()), c) })
	})
}

// A columnPart is 128 bits of a column of c, and the place of each element.
type columnPart struct {
	sum    Op
	places []Mem
}

// loadApart fills the 128 bits of dst with elements from separate places.
func (t *target) loadApart(places []Mem, dst Op) {
	t.movScalar(places[0], dst)
	for i, place := range places[1:] {
		if t.bits == 32 {
			VINSERTPS(U8((i+1)<<4), place, dst, dst)
		} else {
			VMOVHPD(place, dst, dst)
		}
	}
}

// storeApart is the reverse of loadApart.
func (t *target) storeApart(src Op, places []Mem) {
	t.movScalar(src, places[0])
	for i, place := range places[1:] {
		if t.bits == 32 {
			VEXTRACTPS(U8(i+1), src, place)
		} else {
			VMOVHPD(src, place)
		}
	}
}

// dotTiles emits the loops of Dots and GemmDots: groups of b's rows outside, of
// a's inside. end gets a tile's sums, still spread over their lanes, and moves
// out on to the next tile. out starts at c, which nextGroup moves.
func (t *target) dotTiles(c Mem, end func(sums [][]reg.VecPhysical, out reg.Register, spare []reg.VecPhysical), nextGroup func(outputs int)) {
	most := (t.registers - 1) / (rowGroup + 1)
	n := spill(integer("n"))
	b := spill(pointer("b"))
	m := AllocLocal(8)
	aRows := newRows(t.stride("lda"), rowGroup)
	bRows := newRows(t.stride("ldb"), most)
	t.groups(n, most, func(outputs int) {
		a := pointer("a")
		out := clone(c)
		MOVQ(integer("m"), m)
		t.repeat("rows", m, rowGroup, func() {
			regs := file{t: t}
			y := regs.take(most)
			x := regs.take(1)[0]
			sums := regs.grid(outputs, rowGroup)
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
			t.unless(JEQ, func() { t.dotTails(sums, y, x, k, aRows, bRows, p, q) })
			end(sums, out, y)
			advance(a, aRows.one, rowGroup)
		})
		advance(b, bRows.one, outputs)
		nextGroup(outputs)
	})
}

// dotTails adds the last k elements of the rows at p and q, less than a vector.
func (t *target) dotTails(sums [][]reg.VecPhysical, y []reg.VecPhysical, x Op, k reg.Register, aRows, bRows rows, p, q reg.Register) {
	last := t.newTail(k, y[len(y)-1])
	if !t.opmasks {
		y = y[:len(y)-1] // the last holds the mask
	}
	for first := 0; first < len(sums); first += len(y) {
		some := sums[first:min(first+len(y), len(sums))]
		for j := range some {
			last.load(bRows.at(q, first+j), y[j])
		}
		for i := range rowGroup {
			last.load(aRows.at(p, i), x)
			for j := range some {
				t.fmadd231(y[j], x, some[j][i])
			}
		}
	}
}

func (t *target) moments() {
	t.routine("Moments", momentsSignature, func() {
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

// foldSums adds up the lanes of a[0], a[1], b[0] and b[1], all in the same
// order. It returns the four sums side by side, in registers of 128 bits.
func (t *target) foldSums(a, b []reg.VecPhysical, tmp reg.VecPhysical) []Op {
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
		return []Op{a[0].AsX()}
	}
	t.foldLanes(a[0], tmp)
	t.foldLanes(b[0], tmp)
	return []Op{a[0].AsX(), b[0].AsX()}
}

// storeSums stores what foldSums gives: a's two sums at toA, and b's at toB.
func (t *target) storeSums(a, b []reg.VecPhysical, toA, toB Mem, tmp reg.VecPhysical) {
	sums := t.foldSums(a, b, tmp)
	if t.bits == 32 {
		VMOVLPS(sums[0], toA)
		VMOVHPS(sums[0], toB)
		return
	}
	t.mov(sums[0], toA)
	t.mov(sums[1], toB)
}
