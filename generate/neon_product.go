package main

import "github.com/arcgp/arcgp/generate/arm64"

// neonProduct is the state of a tile's loops in depth. Each element of a
// multiplies from the lane that it was loaded into: a broadcast would take a
// turn on the units that multiply.
type neonProduct struct {
	*neon
	sums        [][]arm64.V
	bytes       int // in a row of the tile
	aRows       []arm64.R
	column, csa arm64.R // column is the bytes along a's rows
	b, ldb      arm64.R // b is at the end of the row's part
}

// A lane is one element of a vector register.
type lane struct {
	vector arm64.V
	index  int
}

// product multiplies some rows of a by so many bytes of each row of b, and destroys
// b. Where the rows or the columns of a are contiguous, it loads them by vectors.
// All three loops take their terms in the same order.
func (n *neon) product(aRows []arm64.R, rsa, csa, b, ldb arm64.R, bytes int) [][]arm64.V {
	p := neonProduct{neon: n, bytes: bytes, aRows: aRows, csa: csa, b: b, ldb: ldb}
	p.sums = n.zeros(len(aRows), arm64.Vectors(bytes))
	p.column = n.Constant(0)
	n.AddConstant(b, bytes)
	k := n.integer("k")
	n.Emit("CMP $%d, %s", n.size(), csa)
	n.Unless("BNE", func() { n.Whole("alongRows", k, n.lanes(), p.alongRows) })
	n.Emit("CMP $%d, %s", n.size(), rsa)
	n.Unless("BNE", func() {
		a := n.Sum(aRows[0], p.column)
		n.Whole("downColumns", k, 1, func() { p.downColumn(a) })
	})
	n.Whole("strided", k, 1, p.strided)
	return p.sums
}

// alongRows takes a step for each lane of a vector from every row.
func (p *neonProduct) alongRows() {
	rows := p.loadColumn(arm64.VectorBytes, p.aRows, p.column)
	for i := range p.lanes() {
		p.step(laneOfEach(rows, i))
	}
	p.AddConstant(p.column, arm64.VectorBytes)
}

// downColumn takes one step with the column at a, and moves a on.
func (p *neonProduct) downColumn(a arm64.R) {
	var x []lane
	for bytes := 2 * arm64.VectorBytes; bytes >= p.size(); bytes /= 2 {
		if bytes > (len(p.aRows)-len(x))*p.size() {
			continue
		}
		part := p.LoadRow(bytes, a, len(x)*p.size())
		for i := range bytes / p.size() {
			x = append(x, lane{part[i/p.lanes()], i % p.lanes()})
		}
	}
	p.step(x)
	p.Add(a, p.csa)
}

// strided takes one step, whatever the strides.
func (p *neonProduct) strided() {
	p.step(laneOfEach(p.loadColumn(p.size(), p.aRows, p.column), 0))
	p.Add(p.column, p.csa)
}

func laneOfEach(vectors []arm64.V, index int) []lane {
	lanes := make([]lane, len(vectors))
	for i, v := range vectors {
		lanes[i] = lane{v, index}
	}
	return lanes
}

// step adds the product of a column x with the next row of b.
func (p *neonProduct) step(x []lane) {
	for v := range p.sums[0] {
		y := p.LoadBehind(min(p.bytes, arm64.VectorBytes), p.b, p.bytes-v*arm64.VectorBytes)
		for i, row := range p.sums {
			p.ByElement(arm64.FMLAElement, p.shape, row[v], y, x[i].vector, x[i].index)
		}
	}
	p.Add(p.b, p.ldb)
}
