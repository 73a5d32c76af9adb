package rff

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// A head is the likelihood at the top of a network, for one tile at a time.
//
// Its methods return the weighted negative log likelihood of the first live of
// m rows, and add its gradient for the noise parameters to dNoise. The rows
// after those are padding, and get a zero gradient.
type head[T Float] struct {
	k       *microkernel.Set[T]
	kind    lik.Kind
	targets int
	y, f    []T // planes of targets and of sampled outputs
	a, b    []T // a plane each, for scratch
	noise   []T
	weight  float64
	steady  float64 // Options.Steady
	derived []derived
}

// derived holds what follows from one target's noise parameters.
type derived struct {
	precision      float64
	degrees        float64
	constant, dLog float64 // −log of the normaliser, and Student-t's derivative of it by ν
}

func newHead[T Float](n *network[T], m int, steady float64) head[T] {
	return head[T]{
		steady: steady, k: n.k, kind: n.Likelihood, targets: n.Targets, derived: make([]derived, n.Targets),
		y: make([]T, m*n.Targets), f: make([]T, m*n.Outputs()), a: make([]T, m), b: make([]T, m),
	}
}

// begin takes in the noise parameters, and the weight of a row.
func (h *head[T]) begin(noise []T, weight float64) {
	h.noise, h.weight = noise, weight
	for j := 0; j < h.targets && h.kind != lik.Softmax; j++ {
		d, logNoise := &h.derived[j], float64(noise[j])
		d.precision, d.constant = math.Exp(-logNoise), (lik.LogTwoPi+logNoise)/2
		if h.kind == lik.StudentT {
			nu := Degrees(float64(noise[h.targets+j]))
			half, _ := math.Lgamma(nu / 2)
			more, _ := math.Lgamma((nu + 1) / 2)
			d.degrees, d.constant = nu, half-more+(math.Log(nu*math.Pi)+logNoise)/2
			d.dLog = (mathext.Digamma(nu/2) - mathext.Digamma((nu+1)/2) + 1/nu) / 2
		}
	}
}

// expected averages over the last layer in closed form, and sets its gradients.
func (h *head[T]) expected(s *state[T], m, live int, dNoise []float64) float64 {
	if h.kind == lik.Heteroscedastic {
		return h.heteroscedastic(s, m, live, dNoise)
	}
	var loss float64
	for j := range h.targets {
		gVar := s.gVar[j*m:][:m]
		Fill(gVar[:live], T(h.weight*h.derived[j].precision))
		clear(gVar[live:])
		loss += h.gaussian(j, s.gMean[j*m:][:m], s.mean[j*m:][:live], h.k.Sum(s.variance[j*m:][:live]), dNoise)
	}
	return loss
}

// sampled sets dF to the gradient for the sampled outputs.
func (h *head[T]) sampled(dF []T, m, live int, dNoise []float64) float64 {
	if h.kind == lik.Softmax {
		return h.softmax(dF, m, live)
	}
	var loss float64
	for j := range h.targets {
		if d, f := dF[j*m:][:m], h.f[j*m:][:live]; h.kind == lik.StudentT {
			loss += h.studentT(j, d, f, dNoise)
		} else {
			loss += h.gaussian(j, d, f, 0, dNoise)
		}
	}
	return loss
}

// residuals sets the front of dst to f − y for target j, and the rest to zero.
func (h *head[T]) residuals(dst, f []T, j int) []T {
	clear(dst[copy(dst, f):])
	h.k.Axpy(dst[:len(f)], h.y[j*len(dst):], -1)
	return dst[:len(f)]
}

// gaussian handles target j, given the means f and the sum of their variances.
func (h *head[T]) gaussian(j int, dF, f []T, variances T, dNoise []float64) float64 {
	d, r, n := h.derived[j], h.residuals(dF, f, j), float64(len(f))
	squares := d.precision * float64(h.k.Dot(r, r)+variances)
	h.k.Scale(r, r, T(h.weight*d.precision))
	dNoise[j] += h.weight * (n - squares) / 2
	return h.weight * (n*d.constant + squares/2)
}

