package main

import (
	"slices"

	"github.com/arcgp/arcgp/generate/arm64"
)

// neonDotOutputs is the most rows of b in a tile of dot products.
const neonDotOutputs = 6

// neonDotVectors is the vectors of each row in a pass of its main loop.
const neonDotVectors = 4

func (n *neon) dots() {
	n.routine("Dots", dotsSignature, func() {
		c, ldc := n.pointer("c"), n.stride("ldc")
		n.dotTiles(c, func(sums [][]arm64.V, out arm64.R) {
			n.storeSums(sums, out, ldc)
		}, func(outputs int) { n.Advance(c, ldc, outputs) })
	})
}

func (n *neon) gemmDots() {
	n.routine("GemmDots", gemmDotsSignature, func() {
		c, ldc := n.pointer("c"), n.stride("ldc")
		addsC := n.differs("beta", 0)
		n.dotTiles(c, func(sums [][]arm64.V, out arm64.R) {
			top := n.Clone(out)
			for _, products := range sums {
				column := n.foldSums(products)
				n.scale(column, "alpha")
				n.ifSet(addsC, func() {
					beta, p := n.element("beta"), n.Clone(top)
					for _, part := range column {
						old := n.Zero()
						for lane := range n.lanes() {
							n.LoadLane(n.shape, old, lane, p, ldc)
						}
						n.ByElement(arm64.FMLAElement, n.shape, part, old, beta, 0)
					}
				})
				p := n.Clone(top)
				for i := range rowGroup {
					n.StoreLane(n.shape, column[i/n.lanes()], i%n.lanes(), p, ldc)
				}
				n.AddConstant(top, n.size())
			}
			n.Advance(out, ldc, rowGroup)
		}, func(outputs int) { n.AddConstant(c, outputs*n.size()) })
	})
}

// dotTiles emits the loops of Dots and GemmDots: groups of b's rows outside, of
// a's inside. end gets a tile's sums, still spread over their lanes, and moves
// out on to the next tile. out starts at c, which nextGroup moves.
func (n *neon) dotTiles(c arm64.R, end func(sums [][]arm64.V, out arm64.R), nextGroup func(outputs int)) {
	b, lda, ldb := n.pointer("b"), n.stride("lda"), n.stride("ldb")
	n.Groups(n.integer("n"), 1, neonDotOutputs, func(outputs int) {
		a, out := n.pointer("a"), n.Clone(c)
		n.Repeat("rows", n.integer("m"), rowGroup, func() {
			aRows, bRows := n.Rows(n.Clone(a), lda, rowGroup), n.Rows(n.Clone(b), ldb, outputs)
			sums := n.zeros(outputs, rowGroup)
			n.walkRows(slices.Concat(aRows, bRows), true, func(load loader) {
				n.addDots(sums, load.each(aRows), load, bRows)
			})
			end(sums, out)
			n.Advance(a, lda, rowGroup)
		})
		n.Advance(b, ldb, outputs)
		nextGroup(outputs)
	})
}

// A loader loads the part of a row that a loop has come to.
type loader func(row arm64.R) arm64.V

func (load loader) each(rows []arm64.R) []arm64.V {
	x := make([]arm64.V, len(rows))
	for i, row := range rows {
		x[i] = load(row)
	}
	return x
}

// loadColumn loads so many bytes of each row, from the same offset.
func (n *neon) loadColumn(bytes int, rows []arm64.R, column arm64.R) []arm64.V {
	return loader(func(row arm64.R) arm64.V { return n.LoadIndexed(bytes, row, column) }).each(rows)
}

// walkRows runs step for each vector in k elements of some rows, whose pointers it
// destroys. If ragged is set, it goes on with the elements that are left, one by one.
func (n *neon) walkRows(rows []arm64.R, ragged bool, step func(load loader)) {
	k := n.integer("k")
	const run = neonDotVectors * arm64.VectorBytes
	n.Whole("run", k, run/n.size(), func() {
		for _, row := range rows {
			n.AddConstant(row, run)
		}
		for behind := run; behind > 0; behind -= arm64.VectorBytes {
			step(func(row arm64.R) arm64.V { return n.LoadBehind(arm64.VectorBytes, row, behind) })
		}
	})
	column := n.Constant(0)
	rest := func(bytes int) {
		n.Whole("depth", k, bytes/n.size(), func() {
			step(func(row arm64.R) arm64.V { return n.LoadIndexed(bytes, row, column) })
			n.AddConstant(column, bytes)
		})
	}
	rest(arm64.VectorBytes)
	if ragged {
		rest(n.size())
	}
}

// addDots adds to sums[j][i] the product of x[i] with part of row j.
func (n *neon) addDots(sums [][]arm64.V, x []arm64.V, load loader, rows []arm64.R) {
	for j, row := range rows {
		y := load(row)
		for i, sum := range sums[j] {
			n.Binary(arm64.FMLA, n.shape, sum, x[i], y)
		}
	}
}

func (n *neon) moments() {
	n.routine("Moments", momentsSignature, func() {
		wMean, wVar := n.pointer("wMean"), n.pointer("wVar")
		means, variances := n.pointer("mean"), n.pointer("variance")
		ldp, ldw, ldo := n.stride("ldp"), n.stride("ldw"), n.stride("ldo")
		n.Groups(n.integer("n"), 1, tileOutputs, func(outputs int) {
			phi, mean, variance := n.pointer("phi"), n.Clone(means), n.Clone(variances)
			n.Repeat("rows", n.integer("m"), rowGroup, func() {
				phiRows := n.Rows(n.Clone(phi), ldp, rowGroup)
				meanRows, varRows := n.Rows(n.Clone(wMean), ldw, outputs), n.Rows(n.Clone(wVar), ldw, outputs)
				meanSums, varSums := n.zeros(outputs, rowGroup), n.zeros(outputs, rowGroup)
				n.walkRows(slices.Concat(phiRows, meanRows, varRows), false, func(load loader) {
					x := load.each(phiRows)
					n.addDots(meanSums, x, load, meanRows)
					n.addDots(varSums, n.squares(x), load, varRows)
				})
				n.storeSums(meanSums, mean, ldo)
				n.storeSums(varSums, variance, ldo)
				n.Advance(phi, ldp, rowGroup)
			})
			n.Advance(wMean, ldw, outputs)
			n.Advance(wVar, ldw, outputs)
			n.Advance(means, ldo, outputs)
			n.Advance(variances, ldo, outputs)
		})
	})
}

func (n *neon) squares(x []arm64.V) []arm64.V {
	squares := make([]arm64.V, len(x))
	for i, v := range x {
		squares[i] = n.result(arm64.FMUL, v, v)
	}
	return squares
}

// foldSums adds up the lanes of each of four registers, all in the same order.
// It returns the sums side by side.
func (n *neon) foldSums(s []arm64.V) []arm64.V {
	low, high := n.result(arm64.FADDP, s[0], s[1]), n.result(arm64.FADDP, s[2], s[3])
	if n.precision == double {
		return []arm64.V{low, high}
	}
	return []arm64.V{n.result(arm64.FADDP, low, high)}
}

// storeSums folds each output's sums into a row of the results, and moves out along them.
func (n *neon) storeSums(sums [][]arm64.V, out, ld arm64.R) {
	p := n.Clone(out)
	for j, products := range sums {
		if j > 0 {
			n.Add(p, ld)
		}
		n.StoreRow(n.foldSums(products), rowGroup*n.size(), p)
	}
	n.AddConstant(out, rowGroup*n.size())
}
