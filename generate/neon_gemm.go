package main

import (
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/generate/arm64"
)

// neonTileBytes is the width of Gemm's tile. Its 6×4 sums leave eight registers
// for operands.
const neonTileBytes = 4 * arm64.VectorBytes

// neonCosSinRows is the height of GemmCosSin's tile, which leaves half of the
// registers to the polynomials.
const neonCosSinRows = 4

// A neonTile is a finished part of a·b.
type neonTile struct {
	sums   [][]arm64.V
	bytes  int     // in each row
	c, ldc arm64.R // where it belongs
}

// productTiles emits the loops of Gemm and GemmCosSin: strips of rows outside,
// of columns inside. A strip is covered by tiles of the given widths in bytes,
// then by half a vector and by a single float32. end must store the tile.
func (n *neon) productTiles(c, psb arm64.R, tallest int, widths []int, end func(t neonTile)) {
	a, rsa, csa := n.pointer("a"), n.stride("rsa"), n.stride("csa")
	ldb, ldc := n.stride("ldb"), n.stride("ldc")
	widths = append(widths, pick(n.precision, []int{8, 4}, []int{8})...)
	n.Groups(n.integer("m"), 1, tallest, func(height int) {
		aRows := n.Rows(a, rsa, height)
		b, out, columns := n.pointer("b"), n.Clone(c), n.integer("n")
		for _, bytes := range widths {
			n.Whole("columns", columns, bytes/n.size(), func() {
				n.Comment(fmt.Sprintf("%d×%d tile", height, bytes/n.size()))
				end(neonTile{n.product(aRows, rsa, csa, n.Clone(b), ldb, bytes), bytes, out, ldc})
				n.nextStrip(b, psb, bytes)
				n.AddConstant(out, bytes)
			})
		}
		n.Advance(a, rsa, height)
		n.Advance(c, ldc, height)
	})
}

// eachRow calls f with each row of a tile, and a pointer to its place in c.
func (n *neon) eachRow(t neonTile, f func(sums []arm64.V, p arm64.R)) {
	p := n.Clone(t.c)
	for i, row := range t.sums {
		if i > 0 {
			n.Add(p, t.ldc)
		}
		f(row, p)
	}
}

// differs returns a register that is zero if an argument equals a constant.
func (n *neon) differs(param string, constant float64) arm64.R {
	same := n.result(arm64.FCMEQ, n.element(param), n.constant([2]uint64{n.pattern(constant)}))
	r := arm64.NewR()
	n.Emit("VMOV %s.S[0], %s", same, r)
	n.Emit("MVNW %s, %s", r, r)
	return r
}

// ifSet runs body unless flag is zero.
func (n *neon) ifSet(flag arm64.R, body func()) {
	n.Emit("CMP $0, %s", flag)
	n.Unless("BEQ", body)
}

func (n *neon) gemm() {
	n.routine("Gemm", gemmSignature, func() {
		scales, addsC := n.differs("alpha", 1), n.differs("beta", 0)
		relu := n.argument("MOVBU", n.param("relu"))
		n.productTiles(n.pointer("c"), n.stride("psb"), tileRows, []int{neonTileBytes, 48, 32, 16}, func(t neonTile) {
			all := slices.Concat(t.sums...)
			n.ifSet(scales, func() { n.scale(all, "alpha") })
			n.ifSet(addsC, func() {
				beta := n.element("beta")
				n.eachRow(t, func(sums []arm64.V, c arm64.R) {
					for v, old := range n.LoadRow(t.bytes, c, 0) {
						n.ByElement(arm64.FMLAElement, n.shape, sums[v], old, beta, 0)
					}
				})
			})
			n.ifSet(relu, func() {
				zero := n.Zero()
				for _, sum := range all {
					n.Binary(arm64.FMAX, n.shape, sum, sum, zero)
				}
			})
			n.eachRow(t, func(sums []arm64.V, c arm64.R) { n.StoreRow(sums, t.bytes, c) })
		})
	})
}

// scale multiplies registers by an argument.
func (n *neon) scale(regs []arm64.V, param string) {
	factor := n.element(param)
	for _, r := range regs {
		n.ByElement(arm64.FMULElement, n.shape, r, r, factor, 0)
	}
}

func (n *neon) gemmCosSin() {
	n.routine("GemmCosSin", gemmCosSinSignature, func() {
		p := n.newPass("scale")
		cosines, toSine := n.pointer("cos"), n.pointer("sin")
		n.Emit("SUB %s, %s", cosines, toSine)
		n.productTiles(cosines, n.Constant(neonTileBytes), neonCosSinRows, []int{neonTileBytes, 16}, func(t neonTile) {
			p.bytes = min(t.bytes, arm64.VectorBytes)
			n.eachRow(t, func(sums []arm64.V, c arm64.R) {
				p.slices = map[string]arm64.R{"cos": c, "sin": n.Sum(c, toSine)}
				for first := 0; first < len(sums); first += 2 { // two in flight fit beside the sums
					l := p.loop(min(2, len(sums)))
					store := func(slice string, features value) {
						for u, x := range features {
							p.store(slice, first+u, x)
						}
					}
					z := l.each(func(u int) register { return sums[first+u] })
					store("sin", l.sinCos(z, l.scalar("scale"), func(cos value) { store("cos", cos) }))
				}
			})
		})
	})
}
