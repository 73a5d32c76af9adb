package model

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// units returns one column with the given mean and sd, and a range of 2 sd each way.
func units(mean, sd float64) *scale.Columns {
	return scale.New([]float64{mean}, []float64{sd}, []float64{mean - 2*sd}, []float64{mean + 2*sd})
}

// identity is the posterior N(x, 3).
type identity struct{}

func (identity) Latent(mean, variance, x blas.Matrix[float64]) {
	for i, v := range x.Data {
		mean.Data[i] = v
		variance.Data[i] = 3
	}
}

func TestPredictorAnswersInTheUsersUnits(t *testing.T) {
	m := Predictor{X: units(10, 2), Y: units(100, 5), Outputs: []Output{{identity{}, lik.Gaussian.New([]float64{0})}}}
	p, err := m.Predict(t.Context(), column(12, 30), column(110, 0))
	if err != nil {
		t.Fatal(err)
	}
	d := distuv.Normal{Mu: 105, Sigma: 10}
	got := []float64{p.Mean.At(0, 0), p.Variance.At(0, 0), p.LatentVariance.At(0, 0), p.Upper95.At(0, 0), p.LogDensity.At(0, 0)}
	reference.Close(t, "first row", got, []float64{105, 100, 75, d.Quantile(0.975), d.LogProb(110)}, 1e-12)
	if !slices.Equal(p.Outside, []bool{false, true}) {
		t.Errorf("the rows outside the range are %v, want the second", p.Outside)
	}
}

func TestPredictorKeepsTheDigitsOfARareClass(t *testing.T) {
	m := Predictor{X: units(0, 1), Classes: 2, Outputs: []Output{{identity{}, lik.Probit.New(nil)}}}
	p, err := m.Predict(t.Context(), column(20), column(0))
	if err != nil {
		t.Fatal(err)
	}
	want := math.Log(distuv.UnitNormal.CDF(-10))
	reference.Close(t, "log probability", []float64{math.Log(p.Probabilities.At(0, 0)), p.LogDensity.At(0, 0)}, []float64{want, want}, 1e-12)
}

func TestCheckRowsNamesTheFault(t *testing.T) {
	for want, c := range map[string][2]mat.Matrix{
		"no rows":              {(*mat.Dense)(nil), nil},
		"have 2 columns":       {mat.NewDense(1, 2, nil), nil},
		"NaN at row 1":         {column(0, math.NaN()), nil},
		"should be 2×1":        {column(0, 1), column(0)},
		"is not a class index": {column(0, 1), column(0, 3)},
	} {
		if _, err := CheckRows(c[0], c[1], 1, 1, 3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestFindClasses(t *testing.T) {
	data := rows.InMemory(column(1, 2, 3, 4), column(1, 2, 2, 1), rows.Budget{})
	classes, err := FindClasses(t.Context(), data, lik.Softmax)
	if err != nil || !slices.Equal(classes, Classes{0, 2, 2}) || len(classes.Notices()) != 1 {
		t.Errorf("got %v, %v; want the counts 0, 2 and 2, and a notice of the empty class", classes, err)
	}
	if _, err := FindClasses(t.Context(), data, lik.Probit); err == nil || !strings.Contains(err.Error(), "counted from 0") {
		t.Errorf("got %v, want the advice to count from 0", err)
	}
}

func TestEncodingFollowsTheLikelihood(t *testing.T) {
	for family, want := range map[*lik.Family]float64{lik.Gaussian: -20, lik.Probit: -1, lik.Softmax: 0} {
		x, y := []float64{0}, []float64{0}
		Encoding(units(10, 2), units(100, 5), family, 0, 1).Encode(x, y, []float64{14}, []float64{0})
		if x[0] != 2 || y[0] != want {
			t.Errorf("%s encodes the row as %v and %v, want 2 and %v", family, x, y, want)
		}
	}
}
