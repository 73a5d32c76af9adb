package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows is the height of Gemm's register tile: 6×2 vectors leave AVX2 four
// registers for operands, and 6×4 leave AVX-512 and NEON eight.
const tileRows = 6

// aheadDepth is the least k at which a tile prefetches the next strip of a. It
// is above that of the deep GP's products, whose a is in the cache already.
const aheadDepth = 112

// aheadPerColumn is the most bytes of each row of that strip that a tile
// prefetches for each of its columns. A longer burst would stall it.
const aheadPerColumn = 12

// The steps that may end a tile, as bits of gemmLoop.ending.
const (
	scaleByAlpha = 1 << iota
	addBetaC
	positivePart
)

// gemmLoop is the state of Gemm: strips of rows outside, of columns inside.
type gemmLoop struct {
	*target
	ending        Mem
	aRows         rows
	csa, ldb, ldc reg.Register
	a             Mem          // the strip of rows
	ahead         Mem          // the part of the next strip that is to be fetched
	share         Mem          // the bytes of each of its rows that one tile fetches
	b, c          reg.Register // the strip of columns, and the tile
	columns       reg.Register // left in the strip of rows
}

func (t *target) gemm() {
	t.routine("Gemm", gemmSignature, func() {
		g := gemmLoop{target: t, ending: t.gemmEnding(), a: spill(pointer("a")), ahead: AllocLocal(8)}
		g.share = spill(t.aheadShare())
		m := spill(integer("m"))
		c := spill(pointer("c"))
		psb := spill(t.stride("psb"))
		g.aRows = newRows(t.stride("rsa"), tileRows)
		g.csa, g.ldb, g.ldc = t.stride("csa"), t.stride("ldb"), t.stride("ldc")
		t.groups(m, tileRows, func(height int) {
			g.b = pointer("b")
			g.c = clone(c)
			g.columns = integer("n")
			next := clone(g.a)
			advance(next, g.aRows.one, height)
			MOVQ(next, g.ahead)
			t.whole("columns", g.columns, t.tileVectors*t.lanes(), func() {
				g.tile(height, t.tileVectors, false)
				ADDQ(psb, g.b)
				ADDQ(U32(t.tileVectors*t.bytes), g.c)
			})
			t.unless(JEQ, func() {
				t.branch(g.columns, t.tileVectors, t.lanes(), func(width int) {
					SUBQ(U8((width-1)*t.lanes()), g.columns)
					g.tile(height, width, true)
				})
			})
			advance(g.a, g.aRows.one, height)
			advance(c, g.ldc, height)
		})
	})
}

// gemmEnding works out once which steps every tile must end with.
func (t *target) gemmEnding() Mem {
	ending := GP64()
	MOVBQZX(address(Param("relu")), ending)
	IMUL3Q(U8(positivePart), ending, ending)
	flag := func(param string, identity float64, bit int) {
		differs := t.differs(param, identity)
		ANDQ(U8(bit), differs)
		ORQ(differs, ending)
	}
	flag("alpha", 1, scaleByAlpha)
	flag("beta", 0, addBetaC)
	return spill(ending)
}

// differs returns a register whose low 32 bits are ones unless an argument
// equals a constant.
func (t *target) differs(param string, constant float64) reg.Register {
	const notEqual = 0x04 // true of NaN
	x, y := physical(0, reg.S128), physical(1, reg.S128)
	t.movScalar(address(Param(param)), x)
	t.movScalar(t.constant(t.pattern(constant)), y)
	t.cmp(U8(notEqual), x, y, x)
	r := GP64()
	VMOVD(x, r.As32())
	return r
}

