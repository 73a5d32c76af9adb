package decomp

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// Eigen sets values to the eigenvalues, in ascending order, of the symmetric
// matrix of which a is a triangle. With vectors, it overwrites both triangles
// with the eigenvectors, as columns.
//
// It returns false, and NaN in values, if an element is not finite or the
// iteration does not converge.
func Eigen(a linalg.Triangle[float64], values []float64, vectors bool) (ok bool) {
	n := a.Rows
	fillNaN(values)
	upper := paddedUpper(a)
	undo, ok := normalise(upper)
	if !ok {
		return false
	}
	t := tridiagonalQR{band: band{make([]float64, n), make([]float64, n-1)}, cos: make([]float64, n), sin: make([]float64, n)}
	q := tridiagonalise(upper, t.d, t.e)
	if vectors {
		q.formBordered(a.Matrix)
		t.vectors = newBasis(a.Matrix)
	}
	if !t.run() {
		return false
	}
	order := sortedBy(t.d, func(v float64) float64 { return v })
	for j, i := range order {
		values[j] = t.d[i] * undo
	}
	t.vectors.store(a.Matrix, order, nil)
	return true
}

// paddedUpper returns a copy of a as tridiagonalise wants it.
func paddedUpper(a linalg.Triangle[float64]) matrix {
	n := a.Rows
	upper := newMatrix(microkernel.RoundUp(n, line), microkernel.RoundUp(n, line))
	if a.Upper {
		linalg.Copy(linalg.View(upper, 0, 0, n, n), a.Matrix)
	} else {
		linalg.Transpose(linalg.View(upper, 0, 0, n, n), a.Matrix)
	}
	for i := range n {
		clear(upper.Row(i)[:i])
	}
	return upper
}

// A tridiagonalQR is the implicit QR iteration with Wilkinson's shift.
type tridiagonalQR struct {
	band
	vectors  *basis
	cos, sin []float64 // of one sweep
}

func (t *tridiagonalQR) run() bool {
	// Below floor, a sweep's bulge could underflow before it had done any good.
	k := kernels()
	floor := 0x1p-300 * (k.AbsSum(t.d) + k.AbsSum(t.e))
	return t.diagonalise(func(i int) bool {
		e := t.e[i]
		return math.Abs(e) <= floor || e*e <= unitRoundoff*unitRoundoff*math.Abs(t.d[i]*t.d[i+1])
	}, t.sweep)
}

// shift returns the eigenvalue of the path's last 2×2 block that is nearer to its end.
func (t *tridiagonalQR) shift(p path) float64 {
	last := p.last()
	e := t.e[p.joint(last-p.step)]
	ratio := (t.d[last-p.step] - t.d[last]) / (2 * e)
	return t.d[last] - e/(ratio+math.Copysign(math.Hypot(ratio, 1), ratio))
}

// sweep chases a bulge along a path. Each rotation moves an amount from one
// diagonal element to the next, which keeps the trace.
func (t *tridiagonalQR) sweep(p path) {
	d, e := t.d, t.e
	i := p.first
	lead := d[i] - t.shift(p) // the element into which a rotation turns the bulge
	cos, sin, moved := 1.0, 1.0, 0.0
	for n := range p.length {
		next := i + p.step
		joint := p.joint(i)
		bulge, beside := sin*e[joint], cos*e[joint]
		var r float64
		cos, sin, r = givens(lead, bulge)
		if n > 0 {
			e[joint-p.step] = r
		}
		diagonal := d[i] - moved
		mixed := (d[next]-diagonal)*sin + 2*beside*cos
		moved = sin * mixed
		d[i] = diagonal + moved
		lead = cos*mixed - beside
		t.cos[n], t.sin[n] = cos, sin
		i = next
	}
	d[i] -= moved
	e[p.joint(i-p.step)] = lead
	t.vectors.rotate(p.first, p.step, t.cos[:p.length], t.sin[:p.length])
}
