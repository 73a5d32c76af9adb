package asm

import (
	"math"
	"unsafe"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// expOf returns exp(x), or zero where that is nearly subnormal.
func expOf[T float](x T) T {
	least := T(-1021.5 * math.Ln2)
	if unsafe.Sizeof(x) == 4 {
		least = -125.5 * math.Ln2
	}
	switch {
	case x < least:
		return 0
	case x > 700: // on amd64 math.Exp overflows a little early
		return T(math.Exp(float64(x)-1) * math.E)
	}
	return T(math.Exp(float64(x)))
}

func sqrtOf[T float](x T) T { return T(math.Sqrt(float64(x))) }

func exp[T float](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = expOf(v)
	}
}

func log[T float](dst, x []T) {
	for i, v := range x[:len(dst)] {
		if u := float64(v); u < 0x1p-1022 { // on amd64 math.Log mistakes subnormals
			dst[i] = T(math.Log(u*0x1p54) - 54*math.Ln2)
		} else {
			dst[i] = T(math.Log(u))
		}
	}
}

func sqrt[T float](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = sqrtOf(v)
	}
}

func step[T float](dst, x []T) {
	for i, v := range x[:len(dst)] {
		if v > 0 {
			v = 1
		}
		dst[i] = max(v, 0)
	}
}

func sinCos[T float](sin, cos, x []T) {
	for i, v := range x[:len(sin)] {
		s, c := math.Sincos(float64(v))
		sin[i], cos[i] = T(s), T(c)
	}
}

func mul[T float](dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func mulAdd[T float](dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

func scale[T float](dst, x []T, a T) {
	for i, v := range x[:len(dst)] {
		dst[i] = a * v
	}
}

func axpy[T float](y, x []T, a T) {
	for i, v := range x[:len(y)] {
		y[i] += a * v
	}
}

func dot[T float](x, y []T) T {
	var s0, s1, s2, s3 T
	for ; len(x) >= 4; x, y = x[4:], y[4:] {
		s3 += x[3] * y[3]
		s2 += x[2] * y[2]
		s1 += x[1] * y[1]
		s0 += x[0] * y[0]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func sum[T float](x []T) T {
	var s0, s1, s2, s3 T
	for ; len(x) >= 4; x = x[4:] {
		s0, s1, s2, s3 = s0+x[0], s1+x[1], s2+x[2], s3+x[3]
	}
	for _, v := range x {
		s0 += v
	}
	return (s0 + s1) + (s2 + s3)
}

func sinCosRows[T float](sin, cos, x []T, m, n, ld int, a T) {
	for r := range m {
		s, c := sin[r*ld:][:n], cos[r*ld:][:n]
		sinCos(s, c, x[r*ld:])
		scale(s, s, a)
		scale(c, c, a)
	}
}

func sinCosBackward[T float](dz, sin, cos, dSin, dCos []T, m, n, ld int) {
	for r := range m {
		for i := r * ld; i < r*ld+n; i++ {
			dz[i] = cos[i]*dSin[i] - sin[i]*dCos[i]
		}
	}
}

// reluBackward selects by index, since a branch would be a coin toss.
func reluBackward[T float](dz, phi, dPhi []T) {
	phi, dPhi = phi[:len(dz)], dPhi[:len(dz)]
	var choice [2]T
	for i := range dz {
		active := 0
		if phi[i] > 0 {
			active = 1
		}
		choice[1] = dPhi[i]
		dz[i] = choice[active]
	}
}

func squareBackward[T float](dz, phi, dPhi []T) {
	for i := range dz {
		dz[i] = 2 * sqrtOf(phi[i]) * dPhi[i]
	}
}

// normal is the Box–Muller transform of two hashes of the index.
func normal[T float](x, y []T, key0, key1 uint32) {
	for i := range x {
		h := hash(uint32(i)+key0) ^ key1
		uniform := (T(hash(h)>>1) + 0.5) * 0x1p-31
		radius := math.Sqrt(-2 * math.Log(float64(uniform)))
		sin, cos := math.Sincos(float64(int32(hash(h+0x9e3779b9))) * (math.Pi * 0x1p-31))
		x[i], y[i] = T(radius*cos), T(radius*sin)
	}
}

// hash is a bijection with the multipliers of Chris Wellons's lowbias32.
func hash(h uint32) uint32 {
	h = (h ^ h>>16) * 0x7feb352d
	h = (h ^ h>>15) * 0x846ca68b
	return h ^ h>>16
}

func normalMixture[T float](mean, invSD []T, t T) (cdf, pdf T) {
	for i, m := range mean {
		z := (t - m) * invSD[i]
		cdf += T(math.Erfc(-float64(z)/math.Sqrt2) / 2)
		pdf += expOf(-z*z/2) * invSD[i] / (math.Sqrt2 * math.SqrtPi)
	}
	return cdf, pdf
}

func adam[T float](params, m, v, grad []T, rate, beta1, beta2, eps T) {
	const tiny = microkernel.Tiny
	m, v, grad = m[:len(params)], v[:len(params)], grad[:len(params)]
	for i := range params {
		g := flush(grad[i], tiny)
		m[i] = flush(beta1*m[i]+(1-beta1)*g, tiny)
		v[i] = flush(beta2*v[i]+(1-beta2)*g*g, tiny*tiny)
		params[i] -= rate * m[i] / (sqrtOf(v[i]) + eps)
	}
}

// flush returns x, or zero if x is below least in size.
func flush[T float](x T, least float64) T {
	if math.Abs(float64(x)) < least {
		return 0
	}
	return x
}
