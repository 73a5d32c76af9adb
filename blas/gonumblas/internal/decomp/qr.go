package decomp

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// groupSize is how many reflections are found one at a time, before they act together.
const groupSize = 8

// blockSize returns how many of n reflections act as one block on so many vectors.
// The work on the block's t must be small beside that on the vectors.
func blockSize(n, vectors int) int {
	groups := min(max(vectors/(4*groupSize), 2), 6)
	return min(n, groups*groupSize)
}

// Reflections stands for the orthogonal matrix Q = H₀·H₁·…, with one factor
// I − Tau[i]·v·vᵀ for each element of Tau. That v is i zeros, a 1, and then the
// rest of column i of Vectors.
type Reflections struct {
	Vectors matrix
	Tau     []float64
	inRows  bool // Vectors is stored transposed
}

// QR overwrites a with R, and below it with the vectors of Q. It fills tau,
// whose length is the lesser of a's dimensions.
func QR(a matrix, tau []float64) Reflections {
	size := blockSize(len(tau), a.Cols)
	b := newBlock(size, a.Rows)
	for i := 0; i < len(tau); i += size {
		n := min(size, len(tau)-i)
		b.factorise(linalg.View(a, i, i, a.Rows-i, n), tau[i:i+n])
		if i+n < a.Cols {
			b.apply(linalg.Left, blas.Trans, from(a, i, i+n))
		}
	}
	return Reflections{Vectors: a, Tau: tau}
}

// factorise is QR for a panel of a few columns, and leaves Q in b too. It works
// on the transpose, whose long rows lie across the lanes.
func (b *block) factorise(panel matrix, tau []float64) {
	k := kernels()
	n := panel.Cols
	b.start(panel.Rows)
	linalg.Transpose(b.next(n), panel)
	r := newMatrix(n, n) // transposed
	for first := 0; first < n; first += groupSize {
		group := b.next(min(groupSize, n-first))
		if first > 0 {
			b.apply(linalg.Right, blas.NoTrans, group)
		}
		for g := range group.Rows {
			j := first + g
			above, v := group.Row(g)[:j], group.Row(g)[j:]
			copy(r.Row(j), above)
			clear(above)
			r.Row(j)[j], tau[j] = householder(v)
			for later := g + 1; later < group.Rows && tau[j] != 0; later++ {
				x := group.Row(later)[j:]
				k.Axpy(x, v, -tau[j]*k.Dot(x, v))
			}
		}
		b.extend(tau[first:][:group.Rows])
	}
	linalg.Transpose(panel, b.v)
	for j := range n {
		for i, v := range r.Row(j)[:j+1] {
			panel.Data[i*panel.Stride+j] = v
		}
	}
}

// length returns the order of Q.
func (q Reflections) length() int {
	if q.inRows {
		return q.Vectors.Cols
	}
	return q.Vectors.Rows
}

// load sets b to n reflections from first on, without their first zeros.
func (q Reflections) load(b *block, first, n int) {
	length := q.length() - first
	b.start(length)
	v := b.next(n)
	if q.inRows {
		linalg.Copy(v, linalg.View(q.Vectors, first, first, n, length))
	} else {
		linalg.Transpose(v, linalg.View(q.Vectors, first, first, length, n))
	}
	for i := range n {
		clear(v.Row(i)[:i])
		v.Row(i)[i] = 1
	}
	for i := 0; i < n; i += 2 * groupSize { // in steps, to spare the lower half of v·vᵀ
		b.extend(q.Tau[first+i : first+min(i+2*groupSize, n)])
	}
}

// Apply multiplies c by Q or its transpose, from the given side.
func (q Reflections) Apply(side linalg.Side, trans blas.Transpose, c matrix) {
	vectors := c.Cols
	if side == linalg.Right {
		vectors = c.Rows
	}
	size := blockSize(len(q.Tau), vectors)
	b := newBlock(size, q.length())
	forward := (side == linalg.Left) == (trans == blas.Trans)
	for done := 0; done < len(q.Tau); done += size {
		n := min(size, len(q.Tau)-done)
		first := done
		if !forward {
			first = len(q.Tau) - done - n
		}
		q.load(b, first, n)
		if side == linalg.Left {
			b.apply(side, trans, from(c, first, 0))
		} else {
			b.apply(side, trans, from(c, 0, first))
		}
	}
}

// Form sets dst to the first columns of Q, at least one for each reflection.
// dst may share its first columns with Vectors.
func (q Reflections) Form(dst matrix) {
	unitColumns(dst, len(q.Tau), dst.Cols)
	size := blockSize(len(q.Tau), dst.Cols)
	b := newBlock(size, dst.Rows)
	for end := len(q.Tau); end > 0; end -= size {
		first := max(end-size, 0)
		q.load(b, first, end-first)
		unitColumns(dst, first, end)
		b.apply(linalg.Left, blas.NoTrans, from(dst, first, first))
	}
}

// formBordered sets the square matrix dst to diag(1, Q).
func (q Reflections) formBordered(dst matrix) {
	unitColumns(dst, 0, 1)
	clear(dst.Row(0)[1:])
	if dst.Rows > 1 {
		q.Form(from(dst, 1, 1))
	}
}

// unitColumns sets columns [first, end) of a to those of the identity.
func unitColumns(a matrix, first, end int) {
	if first == end {
		return
	}
	for i := range a.Rows {
		clear(a.Row(i)[first:end])
	}
	for i := first; i < end; i++ {
		a.Row(i)[i] = 1
	}
}
