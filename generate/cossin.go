package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// cosSinLoop is the state of GemmCosSin.
type cosSinLoop struct {
	*target
	aRows         rows
	csa, ldb, ldc reg.Register
	a             Mem          // the strip of rows
	b, c          reg.Register // the strip of columns, and the tile's cosines
	sines         Mem          // the bytes from a cosine to its sine
}

func (t *target) gemmCosSin() {
	t.routine("GemmCosSin", gemmCosSinSignature, func() {
		m := spill(integer("m"))
		c := spill(pointer("cos"))
		sines := pointer("sin")
		SUBQ(c, sines)
		g := cosSinLoop{target: t, a: spill(pointer("a")), sines: spill(sines)}
		g.aRows = newRows(t.stride("rsa"), tileRows)
		g.csa, g.ldb, g.ldc = t.stride("csa"), t.stride("ldb"), t.stride("ldc")
		tallest, widest := t.cosSinTile()
		t.groups(m, tallest, func(height int) {
			g.b = pointer("b")
			g.c = clone(c)
			columns := integer("n")
			for _, width := range []int{widest, 1} {
				t.whole("columns", columns, width*t.lanes(), func() {
					g.tile(height, width, nil)
					ADDQ(U32(width*t.bytes), g.b)
					ADDQ(U32(width*t.bytes), g.c)
				})
			}
			t.unless(JEQ, func() {
				last := t.newTail(columns, t.virtual())
				g.tile(height, 1, &last)
			})
			advance(g.a, g.aRows.one, height)
			advance(c, g.ldc, height)
		})
	})
}

// cosSinTile returns the rows and vectors of the largest tile. It is smaller
// than Gemm's, to leave registers for the polynomials.
func (t *target) cosSinTile() (height, width int) {
	if t.registers > 16 {
		return tileRows, 2 // three vectors are no faster, and one loses a fifth at k = 22
	}
	return 3, 2
}

// tile emits the features of height rows and width vectors, or of the tail last.
func (g *cosSinLoop) tile(height, width int, last *tail) {
	p := &x86Pass{target: g.target, last: last}
	sums := p.zeros(height * width)
	a, b := clone(g.a), clone(g.b)
	g.repeat("depth", integer("k"), 1, func() {
		l := p.loop(width)
		y := l.each(func(v int) register { return p.loadVector(Mem{Base: b, Disp: v * g.bytes}) })
		for i := range height {
			l.plusProduct(sums[i*width:][:width], l.uniform(p.result(g.broadcast, g.aRows.at(a, i))), y)
		}
		ADDQ(g.csa, a)
		ADDQ(g.ldb, b)
	})

	// store returns a function that writes the tile's vectors in turn.
	store := func(row reg.Register) func(value) {
		done := 0
		return func(features value) {
			for _, src := range features {
				p.storeVector(src, Mem{Base: row, Disp: done % width * g.bytes})
				done++
				if done%width == 0 {
					ADDQ(g.ldc, row)
				}
			}
		}
	}
	sin := clone(g.c)
	ADDQ(g.sines, sin)
	storeCos, storeSin := store(clone(g.c)), store(sin)
	for z := range slices.Chunk(sums, min(g.interleave, 3)) {
		l := p.loop(len(z))
		storeSin(l.sinCos(z, l.scalar("scale"), storeCos))
	}
}
