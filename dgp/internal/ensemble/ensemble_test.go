package ensemble

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// untrained returns an ensemble of two random networks with two inputs, each of
// which ranged from −3 to 3, and one target or three classes.
func untrained(likelihood *lik.Family) *Ensemble {
	columns := scale.New([]float64{0, 0}, []float64{1, 1}, []float64{-3, -3}, []float64{3, 3})
	view := &View{Inputs: encoder.Dense(scale.Standardised(columns)), Targets: []scale.Target{{Centre: 10, Unit: 2}}}
	spec := rff.Spec{Kernel: family.RBF, Likelihood: likelihood, Inputs: 2, Targets: 1, Hidden: []int{2}, Features: 16, Bias: true, FeedForward: true}
	if likelihood.Classifies() {
		view.Targets = nil
		view.Shares = []float64{0.2, 0.3, 0.5}
		spec.Targets = 3
	}
	if likelihood.Targets == lik.Counts {
		view.Targets = []scale.Target{{Unit: 1}}
		view.Offsets = []float64{1}
	}
	var members []Member
	for key := range uint64(2) {
		m := rff.NewModel[float32](spec, key)
		for l, layer := range m.Layers {
			rng.Normal(rff.In(m.Params, layer.WMean), rng.Key(key, uint64(l)))
			rff.Fill(rff.In(m.Params, layer.WLogVar), -8)
		}
		members = append(members, NewMember(m, 8, key))
	}
	return New(view, members)
}

func predict(t *testing.T, e *Ensemble, x, y mat.Matrix) *model.Prediction {
	t.Helper()
	p, err := e.Predict(t.Context(), x, y, 1)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func randomRows(n int) *mat.Dense { return mat.NewDense(n, 2, reference.Random(n, 2, 1).Data) }

// The density, integrated, must give the mean and the interval.
func TestSummariesComeFromTheDensity(t *testing.T) {
	for _, likelihood := range lik.Where(func(f *lik.Family) bool { return f.HasHead() && f.Targets == lik.Numbers }) {
		const points, lo, hi = 2000, -30.0, 50.0
		grid := floats.Span(make([]float64, points), lo, hi)
		p := predict(t, untrained(likelihood), mat.NewDense(points, 2, nil), mat.NewDense(points, 1, grid))
		var total, mean, covered float64
		for i, y := range grid {
			mass := math.Exp(p.LogDensity.At(i, 0)) * (hi - lo) / (points - 1)
			total += mass
			mean += mass * y
			if p.Lower95.At(0, 0) < y && y < p.Upper95.At(0, 0) {
				covered += mass
			}
		}
		reference.Close(t, likelihood.String(), []float64{total, mean / p.Mean.At(0, 0), covered}, []float64{1, 1, 0.95}, 3e-3)
	}
}

func TestQuantileOfAMixtureWithTwoModes(t *testing.T) {
	m := newMixture(2, 1)
	moments := rff.Moments[float32]{Mean: []float32{-5, 5}, Variance: []float32{0, 0}, Rows: 1, Draws: 2}
	m.set(&moments, 0, 0, &noise{variance: []float32{1, 4}}, 0)
	got := []float64{m.quantile(0.025), m.quantile(0.975)}
	z := distuv.UnitNormal.Quantile(0.95)
	reference.Close(t, "bounds", got, []float64{-5 - z, 5 + 2*z}, 1e-4)
}

func TestCalibrateFindsTheNoise(t *testing.T) {
	e := untrained(lik.Gaussian)
	e = New(e.View, e.Members[:1])
	x := randomRows(600)
	y := predict(t, e, x, nil).Mean
	random := rand.New(rand.NewPCG(1, 2))
	y.Apply(func(_, _ int, mean float64) float64 { return mean + 2*random.NormFloat64() }, y)
	trial, err := e.Try(t.Context(), rows.Block[float64]{X: reference.Random(600, 2, 1), Y: blas.NewMatrix(600, 1, y.RawMatrix().Data)}, 1)
	if err != nil {
		t.Fatal(err)
	}
	// The noise has unit variance once standardised, and the network says e⁻².
	best, _, _ := Calibrate(t.Context(), []Trial{trial}, Search{Halvings: 4})
	if logFactor := best[0].Scale + best[0].Tails*best[0].Tails/2; math.Abs(logFactor-2) > 0.2 {
		t.Errorf("the calibration is %+v, want a factor of e² on the variance", best[0])
	}
}

func TestFarRowsGiveWayToIgnorance(t *testing.T) {
	far := mat.NewDense(1, 2, []float64{1000, 0})
	numbers, classes := untrained(lik.Gaussian), untrained(lik.Softmax)
	numbers.Reach, classes.Reach = []float64{1, 1}, []float64{1, 1}
	if sd := math.Sqrt(predict(t, numbers, far, nil).LatentVariance.At(0, 0)); sd < 2*farLimit {
		t.Errorf("the latent sd is %v, want %d target sds or more", sd, farLimit)
	}
	reference.Close(t, "probabilities", predict(t, classes, far, nil).Probabilities.RawRowView(0), classes.Shares, 0.01)
}

func TestStoredEnsembleGivesTheSameBits(t *testing.T) {
	for _, likelihood := range lik.Where((*lik.Family).HasHead) {
		e, archive := untrained(likelihood), modelfile.New("test")
		if err := e.Put(archive); err != nil {
			t.Fatal(err)
		}
		loaded, err := Get(archive)
		if err != nil {
			t.Fatal(err)
		}
		x, y := randomRows(5), mat.NewDense(5, 1, nil)
		if !mat.Equal(predict(t, loaded, x, y).LogDensity, predict(t, e, x, y).LogDensity) {
			t.Errorf("%s: the stored ensemble gives other densities", likelihood)
		}
	}
}

func TestHeaderWithoutInputsIsRefused(t *testing.T) {
	archive := modelfile.New("test")
	empty := map[string]any{"likelihood": "gaussian", "inputs": 0, "reach": []float64{}}
	if err := archive.PutJSON("ensemble", empty); err != nil {
		t.Fatal(err)
	}
	if _, err := Get(archive); err == nil {
		t.Error("an ensemble without inputs was read")
	}
}
