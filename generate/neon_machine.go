package main

import "github.com/arcgp/arcgp/generate/arm64"

// neonMachine is the [machine] of the arm64 back end.
type neonMachine struct{ *neon }

func (n *neon) machine() machine[arm64.R, arm64.V] { return neonMachine{n} }

func (neonMachine) vectorBytes() int { return arm64.VectorBytes }

// vectors keeps one of the 32 registers for addRowProduct.
func (neonMachine) vectors() []arm64.V {
	regs := make([]arm64.V, 31)
	for i := range regs {
		regs[i] = arm64.NewV()
	}
	return regs
}

func (m neonMachine) constant(n int) arm64.R         { return m.Constant(n) }
func (m neonMachine) add(dst, src arm64.R)           { m.Add(dst, src) }
func (m neonMachine) addConstant(dst arm64.R, n int) { m.AddConstant(dst, n) }
func (m neonMachine) multiply(dst, src arm64.R)      { m.Emit("MUL %s, %s", src, dst) }

// at returns a new register with the address of element i of a slice.
func (m neonMachine) at(slice, i arm64.R, size int) arm64.R {
	p := arm64.NewR()
	m.Emit("ADD %s<<%d, %s, %s", i, log2(size), slice, p)
	return p
}

func (m neonMachine) int32At(slice, i arm64.R, ahead int) arm64.R {
	r := m.at(slice, i, 4)
	m.Emit("MOVW %d(%s), %s", 4*ahead, r, r)
	return r
}

func (m neonMachine) ifLess(a, b arm64.R, body func()) {
	m.Emit("CMP %s, %s", b, a)
	m.Unless("BGE", body)
}

func (m neonMachine) countUp(i, end arm64.R, body func()) {
	m.Loop("count", "BLT", func() {
		body()
		m.AddConstant(i, 1)
		m.Emit("CMP %s, %s", end, i)
	})
}

func (m neonMachine) strips(n arm64.R, most int, body func(width int)) {
	vectors := arm64.NewR()
	m.Emit("LSR $%d, %s, %s", log2(m.lanes()), n, vectors)
	m.Groups(vectors, 1, most, body)
}

func (m neonMachine) broadcast(dst arm64.V, slice, i arm64.R) {
	m.Emit("VLD1R (%s), [%s.%s]", m.at(slice, i, m.size()), dst, m.shape)
}

func (m neonMachine) load(dst arm64.V, row arm64.R, v int) {
	m.Load(dst, arm64.VectorBytes, row, v*arm64.VectorBytes)
}

func (m neonMachine) store(src arm64.V, row arm64.R, v int) {
	m.Store(src, arm64.VectorBytes, row, v*arm64.VectorBytes)
}

func (m neonMachine) addProduct(sum, x, y arm64.V) { m.Binary(arm64.FMLA, m.shape, sum, x, y) }
func (m neonMachine) product(dst, x, y arm64.V)    { m.Binary(arm64.FMUL, m.shape, dst, x, y) }

func (m neonMachine) addRowProduct(sum, x arm64.V, row arm64.R, v int) {
	y := arm64.NewV()
	m.load(y, row, v)
	m.addProduct(sum, x, y)
}

func (m neonMachine) takeFrom(z, x, y arm64.V) {
	m.Binary(arm64.FMLS, m.shape, y, z, x)
	m.Move(z, y)
}