// tile emits the product for height rows and width vectors of c, the last of
// which is a tail if partial is set.
func (g *gemmLoop) tile(height, width int, partial bool) {
	Commentf("%d×%d tile", height, width)
	regs := file{t: g.target}
	sums := regs.grid(height, width)
	y := regs.take(width)
	x := regs.take(2)
	load := func(row reg.Register, v int, dst Op) { g.mov(Mem{Base: row, Disp: v * g.bytes}, dst) }
	var last tail
	if partial {
		last = g.newTail(g.columns, x[1])
		x = x[:1]
		whole := load
		load = func(row reg.Register, v int, dst Op) {
			if v < width-1 {
				whole(row, v, dst)
			} else {
				last.load(Mem{Base: row, Disp: v * g.bytes}, dst)
			}
		}
	}
	g.zero(sums...)
	k := integer("k")
	CMPQ(k, U8(g.prefetchDepth))
	g.unless(JLT, func() {
		g.eachSum(sums, func(_ reg.VecPhysical, row reg.Register, v int) {
			if v*g.bytes%64 == 0 {
				PREFETCHT0(Mem{Base: row, Disp: v*g.bytes + 63})
			}
		})
		if height == tileRows {
			CMPQ(k, U8(aheadDepth))
			g.unless(JLT, g.fetchAhead)
		}
	})
	// On Zen 3, unrolling this loop four times gains only 1 to 5%, and a prefetch
	// of b in it loses 9% while the host is busy. On Sapphire Rapids that
	// prefetch changes nothing.
	a, b := clone(g.a), clone(g.b)
	g.repeat("depth", k, 1, func() {
		for v := range y {
			load(b, v, y[v])
		}
		for i, row := range sums {
			g.broadcast(g.aRows.at(a, i), x[i%len(x)])
			for v, sum := range row {
				g.fmadd231(y[v], x[i%len(x)], sum)
			}
		}
		ADDQ(g.csa, a)
		ADDQ(g.ldb, b)
	})
	g.end(sums, x[0], y[0], load)

	var tails []reg.VecPhysical
	g.eachSum(sums, func(sum reg.VecPhysical, row reg.Register, v int) {
		if partial && v == width-1 {
			tails = append(tails, sum)
		} else {
			g.mov(sum, Mem{Base: row, Disp: v * g.bytes})
		}
	})
	if partial {
		last.storeRows(tails, Mem{Base: g.c, Disp: (width - 1) * g.bytes}, g.ldc)
	}
}

// fetchAhead brings a share of the next strip of a into L2. Without it the
// first tile of each strip waits for six new rows, which costs BenchmarkGemm 4 to
// 14% at 1024³ and 1000×500×784 on Zen 3. A prefetch never faults.
func (g *gemmLoop) fetchAhead() {
	p, left := clone(g.ahead), clone(g.share)
	g.repeat("ahead", left, 64, func() {
		for i := range tileRows {
			PREFETCHT1(g.aRows.at(p, i))
		}
		ADDQ(U8(64), p)
	})
	MOVQ(p, g.ahead)
}

// aheadShare divides a row of a among the tiles of a strip. It halves in place
// of dividing, and so errs towards more.
func (t *target) aheadShare() reg.Register {
	share, n := t.stride("k"), integer("n")
	width := t.tileVectors * t.lanes()
	top := t.label("halve")
	Label(string(top))
	CMPQ(n, U32(2*width))
	t.unless(JLT, func() {
		SHRQ(U8(1), n)
		SHRQ(U8(1), share)
		JMP(top)
	})
	most := clone(I32(aheadPerColumn * width))
	CMPQ(share, most)
	CMOVQGT(most, share)
	return share
}

// end emits the optional steps between the last multiply-add and the store.
func (g *gemmLoop) end(sums [][]reg.VecPhysical, factor, old Op, load func(row reg.Register, v int, dst Op)) {
	step := func(bit int, body func()) {
		TESTB(U8(bit), g.ending)
		g.unless(JEQ, body)
	}
	all := func(op instruction) {
		for _, row := range sums {
			for _, sum := range row {
				op(sum, factor, sum)
			}
		}
	}
	step(scaleByAlpha, func() {
		g.broadcast(address(Param("alpha")), factor)
		all(g.mul)
	})
	step(addBetaC, func() {
		g.broadcast(address(Param("beta")), factor)
		g.eachSum(sums, func(sum reg.VecPhysical, row reg.Register, v int) {
			load(row, v, old)
			g.fmadd231(old, factor, sum)
		})
	})
	step(positivePart, func() {
		g.xor(factor, factor, factor)
		all(g.max) // in this operand order a NaN sum survives
	})
}

// eachSum calls f with each sum, a pointer to its row of c, and its place there.
func (g *gemmLoop) eachSum(sums [][]reg.VecPhysical, f func(sum reg.VecPhysical, row reg.Register, v int)) {
	p := clone(g.c)
	for i, row := range sums {
		if i > 0 {
			ADDQ(g.ldc, p)
		}
		for v, sum := range row {
			f(sum, p, v)
		}
	}
}
