package dgpep

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/svi"
)

// jointDraws is the number of Monte Carlo draws for each row. The logarithm of
// their mean is biased, so it takes more than a lower bound would.
const jointDraws = 32

// Energy is the negative of the energy, as an objective for package svi.
//
// Its parameters are each layer's kernel, inducing points and log noise
// variances, and after all those each output's cavity.
type Energy struct {
	network
	shape      Shape
	threads    int
	box        inducing.Box
	size       int // of the parameters
	layers     []layer
	outputs    []output
	likelihood lik.Likelihood // of one target after another
	sampler    lik.Sampler    // for a lik.Joint

	x, y     Matrix
	logNoise [][]float64 // by layer
	d        []Moments   // derivatives for the network's moments

	// The call in progress, for the tasks.
	grad, params         []float64
	global               float64
	unpackTask, foldTask func(i, worker int)
}

// A span is a part of the parameters, or of their gradient.
type span struct{ start, end int }

func (s span) of(params []float64) []float64 { return params[s.start:s.end] }

type layer struct {
	features, noise span
	prior           *inducing.Prior
	q, dq           inducing.Gaussians
}

// An output is one process of a layer.
type output struct {
	cavity
	span
	layer *layer
	index int
}

// NewEnergy returns the energy of a table with the given number of rows, at least two.
func NewEnergy(s Shape, rows, threads int) *Energy {
	n := s.Layers()
	e := &Energy{
		shape: s, threads: threads, layers: make([]layer, n), likelihood: s.Likelihood.New(s.Likelihood.Initial()),
		logNoise: make([][]float64, n), d: make([]Moments, n),
	}
	if joint, ok := e.likelihood.(lik.Joint); ok {
		e.sampler = joint.NewSampler(jointDraws)
	}
	e.unpackTask, e.foldTask = e.unpackOutput, e.foldOutput
	e.moments = make([]Moments, n)
	for i := range e.layers {
		l := &e.layers[i]
		points := s.Points(i)
		width := s.Widths[i+1]
		l.prior = inducing.NewPrior(points, threads)
		l.q, l.dq = inducing.NewGaussians(width, points.Count), inducing.NewGaussians(width, points.Count)
		l.features = e.bound(points.Bounds())
		lo, hi := lik.Gaussian.Bounds()
		l.noise = e.bound(slices.Repeat(lo, s.noises(i)), slices.Repeat(hi, s.noises(i)))
		if i == 0 {
			e.first.Prior = l.prior
		} else {
			e.later = append(e.later, newUncertain(l.prior, points, width, threads, true))
		}
	}
	e.size = e.box.Len()
	for i, count := range s.Inducing {
		for f := range s.Widths[i+1] {
			params := span{e.size, e.size + cavitySize(count)}
			e.outputs = append(e.outputs, output{cavity: newCavity(count, rows), span: params, layer: &e.layers[i], index: f})
			e.size = params.end
		}
	}
	return e
}

// bound adds parameters with the given bounds.
func (e *Energy) bound(lo, hi []float64) span {
	e.box.Append(lo, hi)
	return span{e.box.Len() - len(lo), e.box.Len()}
}

// unpack brings the priors, noises and cavities up to date, and returns the
// energy's normalisers.
func (e *Energy) unpack(params []float64) (normalisers float64, err error) {
	e.params = params
	pool.For(e.threads, len(e.outputs), e.unpackTask)
	for i := range e.outputs {
		if err := e.outputs[i].err; err != nil {
			return 0, err
		}
		normalisers += e.outputs[i].energy
	}
	bounded := e.box.Clamp(params)
	for i, l := range e.layers {
		if err := l.prior.Factor(l.features.of(bounded)); err != nil {
			return 0, err
		}
		e.logNoise[i] = l.noise.of(bounded)
		if i > 0 {
			e.later[i-1].prepare(l.features.of(bounded), l.q)
		}
	}
	return normalisers, nil
}

func (e *Energy) unpackOutput(i, _ int) {
	o := &e.outputs[i]
	o.unpack(o.layer.q.Mean.Row(o.index), o.layer.q.Excess[o.index], o.of(e.params))
}

