package main

import "math/big"

// economise returns the coefficients, lowest first, of a polynomial of the
// given degree that is close to the best approximation of Σ term(i)·xⁱ on
// [lo, hi]. It cuts the series off late and removes the higher powers with
// Chebyshev polynomials. Exact arithmetic makes every machine agree.
func economise(term func(i int64) *big.Rat, lo, hi float64, degree int) []float64 {
	n := degree + 12
	series := make([]*big.Rat, n+1)
	for i := range series {
		series[i] = term(int64(i))
	}
	basis := chebyshev(n, new(big.Rat).SetFloat64(lo), new(big.Rat).SetFloat64(hi))
	for d := n; d > degree; d-- {
		weight := new(big.Rat).Quo(series[d], basis[d][d])
		for i, c := range basis[d] {
			series[i].Sub(series[i], new(big.Rat).Mul(weight, c))
		}
	}
	coefficients := make([]float64, degree+1)
	for i := range coefficients {
		coefficients[i], _ = series[i].Float64()
	}
	return coefficients
}

// chebyshev returns the coefficients of T₀ to Tₙ, moved to [lo, hi].
func chebyshev(n int, lo, hi *big.Rat) [][]*big.Rat {
	width := new(big.Rat).Sub(hi, lo)
	slope := new(big.Rat).Quo(big.NewRat(2, 1), width)
	offset := new(big.Rat).Add(hi, lo)
	offset.Neg(offset.Quo(offset, width))
	basis := [][]*big.Rat{{big.NewRat(1, 1)}, {offset, slope}}
	for d := 2; d <= n; d++ { // T(d) = 2·T(1)·T(d−1) − T(d−2)
		next := make([]*big.Rat, d+1)
		for i := range next {
			next[i] = new(big.Rat)
		}
		for i, c := range basis[d-1] {
			twice := new(big.Rat).Add(c, c)
			next[i].Add(next[i], new(big.Rat).Mul(twice, offset))
			next[i+1].Mul(twice, slope)
		}
		for i, c := range basis[d-2] {
			next[i].Sub(next[i], c)
		}
		basis = append(basis, next)
	}
	return basis
}

// overFactorial returns numerator/n!.
func overFactorial(numerator, n int64) *big.Rat {
	return new(big.Rat).SetFrac(big.NewInt(numerator), new(big.Int).MulRange(1, n))
}

// horner evaluates a polynomial of degree one or more at x.
func (l *loop) horner(x value, coefficients []float64) value { return l.horners(x, coefficients)[0] }

// horners evaluates several side by side, the longest first, so that their
// chains of multiply-adds overlap.
func (l *loop) horners(x value, polynomials ...[]float64) []value {
	values := make([]value, len(polynomials))
	for i := len(polynomials[0]) - 1; i >= 0; i-- {
		for j, c := range polynomials {
			if i == len(c)-1 {
				values[j] = l.each(func(int) register { return l.pass.word(l.pattern(c[i])) })
			} else if i < len(c) {
				l.timesPlus(values[j], x, l.number(c[i]))
			}
		}
	}
	return values
}
