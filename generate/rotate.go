package main

// rotateVectors is the most vectors of a row that are carried in registers.
const rotateVectors = 8

// rotateRows describes RotateRows, for any back end. Each rotation finishes one
// row and hands the other on in registers, so a row is loaded and stored once.
func rotateRows[R, V any](m machine[R, V]) {
	m.routine("RotateRows", "(m, n int, cos, sin, a []T, first, step int)", func() {
		regs := m.vectors()
		cos, sin, y, finished := regs[0], regs[1], regs[2], regs[3]
		cosines, sines := m.pointer("cos"), m.pointer("sin")
		count, step := m.integer("m"), m.stride("step")
		strip := m.pointer("a")
		m.add(strip, m.stride("first"))
		m.strips(m.integer("n"), rotateVectors, func(width int) {
			carried := regs[4:][:width]
			row, next := m.constant(0), m.constant(0)
			m.add(row, strip)
			m.add(next, strip)
			for v, x := range carried {
				m.load(x, row, v)
			}
			i := m.constant(0)
			m.countUp(i, count, func() {
				m.broadcast(cos, cosines, i)
				m.broadcast(sin, sines, i)
				m.add(next, step)
				for v, x := range carried {
					m.load(y, next, v)
					m.product(finished, sin, y)
					m.addProduct(finished, cos, x)
					m.store(finished, row, v)
					m.product(y, cos, y)
					m.takeFrom(x, sin, y)
				}
				m.add(row, step)
			})
			for v, x := range carried {
				m.store(x, row, v)
			}
			m.addConstant(strip, width*m.vectorBytes())
		})
	})
}