func (h *head[T]) studentT(j int, dF, f []T, dNoise []float64) float64 {
	d, r, n := h.derived[j], h.residuals(dF, f, j), float64(len(f))
	nu, q := d.degrees, h.a[:len(f)]
	c, slope := T(d.precision/nu), T(h.weight*(nu+1)*d.precision/nu)
	var shares T // Σ (q − 1)/q
	for i, v := range r {
		u := c * v * v
		q[i] = 1 + u
		r[i], shares = slope*v/q[i], shares+u/q[i]
	}
	h.k.Log(q, q)
	logs := float64(h.k.Sum(q))
	dNoise[j] += h.weight * (n - (nu+1)*float64(shares)) / 2
	dNoise[h.targets+j] += h.weight * (nu - MinDegrees) * (n*d.dLog + (logs-(nu+1)/nu*float64(shares))/2)
	return h.weight * (n*d.constant + (nu+1)/2*logs)
}

// maxLogPrecision stops a row that is fitted exactly from overflowing the loss.
const maxLogPrecision = 25

// heteroscedastic has y ~ N(f, exp(logNoise + g)). Given the features, f and g
// are independent Gaussians, so E exp(−g) = exp(variance/2 − mean).
func (h *head[T]) heteroscedastic(s *state[T], m, live int, dNoise []float64) float64 {
	var loss float64
	varying, steady := T(h.weight*(1-h.steady)), h.weight*h.steady
	for j := range h.targets {
		f, g, d := j*m, (h.targets+j)*m, h.derived[j]
		exponent, precision := h.a[:live], h.b[:live]
		for i := range exponent {
			exponent[i] = min(s.variance[g+i]/2-s.mean[g+i]-h.noise[j], maxLogPrecision)
		}
		h.k.Exp(precision, exponent)
		var fit, dLog, squares T
		for i, r := range h.residuals(s.gMean[f:][:m], s.mean[f:][:live], j) {
			p, square := varying*precision[i], (r*r+s.variance[f+i])/2
			pull := p * square
			fit, squares = fit+pull+varying*s.mean[g+i]/2, squares+square
			if exponent[i] == maxLogPrecision {
				pull = 0
			}
			p += T(steady * d.precision)
			s.gMean[f+i], s.gVar[f+i], s.gMean[g+i], s.gVar[g+i] = p*r, p, varying/2-pull, pull
			dLog -= pull
		}
		clear(s.gVar[f+live : f+m])
		clear(s.gMean[g+live : g+m])
		clear(s.gVar[g+live : g+m])
		constant := steady * d.precision * float64(squares)
		dNoise[j] += float64(dLog) - constant + h.weight*float64(live)/2
		loss += float64(fit) + constant + h.weight*float64(live)*d.constant
	}
	return loss
}

// leastLogit bounds a logit's distance below the greatest. What it cuts off is
// under 1e-13 of a probability, and would breed subnormal gradients.
const leastLogit = -30

func (h *head[T]) softmax(dF []T, m, live int) float64 {
	top, total, n := h.a[:m], h.b[:m], h.targets*m
	copy(top, h.f)
	for c := m; c < n; c += m {
		for i, v := range h.f[c:][:m] {
			top[i] = max(top[i], v)
		}
	}
	for c := 0; c < n; c += m {
		f, d := h.f[c:][:m], dF[c:][:m]
		for i, v := range top {
			d[i] = max(f[i]-v, leastLogit)
		}
	}
	h.k.Exp(dF[:n], dF)
	clear(total)
	for c := 0; c < n; c += m {
		h.k.Axpy(total, dF[c:], 1)
	}
	var loss T
	for i, class := range h.y[:live] {
		loss += top[i] - h.f[int(class)*m+i]
		top[i] = T(h.weight) / total[i]
	}
	clear(top[live:])
	for c := 0; c < n; c += m {
		h.k.Mul(dF[c:][:m], dF[c:], top)
	}
	for i, class := range h.y[:live] {
		dF[int(class)*m+i] -= T(h.weight)
	}
	h.k.Log(total[:live], total)
	return h.weight * float64(loss+h.k.Sum(total[:live]))
}
