package inducing

import (
	"slices"
	"time"

	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

const (
	// hermiteNodes leave an error far below the noise of a minibatch.
	// For classes, narrowNodes are good to 1e-9 below narrowVariance, where most
	// rows soon are.
	hermiteNodes   = 20
	narrowNodes    = 10
	narrowVariance = 0.25

	// jointDraws is the number of Monte Carlo draws for each row.
	jointDraws = 8

	// Only q moves for the first warmUpSteps. While it is near the prior, the other
	// gradients are so large that Adam would take short steps for long afterwards.
	warmUpSteps = 10
)

// Stochastic is the evidence lower bound Σ E[log p(y|f)] − KL(q ‖ prior), as an
// objective for package svi.
//
// Its parameters are the features', the likelihood's, and for each latent
// function the natural parameters of q: Σ⁻¹μ, and the lower triangle of Σ⁻¹ row
// by row. For those it gives the natural gradient, so that plain gradient descent
// with a step of size γ moves them a share γ of the way to what the batch asks for.
//
// Under Gaussian noise, a second column of targets may hold each row's known variance.
type Stochastic struct {
	// Unless PartRows is 0, a batch is taken so many rows at a time. Between two parts, Stop's
	// error ends the step, and once Deadline has passed the rows so far stand for the batch.
	PartRows int
	Stop     func() error
	Deadline time.Time

	layer        Layer
	likelihood   lik.Likelihood // as the last step left it
	rule, narrow *lik.Rule
	sampler      lik.Sampler // for a lik.Joint
	box          Box         // of the parameters before q's

	part   svi.Batch[float64]
	q, dq  Gaussians
	x, y   Matrix
	out, d Moments

	dLikelihood []float64
}

// Accepts reports whether a Stochastic can serve the family.
func Accepts(f *lik.Family) bool { return lik.Is[lik.Scalar](f) || lik.Is[lik.Joint](f) }

// NewStochastic returns the bound for a likelihood of so many latent functions.
func NewStochastic(f Features, family *lik.Family, functions, threads int) *Stochastic {
	p := NewPrior(f, threads)
	s := &Stochastic{
		layer: Layer{Prior: p}, likelihood: family.New(family.Initial()),
		rule: lik.Hermite(hermiteNodes), narrow: lik.Hermite(narrowNodes),
		q: NewGaussians(functions, p.Size()), dq: NewGaussians(functions, p.Size()),
		dLikelihood: make([]float64, family.NumParams()),
	}
	if joint, ok := s.likelihood.(lik.Joint); ok {
		s.sampler = joint.NewSampler(jointDraws)
	}
	s.box.Append(f.Bounds())
	s.box.Append(family.Bounds())
	return s
}

// Problem returns the problem that starts from the given parameters of the
// features and the likelihood, with q at the prior. q's learning rate is rate times the run's.
func (s *Stochastic) Problem(features, likelihood []float64, rate float64) svi.Problem[float64] {
	params := slices.Concat(features, likelihood)
	first := len(params)
	size := s.layer.Size()
	params = append(params, make([]float64, len(s.q.Excess)*naturalSize(size))...)
	for f := range s.q.Excess {
		_, precision := s.natural(params, f)
		for i := range size {
			linalg.PackedRow(precision, i)[i] = 1
		}
	}
	return svi.Problem[float64]{
		Objective: s, Params: params,
		Groups: []svi.Group{
			{End: first, FrozenSteps: warmUpSteps},
			{Start: first, End: len(params), RateFactor: rate, Optimizer: svi.SGD},
		},
	}
}

func naturalSize(size int) int { return size + linalg.PackedSize(size) }

// natural views function f's part of a vector that is laid out as the parameters are.
func (s *Stochastic) natural(params []float64, f int) (shift, precision []float64) {
	size := s.layer.Size()
	part := params[s.box.Len()+f*naturalSize(size):][:naturalSize(size)]
	return part[:size], part[size:]
}

// unpack brings the prior, q and the likelihood up to date, and returns KL(q ‖ prior).
func (s *Stochastic) unpack(params []float64) (divergence float64, err error) {
	bounded := s.box.Clamp(params)
	split := len(bounded) - len(s.likelihood.Params())
	if err := s.layer.Factor(bounded[:split]); err != nil {
		return 0, err
	}
	for f, excess := range s.q.Excess {
		shift, precision := s.natural(params, f)
		mean := s.q.Mean.Row(f)
		copy(mean, shift)
		for i := range mean {
			copy(excess.Row(i), linalg.PackedRow(precision, i))
		}
		logDet, err := fromNatural(mean, excess, s.layer.options)
		if err != nil {
			return 0, err
		}
		divergence += (linalg.Trace(excess) + vector.Dot(mean, mean) + logDet) / 2
	}
	s.likelihood.Set(bounded[split:])
	return divergence, nil
}

// Gradient implements [svi.Objective].
func (s *Stochastic) Gradient(grad, params []float64, b *svi.Batch[float64]) (float64, error) {
	divergence, err := s.unpack(params)
	if err != nil {
		return 0, err
	}
	clear(grad)
	var expected float64
	n := len(b.Indices)
	done := 0
	for done < n {
		if done > 0 && s.late() {
			break
		}
		if done > 0 && s.Stop != nil {
			if err := s.Stop(); err != nil {
				return 0, err
			}
		}
		part := s.partOf(b, done)
		expected += s.addGradient(grad[:s.box.Len()], part)
		s.subtractSites(grad)
		done += len(part.Indices)
	}
	if done < n {
		vector.Scale(grad, grad, float64(n)/float64(done))
		expected *= float64(n) / float64(done)
	}
	s.box.Hold(grad, params)
	s.addNaturalParameters(grad, params, b.Global)
	return b.Global*divergence - b.Local*expected, nil
}

func (s *Stochastic) late() bool { return !s.Deadline.IsZero() && !time.Now().Before(s.Deadline) }

// partOf returns the part of b that starts at the given row.
func (s *Stochastic) partOf(b *svi.Batch[float64], first int) *svi.Batch[float64] {
	p := &s.part
	p.PoolX, p.PoolY = b.PoolX, b.PoolY
	p.Indices = b.Indices[first:]
	p.Local = b.Local
	p.Seed = b.Seed
	if s.PartRows > 0 {
		p.Indices = p.Indices[:min(len(p.Indices), s.PartRows)]
	}
	if first > 0 {
		p.Seed = rng.Key(b.Seed, uint64(first))
	}
	return p
}

// addGradient adds to grad the gradient of the rows' loss with q held still, and returns
// their Σ E[log p(y|f)]. It leaves the derivatives with respect to the marginals in s.d.
func (s *Stochastic) addGradient(grad []float64, b *svi.Batch[float64]) (expected float64) {
	s.x, s.y = b.Gather()
	s.layer.Forward(&s.out, s.q, s.x)
	s.out.Floor()

	clear(s.dLikelihood)
	expected = s.expect(s.dLikelihood, b.Seed)
	vector.Axpy(grad[len(grad)-len(s.dLikelihood):], s.dLikelihood, -b.Local)
	for _, d := range [...][]float64{s.d.Mean.Data, s.d.Variance.Data} {
		vector.Scale(d, d, -b.Local)
	}
	s.layer.Backward(grad, s.q, s.d)
	return expected
}

// expect returns the batch's Σ E[log p(y|f)], with its derivatives in s.d and dParams.
func (s *Stochastic) expect(dParams []float64, seed uint64) (sum float64) {
	s.d.Resize(len(s.q.Excess), s.x.Rows)
	if s.sampler != nil {
		return s.sampler.Expected(s.d.Mean, s.d.Variance, s.y.Data, s.out.Mean, s.out.Variance, seed)
	}
	if s.y.Cols == 2 {
		return s.expectKnown(dParams)
	}
	scalar := s.likelihood.(lik.Scalar)
	classifies := scalar.Family().Classifies()
	for i, y := range s.y.Data {
		mean, variance := s.out.Mean.Data[i], s.out.Variance.Data[i]
		rule := s.rule
		if classifies && variance < narrowVariance {
			rule = s.narrow
		}
		value, dMean, dVariance := lik.Expected(scalar, rule, y, mean, variance, dParams)
		s.d.Mean.Data[i], s.d.Variance.Data[i] = dMean, dVariance
		sum += value
	}
	return sum
}

// expectKnown is expect for rows with known noise.
func (s *Stochastic) expectKnown(dParams []float64) (sum float64) {
	noise := s.likelihood.(lik.Noise).NoiseVariance()
	for i, mean := range s.out.Mean.Data {
		y, known := s.y.Row(i)[0], s.y.Row(i)[1]
		value, dMean, dVariance, dNoise := lik.ExpectedNormal(y, mean, s.out.Variance.Data[i], noise, known)
		s.d.Mean.Data[i], s.d.Variance.Data[i] = dMean, dVariance
		dParams[0] += dNoise
		sum += value
	}
	return sum
}

// subtractSites takes from q's part of grad the natural parameters of the Gaussian sites
// that match the rows' derivatives.
//
// A site's precision can be negative at an outlier under heavy tails. It counts as
// zero, which keeps Σ⁻¹ positive definite and leaves μ's fixed point as it is.
func (s *Stochastic) subtractSites(grad []float64) {
	for i, mean := range s.out.Mean.Data {
		precision := max(2*s.d.Variance.Data[i], 0)
		s.d.Mean.Data[i] = precision*mean - s.d.Mean.Data[i]
		s.d.Variance.Data[i] = precision
	}
	s.layer.BackwardQ(s.dq, s.d)

	for f, sites := range s.dq.Excess {
		dShift, dPrecision := s.natural(grad, f)
		vector.Axpy(dShift, s.dq.Mean.Row(f), -1)
		for i := range dShift {
			vector.Axpy(linalg.PackedRow(dPrecision, i), sites.Row(i), -1)
		}
	}
}

// addNaturalParameters completes the natural gradient with q's own, less the prior's.
func (s *Stochastic) addNaturalParameters(grad, params []float64, global float64) {
	first := s.box.Len()
	vector.Axpy(grad[first:], params[first:], global)
	for f := range s.q.Excess {
		dShift, dPrecision := s.natural(grad, f)
		for i := range dShift {
			linalg.PackedRow(dPrecision, i)[i] -= global
		}
	}
}

// Posterior returns the model that params stand for.
func (s *Stochastic) Posterior(params []float64) (*Posterior, lik.Likelihood, error) {
	if _, err := s.unpack(params); err != nil {
		return nil, nil, err
	}
	likelihood := s.likelihood.Family().New(s.likelihood.Params())
	return NewPosterior(s.layer.Prior, s.q), likelihood, nil
}
