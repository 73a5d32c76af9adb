package rff

import "github.com/arcgp/arcgp/internal/model/lik"

// A head is the likelihood at the top of a network, with room for a tile.
//
// Its methods return the weighted negative log likelihood of the first live of
// m rows, and add its gradient for the likelihood's parameters to dNoise.
type head[T Float] struct {
	likelihood lik.Head[T]
	y, f       []T // planes of targets and of sampled outputs

	partial *partialHead[T] // for tiles that lack some targets; nil if none can
}

func newHead[T Float](n *network[T], m int, o *Options) head[T] {
	config := lik.HeadConfig[T]{Kernels: n.k, Targets: n.Targets, Rows: m, Steady: o.Steady, Offsets: o.Offsets}
	h := head[T]{likelihood: lik.NewHead(n.Likelihood, config), y: make([]T, m*n.Targets), f: make([]T, m*n.Outputs())}
	if n.Targets > 1 && !n.Likelihood.Classifies() {
		h.partial = newPartialHead(n.Likelihood, config)
	}
	return h
}

// hasClosedForm reports whether the network's head offers expected.
func (n *network[T]) hasClosedForm() bool {
	_, ok := newHead(n, 0, &Options{}).likelihood.(lik.ExpectedHead[T])
	return ok
}

// begin takes in the likelihood's parameters, and the weight of a row.
func (h *head[T]) begin(noise []T, weight float64) {
	h.likelihood.Begin(noise, weight)
	if h.partial != nil {
		h.partial.begin(noise, weight)
	}
}

// expected averages over the last layer in closed form, and sets its gradients.
func (h *head[T]) expected(s *state[T], m, live int, dNoise []float64) float64 {
	q := lik.Marginals[T]{Mean: s.mean, Variance: s.variance, GMean: s.gMean, GVar: s.gVar}
	return h.evaluate(q, lik.Tile[T]{Y: h.y, Rows: m, Live: live, DParams: dNoise})
}

// sampled sets dF to the gradient for the sampled outputs.
func (h *head[T]) sampled(dF []T, m, live int, dNoise []float64) float64 {
	return h.evaluate(lik.Marginals[T]{Mean: h.f, GMean: dF}, lik.Tile[T]{Y: h.y, Rows: m, Live: live, DParams: dNoise})
}

func (h *head[T]) evaluate(q lik.Marginals[T], t lik.Tile[T]) float64 {
	if h.partial != nil && h.partial.needed(t) {
		return h.partial.evaluate(q, t)
	}
	return evaluate(h.likelihood, q, t)
}

// evaluate takes q for sampled values if it has no variances.
func evaluate[T Float](h lik.Head[T], q lik.Marginals[T], t lik.Tile[T]) float64 {
	if q.Variance == nil {
		return h.(lik.SampledHead[T]).Sampled(q.GMean, q.Mean, t)
	}
	return h.(lik.ExpectedHead[T]).Expected(q, t)
}
