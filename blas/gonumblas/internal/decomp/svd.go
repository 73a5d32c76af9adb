package decomp

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// SVD factorises a, which it spoils, as U·diag(values)·Vᵀ with the values in
// descending order. It sets u to the first columns of U and vt to the first rows
// of Vᵀ: either one for each value, or all. A matrix whose Data is nil is left out.
//
// It returns false, and NaN in values, if an element is not finite or the
// iteration does not converge.
func SVD(a matrix, values []float64, u, vt matrix) (ok bool) {
	var v matrix
	if vt.Data != nil {
		v = newMatrix(vt.Cols, vt.Rows)
	}
	if a.Rows >= a.Cols {
		ok = tallSVD(a, values, u, v)
	} else {
		ok = tallSVD(transposed(a), values, v, u)
	}
	if !ok {
		fillNaN(values)
	} else if vt.Data != nil {
		linalg.Transpose(vt, v)
	}
	return ok
}

// tallSVD first takes any surplus rows away by QR.
func tallSVD(a matrix, values []float64, u, v matrix) bool {
	undo, ok := normalise(a)
	if !ok {
		return false
	}
	n := a.Cols
	tall := a.Rows > n
	var q Reflections
	if tall {
		q = QR(a, make([]float64, n))
	}
	square := newMatrix(microkernel.RoundUp(n, line), n)
	for i := range n {
		copy(square.Row(i), a.Row(i))
		if tall {
			clear(square.Row(i)[:i])
		}
	}
	var top matrix
	if u.Data != nil {
		unitColumns(u, 0, u.Cols)
		top = linalg.View(u, 0, 0, n, n)
	}
	if !squareSVD(square, values, top, v) {
		return false
	}
	if tall && u.Data != nil {
		q.Apply(linalg.Left, blas.NoTrans, u)
	}
	kernels().Scale(values, values, undo)
	return true
}

// squareSVD takes a as bidiagonalise wants it.
func squareSVD(a matrix, values []float64, u, v matrix) bool {
	n := len(values)
	b := bidiagonalQR{band: band{make([]float64, n), make([]float64, n-1)}, angles: newMatrix(4, n)}
	left, right := bidiagonalise(a, b.d, b.e)
	if u.Data != nil {
		left.Form(u)
		b.left = newBasis(u)
	}
	if v.Data != nil {
		right.formBordered(v)
		b.right = newBasis(v)
	}
	if !b.run() {
		return false
	}
	order := sortedBy(b.d, func(v float64) float64 { return -math.Abs(v) })
	for j, i := range order {
		values[j] = math.Abs(b.d[i])
	}
	b.left.store(u, order, nil)
	b.right.store(v, order, b.d)
	return true
}

// tolerance is the relative change in a singular value that a dropped element may make.
const tolerance = 32 * unitRoundoff

// A bidiagonalQR is Golub and Kahan's iteration, with Demmel and Kahan's tests
// and unshifted sweeps, which keep even the small singular values accurate.
//
// A path that goes up sees the transpose, so its left and right change places.
type bidiagonalQR struct {
	band
	left, right *basis
	angles      matrix // cosines and sines of one sweep: from the right, then from the left
}

func (b *bidiagonalQR) run() bool {
	k := kernels()
	floor := 0x1p-700 * (k.AbsSum(b.d) + k.AbsSum(b.e))
	return b.diagonalise(func(i int) bool { return math.Abs(b.e[i]) <= floor }, b.sweep)
}

func (b *bidiagonalQR) sweep(p path) {
	least, greatest, split := b.inspect(p)
	if split {
		return
	}
	if least*float64(100*len(b.d)) <= greatest { // a shift's rounding would swamp the least value
		b.unshifted(p)
	} else {
		b.shifted(p, b.shift(p))
	}
	right, left := b.right, b.left
	if p.step < 0 {
		right, left = left, right
	}
	angles := linalg.Columns(b.angles, 0, p.length)
	right.rotate(p.first, p.step, angles.Row(0), angles.Row(1))
	left.rotate(p.first, p.step, angles.Row(2), angles.Row(3))
}

// inspect drops the elements of e on a path that matter to no singular value. If
// there are none, it estimates the least and the greatest value.
func (b *bidiagonalQR) inspect(p path) (least, greatest float64, split bool) {
	last := p.last()
	if e := &b.e[p.joint(last-p.step)]; math.Abs(*e) <= tolerance*math.Abs(b.d[last]) {
		*e = 0
		return 0, 0, true
	}
	bound := math.Abs(b.d[p.first]) // of the least value of the path so far
	least, greatest = bound, bound
	for i := p.first; i != last; i += p.step {
		e, d := math.Abs(b.e[p.joint(i)]), math.Abs(b.d[i+p.step])
		if e <= tolerance*bound {
			b.e[p.joint(i)] = 0
			split = true
			bound = d
			continue
		}
		bound = d * (bound / (bound + e))
		least = min(least, bound)
		greatest = max(greatest, d, e)
	}
	return least, greatest, split
}

// shift returns the lesser singular value of the path's last 2×2 block.
func (b *bidiagonalQR) shift(p path) float64 {
	last := p.last()
	f, h := math.Abs(b.d[last-p.step]), math.Abs(b.d[last])
	g := b.e[p.joint(last-p.step)]
	greater := (math.Hypot(f+h, g) + math.Hypot(f-h, g)) / 2
	return f / greater * h
}

func (b *bidiagonalQR) record(n int, cosRight, sinRight, cosLeft, sinLeft float64) {
	column, ld := b.angles.Data[n:], b.angles.Stride
	column[0], column[ld], column[2*ld], column[3*ld] = cosRight, sinRight, cosLeft, sinLeft
}

// shifted chases a bulge along a path: below the diagonal by a rotation from the
// right, and above it again by one from the left.
func (b *bidiagonalQR) shifted(p path, shift float64) {
	d, e := b.d, b.e
	i := p.first
	diagonal := d[i]
	lead := (diagonal - shift) * (1 + shift/diagonal)
	cosLeft, sinLeft := 1.0, 1.0
	for n := range p.length {
		next := i + p.step
		joint := p.joint(i)
		beside := cosLeft * e[joint]
		cos, sin, r := givens(lead, sinLeft*e[joint])
		if n > 0 {
			e[joint-p.step] = r
		}
		cosLeft, sinLeft, d[i] = givens(cos*diagonal+sin*beside, sin*d[next])
		beside = cos*beside - sin*diagonal
		below := cos * d[next]
		lead = cosLeft*beside + sinLeft*below
		diagonal = cosLeft*below - sinLeft*beside
		b.record(n, cos, sin, cosLeft, sinLeft)
		i = next
	}
	d[i] = diagonal
	e[p.joint(i-p.step)] = lead
}

// unshifted is shifted for a shift of zero, written without a subtraction.
func (b *bidiagonalQR) unshifted(p path) {
	d, e := b.d, b.e
	i := p.first
	cos, cosLeft, sinLeft := 1.0, 1.0, 0.0
	for n := range p.length {
		next := i + p.step
		joint := p.joint(i)
		var sin, r float64
		cos, sin, r = givens(cos*d[i], e[joint])
		if n > 0 {
			e[joint-p.step] = sinLeft * r
		}
		cosLeft, sinLeft, d[i] = givens(cosLeft*r, sin*d[next])
		b.record(n, cos, sin, cosLeft, sinLeft)
		i = next
	}
	end := cos * d[i]
	d[i] = cosLeft * end
	e[p.joint(i-p.step)] = sinLeft * end
}