func (e *Energy) foldOutput(i, _ int) {
	o := &e.outputs[i]
	o.fold(o.of(e.grad), o.layer.dq.Mean.Row(o.index), o.layer.dq.Excess[o.index], e.global)
}

// Gradient implements [svi.Objective].
func (e *Energy) Gradient(grad, params []float64, b *svi.Batch[float64]) (float64, error) {
	normalisers, err := e.unpack(params)
	if err != nil {
		return 0, err
	}
	e.x, e.y = b.Gather()
	out := e.forward(e.x, e.layers[0].q, e.logNoise)

	clear(grad[:e.box.Len()])
	last := len(e.layers) - 1
	d, dNoise := &e.d[last], e.layers[last].noise.of(grad)
	logZ := e.logZ(d, dNoise, out, b.Seed)
	for _, v := range [...][]float64{dNoise, d.Mean.Data, d.Variance.Data} {
		vector.Scale(v, v, -b.Local)
	}
	for i := last; i > 0; i-- {
		e.later[i-1].backward(e.layers[i].features.of(grad), &e.d[i-1], e.layers[i].dq, e.d[i])
		e.layers[i-1].noise.of(grad)[0] = math.Exp(e.logNoise[i-1][0]) * vector.Sum(e.d[i-1].Variance.Data)
	}
	first := &e.layers[0]
	e.first.Backward(first.features.of(grad), first.q, e.d[0])
	e.first.BackwardQ(first.dq, e.d[0])

	e.grad, e.global = grad, b.Global
	pool.For(e.threads, len(e.outputs), e.foldTask)
	e.grad, e.params = nil, nil
	e.box.Hold(grad, params)
	return -b.Global*normalisers - b.Local*logZ, nil
}

// logZ returns the batch's Σ log Z, and sets its derivatives for the last
// layer's moments and log noise variances.
func (e *Energy) logZ(d *Moments, dLogNoise []float64, out Moments, seed uint64) (sum float64) {
	d.Resize(out.Mean.Rows, out.Mean.Cols)
	if e.sampler != nil {
		return e.sampler.LogPredictive(d.Mean, d.Variance, e.y.Data, out.Mean, out.Variance, seed)
	}
	likelihood := e.likelihood.(lik.Tilter)
	for f := range out.Mean.Rows {
		likelihood.Set(e.shape.likelihoodParams(e.logNoise, f))
		variance := out.Variance.Row(f)
		dMean := d.Mean.Row(f)
		dVariance := d.Variance.Row(f)
		for i, mean := range out.Mean.Row(f) {
			if math.IsNaN(e.y.Row(i)[f]) { // the row lacks this target
				dMean[i], dVariance[i] = 0, 0
				continue
			}
			logZ, slope, curvature := likelihood.Tilted(e.y.Row(i)[f], mean, variance[i])
			dMean[i], dVariance[i] = slope, (curvature+slope*slope)/2
			sum += logZ
		}
		if len(dLogNoise) > 0 {
			dLogNoise[f] = e.likelihood.(lik.Noise).NoiseVariance() * vector.Sum(dVariance)
		}
	}
	return sum
}

// likelihoodParams returns those of a target, given each layer's log noise variances.
func (s Shape) likelihoodParams(logNoise [][]float64, target int) []float64 {
	return logNoise[len(logNoise)-1][target*s.Likelihood.NumParams():]
}

// Posterior returns the model that params stand for.
func (e *Energy) Posterior(params []float64) (*Posterior, error) {
	if _, err := e.unpack(params); err != nil {
		return nil, err
	}
	for _, o := range e.outputs {
		o.include(o.layer.q.Mean.Row(o.index), o.layer.q.Excess[o.index])
	}
	p := &Posterior{Shape: e.shape}
	for i, l := range e.layers {
		p.Layers = append(p.Layers, inducing.NewPosterior(l.prior, l.q))
		p.LogNoise = append(p.LogNoise, slices.Clone(e.logNoise[i]))
	}
	return p, nil
}
