package reference

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Matrix returns a copy of the array at key. A vector becomes one column.
func (f Fields) Matrix(key string) blas.Matrix[float64] {
	data := f.Floats(key)
	rows := f.Shape(key)[0]
	return blas.Matrix[float64]{Rows: rows, Cols: len(data) / rows, Data: data, Stride: len(data) / rows}
}

// Random returns a matrix of standard normal numbers that the seed fixes.
func Random(rows, cols int, seed uint64) blas.Matrix[float64] {
	a := blas.Matrix[float64]{Rows: rows, Cols: cols, Data: make([]float64, rows*cols), Stride: cols}
	rng.Normal(a.Data, rng.Key(seed))
	return a
}

// Theta returns the kernel parameters among f, in the order of package cov,
// and then those of the likelihood.
func (f Fields) Theta() []float64 {
	var theta []float64
	for _, key := range []string{"log_variance", "log_lengthscales", "log_period", "log_noise", "log_scale2", "log_nu"} {
		if f.Has(key) {
			theta = append(theta, f.Floats(key)...)
		}
	}
	return theta
}
