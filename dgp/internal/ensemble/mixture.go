package ensemble

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A mixture is the predictive distribution of one target at one row, in
// standardised units: an equal mixture of Gaussians.
type mixture struct {
	k               *microkernel.Set[float32]
	mean, spread    []float32 // each component's, without the noise
	variance        []float32 // with it
	location, invSD []float32 // of its normal distribution, which differ from those only near a floor
	raised, moved   []float32 // room for mean and location there
	ones            []float32
	far             float64   // more variance, from the row's distance to the data
	drift           float64   // what far takes from the means, if the target is their exponential
	scratch         []float32 // room for every output
}

func newMixture(components, outputs int) mixture {
	return mixture{
		k: simd.Kernels[float32](), variance: make([]float32, components), invSD: make([]float32, components),
		raised: make([]float32, components), moved: make([]float32, components),
		scratch: make([]float32, components*max(2, outputs)), ones: slices.Repeat([]float32{1}, components),
	}
}

// The bounds on the logarithm of the factor by which noise varies.
const leastLogFactor, mostLogFactor = -15, 8

// set makes m the mixture for a row and a target.
func (m *mixture) set(moments *rff.Moments[float32], row, target int, n *noise, far float64) {
	m.mean, m.spread = moments.At(target, row)
	m.far = far
	m.drift = 0
	if n.Log { // so that widening does not move the mean
		m.drift = n.Unit * far / 2
	}
	copy(m.variance, n.variance)
	tilt := m.tilt(moments, row, target, n)
	if tilt != 0 {
		m.k.Scale(m.variance, m.variance, float32(math.Exp(tilt)))
	}
	if n.varying > 0 {
		logFactor, uncertainty := moments.At(n.varying+target, row)
		factor := m.scratch[:len(m.mean)]
		copy(factor, logFactor)
		m.k.Axpy(factor, uncertainty, 0.5)
		for c, v := range factor {
			if v < leastLogFactor || v > mostLogFactor {
				factor[c] = clamp(v, leastLogFactor, mostLogFactor)
			}
		}
		m.k.Exp(factor, factor)
		m.k.Mul(m.variance, m.variance, factor)
	}
	m.k.Axpy(m.variance, m.spread, 1)
	if far != 0 {
		m.k.Axpy(m.variance, m.ones, float32(far))
	}
	// The slope of a sample at ε = 1 is the reciprocal of the standard deviation.
	m.k.Sample(m.scratch[:len(m.mean)], m.invSD, m.mean, m.variance, m.ones)
	m.location = m.mean
	if n.Floor && !n.Log {
		m.censor(float32(n.floor))
	}
}

// tilt returns what the calibration adds to the log noise variance at this row alone.
func (m *mixture) tilt(moments *rff.Moments[float32], row, target int, n *noise) (tilt float64) {
	const limit = 3 // on either term's variable, lest a wild row be magnified
	c := &n.calibration
	if c.Level != 0 {
		tilt += c.Level * clamp(m.average(m.mean), -limit, limit)
	}
	if c.Contrast != 0 && n.varying > 0 {
		logFactor, _ := moments.At(n.varying+target, row)
		tilt += c.Contrast * clamp(m.average(logFactor)-c.Pivot, -limit, limit)
	}
	return tilt
}

// less returns the components' values less t, in the scratch.
func (m *mixture) less(values []float32, t float64) []float32 {
	d := m.scratch[:len(m.mean)]
	copy(d, values)
	m.k.Axpy(d, m.ones, -float32(t))
	return d
}

// latent returns the mean and the variance without the noise.
func (m *mixture) latent() (centre, variance float64) {
	centre = m.average(m.mean)
	return centre, m.scatter(centre) + m.average(m.spread) + m.far
}

// total returns the variance with the noise.
func (m *mixture) total(centre float64) float64 { return m.scatter(centre) + m.average(m.variance) }

func (m *mixture) scatter(centre float64) float64 {
	d := m.less(m.mean, centre)
	return float64(m.k.Dot(d, d)) / float64(len(d))
}

func (m *mixture) average(x []float32) float64 { return float64(m.k.Sum(x)) / float64(len(x)) }

