package dgpep

import (
	"math"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// An uncertain is a layer of RBF processes whose input h is Gaussian. With
// α = L⁻ᵀμ and B = L⁻ᵀ(Σ − I + μμᵀ)L⁻¹, an output has the moments
//
//	E[f]  = Σₐ αₐ·E[k(h, zₐ)]
//	E[f²] = s² + Σₐ Σᵦ Bₐᵦ·E[k(h, zₐ)·k(h, zᵦ)].
//
// In units of the length scales, the product of two kernels is
// s⁴·exp(−|zₐ − zᵦ|²/4) times a bump midway between the two points.
type uncertain struct {
	prior  *inducing.Prior
	points inducing.Points

	q        inducing.Gaussians
	variance float64   // s²
	scales   []float64 // 1/ℓ
	single   *bumps    // one at each point
	pairs    *bumps    // one for each a ≥ b, row by row
	overlap  []float64 // s⁴·exp(−|zₐ − zᵦ|²/4), for each pair

	h                Moments // the input, in units of the length scales
	mean             Matrix  // of the output
	alpha, square, w Matrix
	options          *blas.Options
}

func newUncertain(prior *inducing.Prior, points inducing.Points, outputs, threads int, training bool) *uncertain {
	size := points.Count
	pairs := linalg.PackedSize(size)
	return &uncertain{
		prior: prior, points: points, scales: make([]float64, points.Inputs), overlap: make([]float64, pairs),
		single: newBumps(1, size, points.Inputs, outputs, threads, training),
		pairs:  newBumps(2, pairs, points.Inputs, outputs, threads, training),
		alpha:  blas.NewMatrix[float64](size, outputs, nil), square: blas.NewMatrix[float64](size, size, nil),
		options: &blas.Options{Threads: threads},
	}
}

// prepare takes note of q and of the parameters with which the prior was factorised.
func (u *uncertain) prepare(params []float64, q inducing.Gaussians) {
	theta, z := u.points.Split(params)
	u.q = q
	u.variance = math.Exp(theta[0])
	for j := range u.scales {
		u.scales[j] = math.Exp(-theta[1+j])
	}
	u.placeBumps(z, 2*theta[0])

	linalg.Transpose(u.alpha, q.Mean)
	u.prior.Solve(transposed, u.alpha)
	linalg.Transpose(u.single.weights, u.alpha)
	linalg.Scale(u.single.weights, u.variance)
	for f := range q.Excess {
		u.q.SecondMoment(u.square, f)
		u.prior.Sandwich(transposed, u.square)
		weights := u.pairs.weights.Row(f)
		for a := range z.Rows {
			packed, row := linalg.PackedRow(weights, a), u.square.Row(a)
			vector.Scale(packed[:a], row, 2) // for (a, b) and (b, a)
			packed[a] = row[a]
		}
		vector.Mul(weights, weights, u.overlap)
	}
}

// placeBumps sets the centres and the overlaps for the points z. logHeight is log s⁴.
func (u *uncertain) placeBumps(z Matrix, logHeight float64) {
	p := 0
	for a := range z.Rows {
		za := u.single.centres.Row(a)
		vector.Mul(za, z.Row(a), u.scales)
		for b := range a + 1 {
			zb, middle := u.single.centres.Row(b), u.pairs.centres.Row(p)
			var distance float64
			for j := range middle {
				middle[j] = (za[j] + zb[j]) / 2
				distance += (za[j] - zb[j]) * (za[j] - zb[j])
			}
			u.overlap[p] = logHeight - distance/4
			p++
		}
	}
	vector.Exp(u.overlap, u.overlap)
	u.single.place()
	u.pairs.place()
}

// forward resizes out and fills it with the outputs' moments, given the input's.
func (u *uncertain) forward(out *Moments, in Moments) {
	u.h.Resize(in.Mean.Rows, in.Mean.Cols)
	u.rescale(u.h, in)
	out.Resize(len(u.q.Excess), in.Mean.Cols)
	u.single.forward(out.Mean, u.h)
	u.pairs.forward(out.Variance, u.h)
	for i, m := range out.Mean.Data {
		out.Variance.Data[i] += u.variance - m*m
	}
	u.mean = out.Mean
}

// rescale divides means by the length scales and variances by their squares.
func (u *uncertain) rescale(dst, src Moments) {
	for j, s := range u.scales {
		vector.Scale(dst.Mean.Row(j), src.Mean.Row(j), s)
		vector.Scale(dst.Variance.Row(j), src.Variance.Row(j), s*s)
	}
}

// backward is the reverse of the last prepare and forward. It adds to grad, sets
// dIn and dq, and overwrites dOut.
func (u *uncertain) backward(grad []float64, dIn *Moments, dq inducing.Gaussians, dOut Moments) {
	for i, m := range u.mean.Data {
		dOut.Mean.Data[i] -= 2 * m * dOut.Variance.Data[i]
	}
	dIn.Resize(u.h.Mean.Rows, u.h.Mean.Cols)
	clear(dIn.Mean.Data)
	clear(dIn.Variance.Data)
	u.single.backward(*dIn, dOut.Mean, u.h)
	u.pairs.backward(*dIn, dOut.Variance, u.h)

	dTheta, dz := u.points.Split(grad)
	dTheta[0] += u.variance*vector.Sum(dOut.Variance.Data) +
		vector.Dot(u.single.dWeights.Data, u.single.weights.Data) + 2*vector.Dot(u.pairs.dWeights.Data, u.pairs.weights.Data)
	u.foldPairs()
	for a := range dz.Rows {
		d := u.single.dCentres.Row(a)
		vector.MulAdd(dz.Row(a), d, u.scales)
		for j, c := range u.single.centres.Row(a) {
			dTheta[1+j] -= d[j] * c
		}
	}
	for j := range u.scales {
		dTheta[1+j] -= vector.Dot(dIn.Mean.Row(j), u.h.Mean.Row(j)) +
			2*vector.Dot(dIn.Variance.Row(j), u.h.Variance.Row(j))
	}
	u.rescale(*dIn, *dIn)
	u.foldWeights(grad, dq)
}

// foldPairs adds to each point's derivative what it owes to its pairs' midpoints and overlaps.
func (u *uncertain) foldPairs() {
	pairs, p := u.pairs, 0
	for a := range u.points.Count {
		za, da := u.single.centres.Row(a), u.single.dCentres.Row(a)
		for b := range a + 1 {
			var dLogOverlap float64
			for at := p; at < len(pairs.weights.Data); at += len(u.overlap) {
				dLogOverlap += pairs.dWeights.Data[at] * pairs.weights.Data[at]
			}
			zb, db := u.single.centres.Row(b), u.single.dCentres.Row(b)
			for j, dMiddle := range pairs.dCentres.Row(p) {
				pull := dLogOverlap * (za[j] - zb[j])
				da[j] += (dMiddle - pull) / 2
				db[j] += (dMiddle + pull) / 2
			}
			p++
		}
	}
}

// foldWeights goes back from α and B to q, and through L to the parameters.
func (u *uncertain) foldWeights(grad []float64, dq inducing.Gaussians) {
	linalg.Transpose(u.alpha, u.single.dWeights)
	linalg.Scale(u.alpha, u.variance)
	u.prior.Solve(plain, u.alpha)
	linalg.Transpose(dq.Mean, u.alpha)
	linalg.Resize(&u.w, u.points.Count, u.points.Count)
	blas.Gemm(transposed, plain, 1, u.q.Mean, dq.Mean, 0, u.w, u.options)

	for f, d := range dq.Excess {
		dWeights := u.pairs.dWeights.Row(f)
		for a := range d.Rows {
			vector.Mul(d.Row(a)[:a+1], linalg.PackedRow(dWeights, a), linalg.PackedRow(u.overlap, a))
		}
		linalg.Symmetrize(d)
		u.prior.Sandwich(plain, d)
		linalg.Gemv(plain, 2, d, u.q.Mean.Row(f), 1, dq.Mean.Row(f), u.options)
		u.q.SecondMoment(u.square, f)
		linalg.Gemmt(plain, plain, 2, u.square, d, 1, linalg.Lower(u.w), u.options)
	}
	u.prior.FoldRoot(grad, u.w)
}
