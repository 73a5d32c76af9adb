package dense

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A point is a value f = K·α of the latent vector, with the log likelihood's
// derivatives there.
type point struct {
	alpha, f     []float64
	d1, w, d3    []float64 // w is minus the second derivative
	logPosterior float64   // log p(y | f) − fᵀ·K⁻¹·f/2
}

func (in *Inference) pointAt(alpha, f []float64) point {
	n := len(f)
	p := point{alpha: alpha, f: f, d1: make([]float64, n), w: make([]float64, n), d3: make([]float64, n)}
	for i, y := range in.y {
		value, d1, d2, d3 := in.likelihood.Derivatives(y, f[i])
		weight := in.Rows.WeightOf(i)
		p.d1[i] = weight * d1
		p.w[i] = -weight * d2
		p.d3[i] = weight * d3
		p.logPosterior += weight*value - alpha[i]*f[i]/2
	}
	return p
}

// laplace returns log p(y | f) − fᵀ·K⁻¹·f/2 − log |I + K·W|/2 at the mode f.
func (in *Inference) laplace(ctx context.Context, dLikelihood []float64) (float64, error) {
	p, err := in.findMode(ctx)
	if err != nil {
		if ctx.Err() != nil && floats.Norm(p.alpha, 1) > 0 {
			in.settle(Sites{Alpha: p.alpha, Precision: positivePart(p.w)}, p.f, in.variance)
		}
		return 0, err
	}
	w := p.w
	if !in.converged { // away from a mode, the Hessian may be indefinite
		w = positivePart(w)
	}
	var variance []float64
	err = in.factorise(ctx, w)
	if err == nil {
		variance, err = in.marginalVariances(ctx)
	}
	if err == nil || ctx.Err() != nil {
		in.settle(Sites{Alpha: p.alpha, Precision: w}, p.f, variance)
	}
	if err != nil {
		return 0, err
	}
	value := p.logPosterior - in.factor.logDet()/2

	// The determinant depends on the mode through W, and the mode moves with K
	// by (I + K·W)⁻¹·dK·α. So the gradient gains u·αᵀ, where (I + W·K)·u is the
	// gradient of the determinant's term by f.
	byMode := floats.MulTo(make([]float64, len(w)), variance, p.d3)
	floats.Scale(0.5, byMode)
	u := in.factor.solve(in.k, byMode, in.options)
	if err := in.factor.gradient(ctx, in.scratch, p.alpha, in.options); err != nil {
		return 0, err
	}
	ku := in.timesK(u)
	for i, y := range in.y {
		row := in.scratch.Row(i)[:i+1]
		for j := range row {
			row[j] += (u[i]*p.alpha[j] + p.alpha[i]*u[j]) / 2
		}
		d0, d1, d2 := in.likelihood.ParamDerivatives(y, p.f[i])
		for j := range dLikelihood {
			dLikelihood[j] += in.Rows.WeightOf(i) * (d0[j] + ku[i]*d1[j] + variance[i]*d2[j]/2)
		}
	}
	return value, nil
}

// findMode climbs the log posterior by Newton's method with a line search.
func (in *Inference) findMode(ctx context.Context) (point, error) {
	n := len(in.y)
	p := in.pointAt(make([]float64, n), make([]float64, n))
	// The last sites under the new K are usually a step or two from the mode.
	w := positivePart(in.sites.Precision)
	if in.variance != nil && in.factorise(ctx, w) == nil {
		alpha := in.factor.solve(in.k, in.shifts(w), in.options)
		warm := in.pointAt(alpha, in.timesK(alpha))
		if warm.logPosterior > p.logPosterior {
			p = warm
		}
	}
	in.converged = false
	for i := range maxIterations {
		if err := ctx.Err(); err != nil && i > 0 {
			return p, err
		}
		concave := in.factorise(ctx, p.w) == nil
		if !concave {
			if err := in.factorise(ctx, in.boundingCurvature(p)); err != nil {
				return p, err
			}
		}
		slope := floats.SubTo(make([]float64, n), p.d1, p.alpha)
		dAlpha := in.factor.solve(in.k, slope, in.options)
		df := in.timesK(dAlpha)
		// This is the squared length of the step, in posterior standard deviations.
		decrement := floats.Dot(slope, df)
		next, rose := in.lineSearch(p, dAlpha, df)
		p = next
		if !rose || decrement < in.tolerance*in.tolerance {
			in.converged = concave && decrement < math.Sqrt(in.tolerance)
			break
		}
	}
	return p, nil
}

// boundingCurvature returns a curvature for where the Hessian is indefinite.
// Outliers take that of the parabola that touches the log density
// from below, as in iteratively reweighted least squares.
func (in *Inference) boundingCurvature(p point) []float64 {
	w := slices.Clone(p.w)
	for i, y := range in.y {
		if w[i] < 0 {
			w[i] = p.d1[i] / (y - p.f[i])
		}
	}
	return w
}

// lineSearch halves the step from p until the log posterior does not fall. It
// reports whether it rose by more than rounding.
func (in *Inference) lineSearch(p point, dAlpha, df []float64) (next point, rose bool) {
	n := len(df)
	rounding := 1e-13 * (1 + math.Abs(p.logPosterior))
	for step := 1.0; step > 1e-6; step /= 2 {
		alpha := floats.AddScaledTo(make([]float64, n), p.alpha, step, dAlpha)
		f := floats.AddScaledTo(make([]float64, n), p.f, step, df)
		next = in.pointAt(alpha, f)
		gain := next.logPosterior - p.logPosterior
		if gain > -rounding {
			return next, gain > rounding
		}
	}
	return p, false
}
