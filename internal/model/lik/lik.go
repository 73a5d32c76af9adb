// Package lik holds the likelihoods p(y | f) of one latent value f.
//
// A likelihood supplies its log density with derivatives, and inherits
// the expectation of that under a Gaussian by quadrature. What predictions need
// of it is in predictive.go. Binary labels are −1 and +1.
//
// Heteroscedastic and Softmax read several latent values, so they have a Kind
// but none of a Likelihood's densities.
package lik

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// LogTwoPi is log 2π.
const LogTwoPi = 1.8378770664093454835606594728112

// A Likelihood is a Kind with values for its parameters.
type Likelihood struct {
	Kind Kind

	params     [maxParams]float64
	scale2, nu float64
	constant   float64 // the log density at y = f
	dConstant  float64 // its derivative by log ν
}

// New returns the likelihood of kind k. It copies the k.NumParams() params.
func New(k Kind, params []float64) Likelihood {
	l := Likelihood{Kind: k}
	copy(l.params[:], params[:k.NumParams()])
	l.scale2, l.nu = math.Exp(l.params[0]), math.Exp(l.params[1])
	l.constant = -(LogTwoPi + l.params[0]) / 2
	if k == StudentT {
		a := l.nu / 2
		l.constant += logGamma(a+0.5) - logGamma(a) - math.Log(a)/2
		l.dConstant = a*(mathext.Digamma(a+0.5)-mathext.Digamma(a)) - 0.5
	}
	return l
}

func logGamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

// Params returns a copy of the parameters.
func (l Likelihood) Params() []float64 { return l.params[:l.Kind.NumParams()] }

// NoiseVariance returns the variance of y given f, and 0 for classes. A
// Student-t with ν ≤ 2 has none, and gets a large multiple of its scale.
func (l Likelihood) NoiseVariance() float64 {
	switch l.Kind {
	case Gaussian:
		return l.scale2
	case StudentT:
		return l.scale2 * l.nu / max(l.nu-2, 0.01)
	default:
		return 0
	}
}

// Derivatives returns log p(y | f) and its first three derivatives by f.
func (l Likelihood) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	r := y - f
	switch l.Kind {
	case Gaussian:
		return l.constant - r*r/(2*l.scale2), r / l.scale2, -1 / l.scale2, 0
	case StudentT:
		s := l.nu * l.scale2
		inv := 1 / (s + r*r)
		c := (l.nu + 1) * inv
		return l.constant - (l.nu+1)/2*math.Log1p(r*r/s), c * r, c * inv * (r*r - s), 2 * c * inv * inv * r * (r*r - 3*s)
	case Probit:
		logCDF, ratio, gap := normalTail(y * f)
		return logCDF, y * ratio, -ratio * gap, y * ratio * (gap*(gap+ratio) - 1)
	case Logit:
		z := y * f
		e := math.Exp(-math.Abs(z))
		right, wrong := 1/(1+e), e/(1+e)
		if z < 0 {
			right, wrong = wrong, right
		}
		return min(z, 0) - math.Log1p(e), y * wrong, -right * wrong, y * right * wrong * (right - wrong)
	default:
		panic("lik: " + l.Kind.String() + " has no density of one latent value")
	}
}

// ParamDerivatives returns the derivatives by each parameter of log p(y | f),
// and of its first and second derivatives by f.
func (l Likelihood) ParamDerivatives(y, f float64) (value, d1, d2 [maxParams]float64) {
	r := y - f
	switch l.Kind {
	case Gaussian:
		value[0], d1[0], d2[0] = (r*r/l.scale2-1)/2, -r/l.scale2, 1/l.scale2
	case StudentT:
		// Both parameters act through s = ν·scale², and ν through ν + 1 too.
		s := l.nu * l.scale2
		inv := 1 / (s + r*r)
		c := (l.nu + 1) * inv
		value[0] = (c*r*r - 1) / 2
		d1[0] = -c * inv * s * r
		d2[0] = c * inv * inv * s * (s - 3*r*r)
		value[1] = l.dConstant + (c*r*r-l.nu*math.Log1p(r*r/s))/2
		d1[1] = d1[0] + l.nu*inv*r
		d2[1] = d2[0] + l.nu*inv*inv*(r*r-s)
	default:
	}
	return value, d1, d2
}

// normalTail returns log Φ(z), the ratio φ(z)/Φ(z), and z plus that ratio.
func normalTail(z float64) (logCDF, ratio, gap float64) {
	logPDF := -(z*z + LogTwoPi) / 2
	if z > -8 {
		cdf := normalCDF(z)
		ratio = math.Exp(logPDF) / cdf
		return math.Log(cdf), ratio, z + ratio
	}
	// Laplace's continued fraction gives the gap without cancellation.
	for k := 20.0; k > 0; k-- {
		gap = k / (gap - z)
	}
	ratio = gap - z
	return logPDF - math.Log(ratio), ratio, gap
}

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
