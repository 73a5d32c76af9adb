package lik

import "math"

func logGamma(x float64) float64 {
	v, _ := math.Lgamma(x)
	return v
}

var logFactorials = func() (table [256]float64) {
	for k := range table {
		table[k] = logGamma(float64(k + 1))
	}
	return table
}()

func logFactorial(y float64) float64 {
	if k := int(y); float64(k) == y && uint(k) < uint(len(logFactorials)) {
		return logFactorials[k]
	}
	return logGamma(y + 1)
}
