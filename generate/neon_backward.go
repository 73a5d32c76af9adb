package main

import "github.com/arcgp/arcgp/generate/arm64"

// neonBackward is the state of MomentsBackward. The weights of a few outputs
// and their gradients stay in registers while a strip of phi goes by.
type neonBackward struct {
	*neon
	relu          bool
	ldp, ldw, ldg arm64.R
	wRow, gRow    arm64.R // the bytes to the group's first output, in w and in g
	column        arm64.R // of the strip, in bytes
}

// A neonMoment is a strip's share of the means, or of the variances.
type neonMoment struct {
	name  string      // with which its arguments end
	w, d  [][]arm64.V // by output
	gRows []arm64.R
}

func (n *neon) momentsBackward(field string, relu bool) {
	n.routine(field, backwardSignature, func() {
		b := neonBackward{neon: n, relu: relu, wRow: n.Constant(0), gRow: n.Constant(0)}
		b.ldp, b.ldw, b.ldg = n.stride("ldp"), n.stride("ldw"), n.stride("ldg")
		left := n.integer("n")
		n.Group(left, 1, tileOutputs, func(outputs int) { b.pass(outputs, false) })
		n.Groups(left, 2, tileOutputs, func(outputs int) { b.pass(outputs, true) }) // even shares leave no lone output
	})
}

// pass covers phi for a group of outputs. Later groups add to dPhi.
func (b *neonBackward) pass(outputs int, add bool) {
	k := b.integer("k")
	b.column = b.Constant(0)
	for width := 31 / (4*outputs + 3); width > 0; width /= 2 {
		b.Whole("strip", k, width*b.lanes(), func() {
			b.strip(outputs, width*arm64.VectorBytes, add)
			b.AddConstant(b.column, width*arm64.VectorBytes)
		})
	}
	b.Advance(b.wRow, b.ldw, outputs)
	b.Advance(b.gRow, b.ldg, outputs)
}

// at returns a pointer to the current strip of a matrix.
func (b *neonBackward) at(matrix string) arm64.R { return b.Sum(b.pointer(matrix), b.column) }

// weightRows returns pointers to the group's strip of a matrix that is shaped like W.
func (b *neonBackward) weightRows(matrix string, outputs int) []arm64.R {
	return b.Rows(b.Sum(b.at(matrix), b.wRow), b.ldw, outputs)
}

func (b *neonBackward) loadMoment(name string, outputs, bytes int) neonMoment {
	m := neonMoment{name: name}
	for _, row := range b.weightRows("w"+name, outputs) {
		m.w = append(m.w, b.LoadRow(bytes, row, 0))
	}
	for _, row := range b.weightRows("d"+name, outputs) {
		m.d = append(m.d, b.LoadRow(bytes, row, 0))
	}
	m.gRows = b.Rows(b.Sum(b.pointer("g"+name), b.gRow), b.ldg, outputs)
	return m
}

// strip runs down so many bytes of every row of phi.
func (b *neonBackward) strip(outputs, bytes int, add bool) {
	mean, variance := b.loadMoment("Mean", outputs, bytes), b.loadMoment("Var", outputs, bytes)
	phi, dPhi, i := b.at("phi"), b.at("dPhi"), b.Constant(0)
	b.Repeat("row", b.integer("m"), 1, func() {
		x := b.LoadRow(bytes, phi, 0)
		sums := b.accumulate(variance, i, b.squares(x), nil)
		if add {
			for v, old := range b.LoadRow(bytes, dPhi, 0) {
				b.Binary(arm64.FMLA, b.shape, old, sums[v], x[v])
				sums[v] = old
			}
		} else {
			for v, sum := range sums {
				b.Binary(arm64.FMUL, b.shape, sum, sum, x[v])
			}
		}
		b.accumulate(mean, i, x, sums)
		if b.relu {
			for v, sum := range sums {
				b.Positive(b.shape, x[v], x[v])
				b.Binary(arm64.AND, b.shape, sum, sum, x[v])
			}
		}
		b.StoreRow(sums, bytes, dPhi)
		b.Add(phi, b.ldp)
		b.Add(dPhi, b.ldp)
		b.AddConstant(i, b.size())
	})
	for _, m := range []neonMoment{mean, variance} {
		for j, row := range b.weightRows("d"+m.name, outputs) {
			b.StoreRow(m.d[j], bytes, row)
		}
	}
}

// accumulate takes each output's gradient at offset i. It adds its product with
// the features to m.d, and that with m.w to sums, which it starts if they are nil.
func (b *neonBackward) accumulate(m neonMoment, i arm64.R, features, sums []arm64.V) []arm64.V {
	for j, row := range m.gRows {
		gradient := b.LoadIndexed(b.size(), row, i)
		for v, x := range features {
			b.ByElement(arm64.FMLAElement, b.shape, m.d[j][v], x, gradient, 0)
			op := arm64.FMLAElement
			if v == len(sums) {
				op = arm64.FMULElement
				sums = append(sums, arm64.NewV())
			}
			b.ByElement(op, b.shape, sums[v], m.w[j][v], gradient, 0)
		}
	}
	return sums
}
