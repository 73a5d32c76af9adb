package main

// sparseVectors is the most vectors of a row of c that are held in registers.
// Each strip walks the non-zeros again, and each width is a loop of its own.
const sparseVectors = 16

// sparseProducts describes SparseMul and SparseMulT, for any back end.
func sparseProducts[R, V any](m machine[R, V]) {
	const sparse = "(m, n int, starts, index []int32, value []T, "
	m.routine("SparseMul", sparse+"b []T, ldb int, c []T, ldc int)", func() {
		s := newSparseLoop(m)
		s.eachRow(func(row sparseRow[R, V]) {
			s.eachNonZero(row, func(bRow R) {
				for v, sum := range row.held {
					m.addRowProduct(sum, s.factor, bRow, v)
				}
			})
			for v, sum := range row.held {
				m.store(sum, row.c, v)
			}
		})
	})
	m.routine("SparseMulT", sparse+"c []T, ldc int, b []T, ldb int)", func() {
		s := newSparseLoop(m)
		s.eachRow(func(row sparseRow[R, V]) {
			s.eachNonZero(row, func(bRow R) {
				for v, y := range row.held {
					m.load(s.spare, bRow, v)
					m.addProduct(s.spare, s.factor, y)
					m.store(s.spare, bRow, v)
				}
			})
		})
	})
}

// A sparseRow is one strip of one row.
type sparseRow[R, V any] struct {
	p, end R   // the range of its non-zeros
	c      R   // its place in c
	held   []V // what c has there
}

// A sparseLoop is the walk that both products share: strips of dense columns
// outside, then rows, then a row's non-zeros.
type sparseLoop[R, V any] struct {
	m machine[R, V]

	starts, index, value R
	b, ldb               R // b moves on with the strips
	ldc                  R

	factor V // the non-zero in hand, in every lane
	spare  V
	strip  []V // for a row of c
}

func newSparseLoop[R, V any](m machine[R, V]) *sparseLoop[R, V] {
	regs := m.vectors()
	return &sparseLoop[R, V]{
		m:      m,
		starts: m.pointer("starts"),
		index:  m.pointer("index"),
		value:  m.pointer("value"),
		b:      m.pointer("b"),
		ldb:    m.stride("ldb"),
		ldc:    m.stride("ldc"),
		factor: regs[0],
		spare:  regs[1],
		strip:  regs[2:min(len(regs), 2+sparseVectors)],
	}
}

// eachRow runs body for each strip of each row that has a non-zero.
func (s *sparseLoop[R, V]) eachRow(body func(row sparseRow[R, V])) {
	m := s.m
	column := m.constant(0) // of the strip, in bytes
	height := m.integer("m")
	m.ifLess(m.constant(0), height, func() {
		m.strips(m.integer("n"), len(s.strip), func(width int) {
			row := sparseRow[R, V]{c: m.pointer("c"), held: s.strip[:width]}
			m.add(row.c, column)
			i := m.constant(0)
			m.countUp(i, height, func() {
				row.p = m.int32At(s.starts, i, 0)
				row.end = m.int32At(s.starts, i, 1)
				m.ifLess(row.p, row.end, func() {
					for v, dst := range row.held {
						m.load(dst, row.c, v)
					}
					body(row)
				})
				m.add(row.c, s.ldc)
			})
			m.addConstant(column, width*m.vectorBytes())
			m.addConstant(s.b, width*m.vectorBytes())
		})
	})
}

// eachNonZero runs body for each non-zero of a row, with its value in s.factor,
// and with bRow at the strip of the row of b that its index names.
func (s *sparseLoop[R, V]) eachNonZero(row sparseRow[R, V], body func(bRow R)) {
	m := s.m
	m.countUp(row.p, row.end, func() {
		bRow := m.int32At(s.index, row.p, 0)
		m.multiply(bRow, s.ldb)
		m.add(bRow, s.b)
		m.broadcast(s.factor, s.value, row.p)
		body(bRow)
	})
}
