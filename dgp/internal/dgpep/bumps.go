package dgpep

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
)

const (
	// chunkBumps of them, at a batch of 200 rows, stay in the L2 cache with their derivatives.
	chunkBumps = 96

	// maxLanes bounds the partial sums, each of which is a task for one goroutine.
	maxLanes = 8
)

var serial = &blas.Options{Threads: 1}

// bumps computes expectations of weighted sums of Gaussian bumps,
//
//	E[Σₚ wₚ·exp(−κ|h − cₚ|²/2)]  for h ~ N(m, diag v).
//
// The logarithm of each term is linear in (c, c², 1), so all of them come from
// one matrix product and one pass of exp.
type bumps struct {
	sharpness float64 // κ
	threads   int

	// The caller fills these, which have a row and a column for each bump.
	centres, weights Matrix
	// backward fills these.
	dCentres, dWeights Matrix

	powers       Matrix // (c, c², 1) for each bump
	coefficients Matrix // what multiplies them, for each data row
	values       Matrix // each bump's expectation at each data row, if backward is to follow
	dOut         Matrix
	lanes        []lane

	forwardTask, backwardTask func(i, worker int)
}

// A lane takes every len(lanes)th chunk of bumps.
type lane struct{ sum, values, byBump Matrix }

func newBumps(sharpness float64, count, inputs, outputs, threads int, training bool) *bumps {
	b := &bumps{
		sharpness: sharpness, threads: threads,
		centres: blas.NewMatrix[float64](count, inputs, nil), weights: blas.NewMatrix[float64](outputs, count, nil),
		powers: blas.NewMatrix[float64](count, 2*inputs+1, nil),
		lanes:  make([]lane, min(maxLanes, (count+chunkBumps-1)/chunkBumps)),
	}
	if training {
		b.dCentres, b.dWeights = blas.NewMatrix[float64](count, inputs, nil), blas.NewMatrix[float64](outputs, count, nil)
	}
	b.forwardTask, b.backwardTask = b.forwardLane, b.backwardLane
	return b
}

func (b *bumps) training() bool { return b.dWeights.Data != nil }

// place takes note of new centres.
func (b *bumps) place() {
	inputs := b.centres.Cols
	for p := range b.centres.Rows {
		row := b.powers.Row(p)
		for j, c := range b.centres.Row(p) {
			row[j], row[inputs+j] = c, c*c
		}
		row[2*inputs] = 1
	}
}

// forward sets out, which is outputs×rows, to the expectations under h.
func (b *bumps) forward(out Matrix, h Moments) {
	inputs, rows := h.Mean.Rows, h.Mean.Cols
	linalg.Resize(&b.coefficients, 2*inputs+1, rows)
	constant := b.coefficients.Row(2 * inputs)
	clear(constant)
	for j := range inputs {
		linear := b.coefficients.Row(j)
		square := b.coefficients.Row(inputs + j)
		variance := h.Variance.Row(j)
		for i, m := range h.Mean.Row(j) {
			widening := 1 + b.sharpness*variance[i]
			precision := b.sharpness / widening
			linear[i], square[i] = precision*m, -precision/2
			constant[i] -= (precision*m*m + math.Log(widening)) / 2
		}
	}
	if b.training() {
		linalg.Resize(&b.values, b.centres.Rows, rows)
	}
	linalg.Copy(out, b.reduce(b.forwardTask, out.Rows, rows))
}

// reduce runs task on each lane, and returns the total of their sums.
func (b *bumps) reduce(task func(i, worker int), rows, cols int) Matrix {
	for i := range b.lanes {
		linalg.Reset(&b.lanes[i].sum, rows, cols)
	}
	pool.For(b.threads, len(b.lanes), task)
	total := b.lanes[0].sum
	for _, l := range b.lanes[1:] {
		vector.Axpy(total.Data, l.sum.Data, 1)
	}
	return total
}

func (b *bumps) forwardLane(i, _ int) {
	l := &b.lanes[i]
	for first := i * chunkBumps; first < b.centres.Rows; first += len(b.lanes) * chunkBumps {
		n := min(chunkBumps, b.centres.Rows-first)
		linalg.Resize(&l.values, n, b.coefficients.Cols)
		values := l.values
		if b.training() {
			values = linalg.Rows(b.values, first, n)
		}
		blas.Gemm(plain, plain, 1, linalg.Rows(b.powers, first, n), b.coefficients, 0, values, serial)
		vector.Exp(values.Data, values.Data)
		blas.Gemm(plain, plain, 1, linalg.Columns(b.weights, first, n), values, 1, l.sum, serial)
	}
}

// backward is the reverse of the last forward. It adds to dh.
func (b *bumps) backward(dh Moments, dOut Matrix, h Moments) {
	inputs := h.Mean.Rows
	b.dOut = dOut
	d := b.reduce(b.backwardTask, 2*inputs+1, dOut.Cols)
	dConstant := d.Row(2 * inputs)
	for j := range inputs {
		dLinear := d.Row(j)
		dSquare := d.Row(inputs + j)
		square := b.coefficients.Row(inputs + j)
		dMean, dVariance := dh.Mean.Row(j), dh.Variance.Row(j)
		for i, m := range h.Mean.Row(j) {
			precision := -2 * square[i]
			dPrecision := m*dLinear[i] - (dSquare[i]+m*m*dConstant[i])/2
			dMean[i] += precision * (dLinear[i] - m*dConstant[i])
			dVariance[i] -= precision * (precision*dPrecision + dConstant[i]/2)
		}
	}
}

func (b *bumps) backwardLane(i, _ int) {
	l, inputs := &b.lanes[i], b.centres.Cols
	for first := i * chunkBumps; first < b.centres.Rows; first += len(b.lanes) * chunkBumps {
		n := min(chunkBumps, b.centres.Rows-first)
		values := linalg.Rows(b.values, first, n)
		// Transposing the small result costs less than packing the values would.
		linalg.Resize(&l.byBump, n, b.dOut.Rows)
		blas.Gemm(plain, transposed, 1, values, b.dOut, 0, l.byBump, serial)
		linalg.Transpose(linalg.Columns(b.dWeights, first, n), l.byBump)

		linalg.Resize(&l.values, n, values.Cols)
		dLogs := l.values
		blas.Gemm(transposed, plain, 1, linalg.Columns(b.weights, first, n), b.dOut, 0, dLogs, serial)
		vector.Mul(dLogs.Data, dLogs.Data, values.Data)
		blas.Gemm(transposed, plain, 1, linalg.Rows(b.powers, first, n), dLogs, 1, l.sum, serial)

		linalg.Resize(&l.byBump, n, 2*inputs)
		blas.Gemm(plain, transposed, 1, dLogs, linalg.Rows(b.coefficients, 0, 2*inputs), 0, l.byBump, serial)
		for p := range n {
			d, dCentre := l.byBump.Row(p), b.dCentres.Row(first+p)
			for j, c := range b.centres.Row(first + p) {
				dCentre[j] = d[j] + 2*c*d[inputs+j]
			}
		}
	}
}
