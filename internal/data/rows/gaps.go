package rows

import "gonum.org/v1/gonum/mat"

// Gapped is implemented by a matrix of inputs that knows which of them are made up.
type Gapped interface {
	// Gaps returns the inputs of a row that hold a stand-in for a missing value, in
	// increasing order. Of a category it lists the first input.
	Gaps(row int) []int32
}

// WithGaps returns x, a *mat.Dense or a *[CSR], as a [Gapped] matrix whose gaps are
// the non-zeros of gaps.
func WithGaps(x mat.Matrix, gaps *CSR) mat.Matrix {
	if sparse, ok := x.(*CSR); ok {
		return gappedCSR{sparse, gapsOf{gaps}}
	}
	return gappedDense{x.(*mat.Dense), gapsOf{gaps}}
}

type gapsOf struct{ pattern *CSR }

func (g gapsOf) Gaps(row int) []int32 { return g.pattern.Row(row).Index }

type gappedDense struct {
	*mat.Dense
	gapsOf
}

type gappedCSR struct {
	*CSR
	gapsOf
}
