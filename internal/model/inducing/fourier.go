package inducing

import (
	"math"

	"github.com/arcgp/arcgp/blas"
)

// A FourierBasis is one input's variational Fourier features of a Matérn
// process on an interval (Hensman, Durrande and Solin, 2018).
//
// The inducing variables are inner products of the process with
//
//	1, cos(ω₁(x-a)), ..., cos(ωₘ(x-a)), sin(ω₁(x-a)), ..., sin(ωₘ(x-a)),  ωⱼ = 2πj/(b-a),
//
// in the kernel's reproducing Hilbert space on [a, b]. Inside the interval their
// covariance with f(x) is the sinusoid itself, whatever the hyperparameters, and
// their own covariance is diagonal plus a term of rank at most three.
type FourierBasis struct {
	Order       int     // 1, 2 or 3, for Matérn 1/2, 3/2 or 5/2
	Frequencies int     // not counting the constant
	From, To    float64 // the interval
}

// Size returns the number of features.
func (b FourierBasis) Size() int { return 2*b.Frequencies + 1 }

// rate returns √(2ν)/ℓ, at which the kernel decays.
func (b FourierBasis) rate(logLength float64) float64 {
	return math.Sqrt(float64(2*b.Order-1)) * math.Exp(-logLength)
}

// omega returns the jth angular frequency.
func (b FourierBasis) omega(j int) float64 { return 2 * math.Pi * float64(j) / (b.To - b.From) }

// Covariance writes the inducing variables' covariance into the square matrix k.
func (b FourierBasis) Covariance(k blas.Matrix[float64], logVariance, logLength float64) {
	for i := range k.Rows {
		clear(k.Data[i*k.Stride:][:k.Cols])
	}
	precision := math.Exp(-logVariance)
	b.terms(logLength, func(i, j int, value, _ float64) {
		k.Data[i*k.Stride+j] += precision * value
	})
}

// Backward folds dk, a derivative with respect to the matrix that Covariance
// writes, into derivatives with respect to its two parameters.
func (b FourierBasis) Backward(dk blas.Matrix[float64], logVariance, logLength float64) (dLogVariance, dLogLength float64) {
	b.terms(logLength, func(i, j int, value, slope float64) {
		d := dk.Data[i*dk.Stride+j]
		dLogVariance -= d * value
		dLogLength += d * slope
	})
	precision := math.Exp(-logVariance)
	return precision * dLogVariance, precision * dLogLength
}

// terms visits the terms that add up to the covariance at unit kernel variance,
// each with its slope in the log length scale. Cosines and sines are uncorrelated.
func (b FourierBasis) terms(logLength float64, visit func(i, j int, value, slope float64)) {
	rate := b.rate(logLength)
	order := float64(b.Order)
	sines := b.Frequencies
	unit := b.omega(1) / rate

	// The diagonal is the interval's length over the spectral density.
	length := (b.To - b.From) * rate / [...]float64{2, 4, 16.0 / 3}[b.Order-1]
	for i := 0; i <= b.Frequencies; i++ {
		wi := unit * float64(i)
		value := length * math.Pow(1+wi*wi, order)
		slope := value * (2*order - 1 - 2*order/(1+wi*wi))
		if i == 0 {
			visit(0, 0, value, slope)
			continue
		}
		visit(i, i, value/2, slope/2)
		visit(sines+i, sines+i, value/2, slope/2)
	}

	// The rest comes from the process's value and derivatives at the left end.
	stiffness := [...]float64{0, 1, 3}[b.Order-1]
	for i := 0; i <= b.Frequencies; i++ {
		for j := 0; j <= b.Frequencies; j++ {
			wi, wj := unit*float64(i), unit*float64(j)
			value, slope := 1.0, 0.0
			if b.Order == 3 {
				bendI, bendJ := 3*wi*wi-1, 3*wj*wj-1
				value += bendI * bendJ / 8
				slope = ((bendI+1)*bendJ + bendI*(bendJ+1)) / 4
			}
			visit(i, j, value, slope)
			if i > 0 && j > 0 {
				visit(sines+i, sines+j, stiffness*wi*wj, 2*stiffness*wi*wj)
			}
		}
	}
}

// Features writes the covariance between f(x) and each inducing variable into
// dst. It depends on the length scale only if x lies outside the interval.
func (b FourierBasis) Features(dst []float64, x, logLength float64) {
	cosines, sines := dst[:b.Frequencies+1], dst[b.Frequencies+1:b.Size()]
	beyond := x - min(max(x, b.From), b.To)
	if beyond != 0 {
		b.tails(cosines, sines, beyond, b.rate(logLength))
		return
	}
	// Each harmonic is the one before, rotated by the fundamental.
	sin, cos := math.Sincos(b.omega(1) * (x - b.From))
	c, s := 1.0, 0.0
	cosines[0] = 1
	for j := range sines {
		c, s = c*cos-s*sin, s*cos+c*sin
		cosines[j+1], sines[j] = c, s
	}
}

// tails writes the features at a signed distance beyond the interval. They decay
// as the kernel does, and join the sinusoids with as many derivatives as it has.
func (b FourierBasis) tails(cosines, sines []float64, beyond, rate float64) {
	t := rate * math.Abs(beyond)
	decay := math.Exp(-t)
	if decay == 0 { // and the polynomials below may overflow
		clear(cosines)
		clear(sines)
		return
	}
	for j := range cosines {
		phase := b.omega(j) * beyond
		even, odd := 1.0, 0.0
		switch b.Order {
		case 2:
			even, odd = 1+t, phase
		case 3:
			even, odd = 1+t+(t*t-phase*phase)/2, phase*(1+t)
		}
		cosines[j] = even * decay
		if j > 0 {
			sines[j-1] = odd * decay
		}
	}
}
