package gp_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func save(t *testing.T, m *gp.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func reload(t *testing.T, m *gp.Model) *gp.Model {
	t.Helper()
	loaded, err := gp.Load(bytes.NewReader(save(t, m)))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// numbers returns all that p says about row i.
func numbers(p *gp.Prediction, i int) []float64 {
	var all []float64
	for _, m := range []*mat.Dense{p.Mean, p.Variance, p.LatentVariance, p.Lower95, p.Upper95, p.Probabilities, p.LogDensity} {
		if m != nil {
			all = append(all, m.RawRowView(i)...)
		}
	}
	return all
}

func TestRowsAreIndependentAndSurviveSaving(t *testing.T) {
	eachDenseMethod(t, func(t *testing.T, c gp.Config) {
		m, test := fit(t, waveFor(c.Likelihood, 15), c), waveFor(c.Likelihood, 260)
		test.x.SetRow(1, []float64{math.MaxFloat64, -1e300})
		loaded := reload(t, m)
		if !slices.Equal(save(t, loaded), save(t, m)) {
			t.Error("loading and saving changes the file")
		}
		all, _ := evaluate(t, m, test)
		for _, i := range []int{0, 1, 255, 259} {
			alone, _ := evaluate(t, loaded, test.rows(i, i+1))
			reference.Close(t, "prediction", numbers(alone, 0), numbers(all, i), 1e-9)
		}
	})
}

func TestBadPredictionInputs(t *testing.T) {
	d := waveFor(gp.Probit(), 4)
	m := fit(t, d, gp.Config{Likelihood: gp.Probit(), Training: svi.Config{Steps: 1}})
	row, label := d.rows(0, 1).x, d.rows(0, 1).y
	for words, c := range map[string][2]mat.Matrix{
		"no rows":                   {nil, label},
		"no rows to":                {(*mat.Dense)(nil), label},
		"no targets":                {row, nil},
		"trained on 2":              {label, label},
		"+Inf at row 0, column 1":   {mat.NewDense(1, 2, []float64{0, math.Inf(1)}), label},
		"4×1, but should be 1×1":    {row, d.y},
		"a class index from 0 to 1": {row, mat.NewDense(1, 1, []float64{-1})},
	} {
		_, err := m.Evaluate(t.Context(), c[0], c[1])
		mustMention(t, err, words)
	}
}

func TestLoadValidates(t *testing.T) {
	const n = 5
	put := func(name string, values ...float64) func(*modelfile.Archive, *gp.Report) {
		return func(a *modelfile.Archive, _ *gp.Report) { modelfile.Put(a, "target0_"+name, values) }
	}
	for words, c := range map[string]struct {
		method gp.Method
		spoil  func(*modelfile.Archive, *gp.Report)
	}{
		"unknown method":    {gp.Exact{}, func(_ *modelfile.Archive, r *gp.Report) { r.Method = "guess" }},
		"not gaussian":      {gp.Exact{}, func(_ *modelfile.Archive, r *gp.Report) { r.Method = "ep" }},
		"unknown name":      {gp.Exact{}, func(_ *modelfile.Archive, r *gp.Report) { r.Kernel = "rfb" }},
		"-1 inputs":         {gp.Exact{}, func(_ *modelfile.Archive, r *gp.Report) { r.Inputs = -1 }},
		"3 classes":         {gp.Exact{}, func(_ *modelfile.Archive, r *gp.Report) { r.Classes = 3 }},
		"target0_x":         {gp.CG{}, func(_ *modelfile.Archive, r *gp.Report) { r.Rows = 1 }},
		"scale_y: column 1": {gp.Exact{}, func(a *modelfile.Archive, _ *gp.Report) { modelfile.Put(a, "scale_y", make([]float64, 4), 4, 1) }},
		"anchors":           {gp.CG{}, func(a *modelfile.Archive, _ *gp.Report) { modelfile.Put(a, "target0_anchors", []int64{n}) }},
		"kernel parameter":  {gp.Exact{}, put("theta", 0, 1000, 0)},
		"likelihood's":      {gp.Exact{}, put("likelihood", 1000)},
		"target0_alpha":     {gp.Exact{}, put("alpha", 1)},
		"positive definite": {gp.Exact{}, put("precision", slices.Repeat([]float64{-1e9}, n)...)},
	} {
		m := fit(t, generate(n, 1, wave), gp.Config{Method: c.method, Training: svi.Config{Steps: 1}})
		a, err := modelfile.Read(bytes.NewReader(save(t, m)))
		if err != nil {
			t.Fatal(err)
		}
		report := m.Report()
		c.spoil(a, &report)
		var file bytes.Buffer
		if a.PutJSON("report", report) != nil || a.Write(&file) != nil {
			t.Fatal("cannot write the spoilt file")
		}
		_, err = gp.Load(&file)
		mustMention(t, err, words)
	}
}

func TestCovarianceAndSamples(t *testing.T) {
	d := generate(15, 1, func(x []float64, e float64) float64 { return 50 + 2*wave(x, e) })
	m := fit(t, d, gp.Config{})
	x := mat.NewDense(4, 2, []float64{0, 0, 3, 0, 3.2, 0, 3.2, 0}) // the repeated row makes it singular
	p, predictErr := m.Predict(t.Context(), x)
	covariance, covarianceErr := m.Covariance(t.Context(), x, 0)
	draws, sampleErr := m.DrawAt(t.Context(), x, 0, 10000, 1)
	if predictErr != nil || covarianceErr != nil || sampleErr != nil {
		t.Fatal(predictErr, covarianceErr, sampleErr)
	}
	var observed mat.SymDense
	stat.CovarianceMatrix(&observed, draws.T(), nil)
	for i := range 4 {
		reference.Close(t, "variance", []float64{covariance.At(i, i)}, p.LatentVariance.RawRowView(i), 1e-9)
		reference.Close(t, "mean of the draws", []float64{stat.Mean(draws.RawRowView(i), nil) - p.Mean.At(i, 0)}, []float64{0}, 0.06)
		reference.Close(t, "covariance of the draws", mat.Row(nil, i, &observed), mat.Row(nil, i, covariance), 0.04)
	}

	_, err := m.Covariance(t.Context(), x, 1)
	mustMention(t, err, "no target 1")
	_, err = m.DrawAt(t.Context(), x, 0, 0, 1)
	mustMention(t, err, "cannot draw 0")
	_, err = m.DrawAt(t.Context(), x, 0, math.MaxInt, 1)
	mustMention(t, err, "memory")
	_, err = fit(t, d, gp.Config{Method: gp.CG{}, Training: svi.Config{Steps: 1}}).Covariance(t.Context(), x, 0)
	mustMention(t, err, "exact, laplace, ep or vi would")
}

func TestMethodsAgreeUnderGaussianNoise(t *testing.T) {
	d, test := generate(30, 1, wave), generate(5, 2, wave)
	want, _ := evaluate(t, fit(t, d, gp.Config{Method: gp.Exact{}}), test)
	for tolerance, method := range map[float64]gp.Method{0: gp.VI{}, 0.03: gp.CG{}} {
		got, _ := evaluate(t, fit(t, d, gp.Config{Method: method}), test)
		reference.Close(t, method.String(), got.Upper95.RawMatrix().Data, want.Upper95.RawMatrix().Data, tolerance)
	}
}
