package scale

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func columnsOf(x *mat.Dense) *Columns {
	var mean, sd, lo, hi []float64
	for j := range x.RawMatrix().Cols {
		c := mat.Col(nil, j, x)
		m, s := stat.PopMeanStdDev(c, nil)
		mean, sd, lo, hi = append(mean, m), append(sd, s), append(lo, slices.Min(c)), append(hi, slices.Max(c))
	}
	return New(mean, sd, lo, hi)
}

// awkward has a column with one spike, a log-normal one, a rare indicator and a constant.
func awkward() *mat.Dense {
	random, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(500, 4, nil)
	for i := range 500 {
		x.SetRow(i, []float64{4000 + random.NormFloat64(), math.Exp(2 * random.NormFloat64()), 0, 7})
	}
	x.SetRow(0, []float64{7e5, 1, 1, 7})
	return x
}

func TestRobustTamesColumns(t *testing.T) {
	x := awkward()
	in := Robust(columnsOf(x), x)
	encoded := mat.NewDense(500, 4, nil)
	for i := range 500 {
		encode(in, encoded.RawRowView(i), x.RawRowView(i))
	}
	for j := range 2 {
		c := mat.Col(nil, j, encoded)
		if sd := stat.StdDev(c[1:], nil); sd < 0.9 || sd > 1.1 || slices.Max(c) > 8 {
			t.Errorf("column %d has sd %v and reaches %v", j, sd, slices.Max(c))
		}
	}
	reference.Close(t, "the indicator's step, and the constant", []float64{encoded.At(0, 2) - encoded.At(1, 2), encoded.At(0, 3)}, []float64{2, 0}, 1e-12)
}

func TestPixelsShareOneScale(t *testing.T) {
	x := mat.NewDense(2, 64, nil)
	x.SetRow(1, append([]float64{3}, slices.Repeat([]float64{255}, 63)...))
	got := make([]float64, 64)
	encode(Standardised(columnsOf(x)), got, slices.Repeat([]float64{51}, 64))
	reference.Close(t, "pixels", got, slices.Repeat([]float64{0.2}, 64), 1e-15)
}

func TestSlopesMatchDifferences(t *testing.T) {
	x := awkward()
	in := Robust(columnsOf(x), x).WithRamps(x, 20)
	if in.Width() != 4+20 {
		t.Fatalf("the width is %d, want ten ramps for each of two columns", in.Width())
	}
	row, encoded, weights := []float64{4000.3, 2.5, 0.5, 7}, make([]float64, in.Width()), reference.Random(1, in.Width(), 1).Data
	value := func() float64 {
		encode(in, encoded, row)
		return floats.Dot(encoded, weights)
	}
	want, got := reference.Differences(row, value), slices.Clone(weights)
	value()
	in.Fold(got, encoded)
	for j, v := range row {
		got[j] *= in.Slope(j, v)
	}
	reference.Close(t, "gradient", got[:4], want, 1e-5)
}

func TestLogarithmicTarget(t *testing.T) {
	y := mat.Col(nil, 1, awkward())
	y[0] = 0
	target, ok := Logarithmic(y, 0)
	if _, negative := Logarithmic(y, -1); !ok || negative {
		t.Fatalf("a logarithm suits the skewed sample: %v; with a negative value: %v", ok, negative)
	}
	for _, v := range []float64{-1, 0, 1, 500} {
		at := []float64{v}
		z, logSlope := target.Encode(v)
		slope := reference.Differences(at, func() float64 { z, _ := target.Encode(at[0]); return z })
		reference.Close(t, "slope", []float64{math.Exp(logSlope)}, slope, 1e-5)
		if v >= 0 {
			reference.Close(t, "round trip", []float64{target.Decode(z)}, at, 1e-12)
		}
	}
}

// encode writes the view of row into dst, with as many ramps as that has room for.
func encode(in *Inputs, dst, row []float64) {
	for j, v := range row {
		dst[j] = in.View(j, v)
	}
	EncodeRamps(in, dst)
}
