package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// VFF is the variational Fourier features of Hensman, Durrande and Solin. The
// model is additive: a sum of Matérn processes of one input each, with their own
// variances and length scales. It cannot learn how inputs interact.
//
// With Gaussian noise it reads the rows once, and L-BFGS then works on sums whose
// size does not depend on the number of rows. With Probit it trains as [SVGP]
// does. The data may be streamed. The default kernel is Matern32.
type VFF struct {
	_ [0]func()

	// Inducing is the number of frequencies for each input, each with a cosine and
	// a sine. The default is 256 shared among the inputs, but from 4 to 64 each,
	// or fewer to suit the budgets.
	Inducing int
}

// vffMargin returns the share of an input's range by which its interval goes
// beyond either end. The features are periodic, and need room to turn around, or
// the bound favours too small a variance. But room costs resolution.
func vffMargin(frequencies int) float64 { return min(max(float64(frequencies)/64, 0.25), 1) }

// String returns "vff".
func (VFF) String() string { return "vff" }

func (VFF) defaultKernel() Kernel { return Matern32() }

// maternOrder returns ν + ½ for a Matérn kernel, and 0 for any other.
func maternOrder(k cov.Spec) int {
	if k.Family == nil {
		return 0
	}
	return k.Family.MarkovOrder
}

func (m VFF) accepts(k cov.Spec, l *lik.Family) error {
	if maternOrder(k) == 0 {
		return fmt.Errorf("it takes the matern12, matern32 or matern52 kernel, not %s", k)
	}
	if !k.Plain() {
		return fmt.Errorf("it takes a kernel without arguments, not %s", k)
	}
	analytic := func(l *lik.Family) bool { return l.Analytic }
	return cmp.Or(require(l, analytic), checkInducing(m.Inducing))
}

func (m VFF) sizing(s shape) sizing {
	return s.newSizing(m.Inducing, min(max(256/s.inputs, 4), 64), 1, func(size inducing.Size) rows.Cost {
		variables := min(float64(s.inputs)*(2*float64(size.Count)+1), math.MaxInt32)
		additive := s
		additive.inputs = 0 // they have no coordinates
		cost := additive.minibatchCost(int(variables), size.Batch, 0)
		cost.Step /= 4 // their prior is block diagonal
		return cost
	})
}

func (m VFF) cost(s shape) rows.Cost { return m.sizing(s).cost() }

func (m VFF) fit(ctx context.Context, p *problem) (*part, error) {
	size, err := p.decideSize(m.sizing(p.shape))
	if err != nil {
		return nil, err
	}
	features := make(inducing.Additive, p.inputs)
	count := size.Count
	var start []float64
	for j := range features {
		lo, hi := p.x.Range(j)
		width := cmp.Or(hi-lo, 1)
		margin := vffMargin(count) * width
		features[j] = inducing.FourierBasis{Order: maternOrder(p.kernel), Frequencies: count, From: lo - margin, To: hi + margin}
		start = append(start, -math.Log(float64(p.inputs)), math.Log(width/4))
	}
	p.set("inducing", "%d", count)

	var q *inducing.Posterior
	var likelihood lik.Likelihood
	if p.likelihood.Conjugate {
		logNoise := p.likelihood.Initial()[0]
		if p.training.Time > 0 {
			logNoise = math.Log(safeNoise)
		}
		q, likelihood, err = p.collapse(ctx, features, p.blocks, start, logNoise, nil)
	} else {
		q, likelihood, err = p.ascend(ctx, features, start, nil, p.minibatchDefaults(size.Batch))
	}
	if q == nil {
		return nil, err
	}
	return p.additivePart(additivePosterior{q, features}, likelihood), err
}

// additivePart returns the part for q. An input's relevance is the root mean
// square slope of its process, up to a factor that all share.
func (p *problem) additivePart(q additivePosterior, l lik.Likelihood) *part {
	lo, hi := q.bases.Bounds()
	var kernel []cov.Parameter
	relevance := make([]float64, p.inputs)
	for j := range relevance {
		logVariance, logLength := q.Params[2*j], q.Params[2*j+1]
		relevance[j] = math.Exp(logVariance/2 - logLength)
		if !p.x.Constant(j) {
			variance, length := p.table.Additive(p.kernel.Family, j, logVariance, logLength)
			// An input without effect rightly ends with no variance, or no bends.
			variance.AtBound = cov.AtBound(logVariance, math.Inf(-1), hi[2*j])
			length.AtBound = cov.AtBound(logLength, lo[2*j+1], math.Inf(1))
			kernel = append(kernel, variance, length)
		}
	}
	floats.Scale(1/floats.Sum(relevance), relevance)
	p.record(kernel, l)
	return &part{posterior: q, likelihood: l, relevance: relevance}
}

type additivePosterior struct {
	*inducing.Posterior
	bases inducing.Additive
}

func (additivePosterior) kernelParams() []float64 { return nil }

func (q additivePosterior) save(f section) {
	var intervals []float64
	for _, b := range q.bases {
		intervals = append(intervals, b.From, b.To)
	}
	f.put("intervals", intervals, len(q.bases), 2)
	f.put("theta", q.Params, len(q.bases), 2)
	q.Put(f.a, f.prefix)
}

func (VFF) load(f section, h *header) (posterior, error) {
	intervals, err := f.get("intervals", h.inputs, 2)
	if err != nil {
		return nil, err
	}
	theta, err := f.get("theta", h.inputs, 2)
	if err != nil {
		return nil, err
	}
	root, err := f.matrix("root", modelfile.Any, modelfile.Any)
	if err != nil {
		return nil, err
	}
	features := make(inducing.Additive, h.inputs)
	for j := range features {
		b := inducing.FourierBasis{Order: maternOrder(h.kernel), Frequencies: root.Cols / 2, From: intervals[2*j], To: intervals[2*j+1]}
		if b.From >= b.To || max(math.Abs(theta[2*j]), math.Abs(theta[2*j+1])) > 40 {
			return nil, fmt.Errorf("input %d has the interval [%g, %g] and the log variance and length scale %v", j+1, b.From, b.To, theta[2*j:][:2])
		}
		features[j] = b
	}
	q, err := inducing.Get(f.a, f.prefix, features, theta, 1)
	return additivePosterior{q, features}, err
}
