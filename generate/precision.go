package main

import "math"

// A precision is the format of an element type.
type precision struct{ bits, mantissa, bias int }

var (
	single = precision{bits: 32, mantissa: 23, bias: 127}
	double = precision{bits: 64, mantissa: 52, bias: 1023}
)

func (p precision) size() int { return p.bits / 8 }

// pick returns what suits the element type.
func pick[V any](p precision, ifSingle, ifDouble V) V {
	if p == single {
		return ifSingle
	}
	return ifDouble
}

// pattern returns the bits of x as an element.
func (p precision) pattern(x float64) uint64 {
	return pick(p, uint64(math.Float32bits(float32(x))), math.Float64bits(x))
}

// rounded returns the element nearest to x.
func (p precision) rounded(x float64) float64 { return pick(p, float64(float32(x)), x) }