func (m *mixture) cdf(z float64) float64 {
	sum, _ := m.k.NormalMixture(m.location, m.invSD, float32(z+m.drift))
	return min(float64(sum)/float64(len(m.mean)), 1)
}

// quantile solves for the quantile p by Newton's method, within a bracket from
// Cantelli's inequality. Under a floor it must lie above that.
func (m *mixture) quantile(p float64) float64 {
	centre := m.average(m.mean)
	sd, n := math.Sqrt(m.total(centre)), float64(len(m.mean))
	tail := min(p, 1-p)
	reach := max(7, 1/math.Sqrt(tail))
	lo := centre - reach*sd
	hi := centre + reach*sd
	t := centre + math.Sqrt2*math.Erfinv(2*p-1)*sd
	for range 40 {
		cdf, pdf := m.k.NormalMixture(m.location, m.invSD, float32(t))
		miss := float64(cdf)/n - p
		if miss > 0 {
			hi = t
		} else {
			lo = t
		}
		next := t - miss*n/float64(pdf)
		if !(lo <= next && next <= hi) {
			next = (lo + hi) / 2
		} else if math.Abs(miss) < 8e-4*tail { // the step just taken squares that
			return next - m.drift
		}
		t = next
	}
	return t - m.drift
}

// underflowing is the exponent below which a sum of exponentials may lose terms
// that matter, unless the greatest exponent is taken out.
const underflowing = -30

func (m *mixture) logDensity(z float64) float64 {
	terms := m.less(m.location, z+m.drift)
	m.k.Mul(terms, terms, m.invSD)
	m.k.Mul(terms, terms, terms)
	m.k.Scale(terms, terms, -0.5)
	var top float32
	if terms[0] < underflowing {
		top = slices.Max(terms)
		m.k.Axpy(terms, m.ones, -top)
	}
	m.k.Exp(terms, terms)
	return float64(top) + math.Log(float64(m.k.Dot(terms, m.invSD))/float64(len(terms))) - lik.LogTwoPi/2
}

// exponentiated returns the moments of a target seen through a logarithm, with its
// shift and in units of exp(n.Centre). The latent function is the target's mean given f.
func (m *mixture) exponentiated(n *noise) (mean, latent, variance float64) {
	first, second := m.exponentialMoments(n.Unit)
	first *= n.factor
	restore := func(square float64) float64 { return max(0, square-first*first) }
	return first, restore(second * n.factor * n.factor), restore(second * n.squareFactor)
}

// exponentialMoments returns the mean and the mean square of exp(unit·f).
func (m *mixture) exponentialMoments(unit float64) (first, second float64) {
	for c := range m.mean {
		a, b := logNormal(unit, float64(m.mean[c]), float64(m.spread[c]))
		first += a
		second += b
	}
	n := float64(len(m.mean))
	return max(first/n, 1e-150), second / n * boundedExp(unit*unit*m.far)
}

// logNormal returns the mean and the mean square of exp(unit·f), for a normal f.
func logNormal(unit, mean, variance float64) (first, second float64) {
	first = boundedExp(unit*mean + unit*unit*variance/2)
	return first, first * first * boundedExp(unit*unit*variance)
}

// classify sets p to the mean of the draws' class probabilities at a row. Far
// from the data they give way to the classes' shares.
func (m *mixture) classify(p []float64, moments *rff.Moments[float32], row int, c Calibration, shares []float64, far float64) {
	n, sharpness := moments.Draws, float32(math.Exp(c.Scale))
	top := m.variance
	total := m.invSD
	weights := m.scratch[:len(p)*moments.Draws]
	for class := range p {
		logits, _ := moments.At(class, row)
		copy(weights[class*n:], logits)
	}
	lik.LowerLogits(m.k, weights, top)
	m.k.Scale(weights, weights, sharpness)
	lik.Exponentiate(m.k, weights, total)
	for s, v := range total {
		total[s] = 1 / v
	}
	odds := far + c.Tails*c.Tails + 1e-15 // with which the shares take the draws' place
	var sum float64
	for class := range p {
		drawn := float64(m.k.Dot(total, weights[class*n:])) / float64(n)
		p[class] = drawn + odds*shares[class]
		sum += p[class]
	}
	for class := range p {
		p[class] /= sum
	}
}
