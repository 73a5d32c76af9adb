package gp_test

import (
	"encoding/csv"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// readCase reads a file of the command's awkward tables, whose README gives the
// limits used here.
func readCase(t *testing.T, name, file string) table {
	t.Helper()
	f, err := os.Open(filepath.Join("..", "cmd", "arcgp", "testdata", "cases", name, file))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	n, inputs := len(records)-1, len(records[0])-1
	all := mat.NewDense(n, inputs+1, nil)
	for i, record := range records[1:] {
		for j, text := range record {
			v, err := strconv.ParseFloat(text, 64)
			if err != nil {
				v = float64(slices.Index([]string{"no", "yes"}, text))
			}
			all.Set(i, j, v)
		}
	}
	return table{mat.DenseCopyOf(all.Slice(0, n, 0, inputs)), mat.DenseCopyOf(all.Slice(0, n, inputs, inputs+1))}
}

func fitCase(t *testing.T, name string, c gp.Config) (*gp.Model, table) {
	t.Helper()
	return fit(t, readCase(t, name, "train.csv"), c), readCase(t, name, "test.csv")
}

func medianSD(p *gp.Prediction) float64 {
	variance := slices.Sorted(slices.Values(p.Variance.RawMatrix().Data))
	return math.Sqrt(variance[len(variance)/2])
}

func mustBeGood(t *testing.T, m *gp.Model, test table) *gp.Prediction {
	t.Helper()
	p, s := evaluate(t, m, test)
	if !(s.RMSE <= 0.2 && s.Coverage95 >= 0.88 && medianSD(p) <= 0.3) {
		t.Errorf("RMSE %.3g, coverage %.3g, median sd %.3g", s.RMSE, s.Coverage95, medianSD(p))
	}
	return p
}

var regressionCases = map[string]func(t *testing.T, c gp.Config){
	"duplicate-rows":  good("duplicate-rows"),
	"constant-column": good("constant-column"),
	"unix-time":       good("unix-time"),
	"mixed-units": func(t *testing.T, c gp.Config) {
		var means [2][]float64
		for i, name := range []string{"clean", "mixed-units"} {
			m, test := fitCase(t, name, c)
			for _, v := range mustBeGood(t, m, test).Mean.RawMatrix().Data {
				means[i] = append(means[i], v-1e8*float64(i))
			}
		}
		reference.Close(t, "mean", means[1], means[0], 2e-4)
	},
	"noise-free": func(t *testing.T, c gp.Config) {
		for _, c.Kernel = range []gp.Kernel{{}, gp.RBF()} {
			m, test := fitCase(t, "noise-free", c)
			if p, s := evaluate(t, m, test); !(s.RMSE <= 0.02 && mat.Min(p.LatentVariance) >= 0) {
				t.Errorf("kernel %q: RMSE %g, least variance %g", c.Kernel, s.RMSE, mat.Min(p.LatentVariance))
			}
		}
	},
	"constant-target": func(t *testing.T, c gp.Config) {
		m, test := fitCase(t, "constant-target", c)
		if p, s := evaluate(t, m, test); !(s.RMSE <= 1e-6 && mat.Max(p.Variance) <= 0.01 && !math.IsInf(s.MNLL, 0)) {
			t.Errorf("got %+v and variances up to %g", s, mat.Max(p.Variance))
		}
	},
	"far-from-data": func(t *testing.T, c gp.Config) {
		m, test := fitCase(t, "far-from-data", c)
		near := mustBeGood(t, m, test.rows(0, 200))
		far, s := evaluate(t, m, test.rows(200, 400))
		if s.Coverage95 < 0.88 || medianSD(far) < 3*medianSD(near) {
			t.Errorf("far rows have coverage %g and sd %g, near ones sd %g", s.Coverage95, medianSD(far), medianSD(near))
		}
		if slices.Contains(near.Outside, true) || slices.Contains(far.Outside, false) {
			t.Error("Outside does not mark exactly the far rows")
		}
	},
	"origin-grid": func(t *testing.T, c gp.Config) {
		for _, c.Kernel = range []gp.Kernel{{}, gp.ArcCosine(0), gp.ArcCosine(1), gp.ArcCosine(2)} {
			m, test := fitCase(t, "origin-grid", c)
			if mean := mustBeGood(t, m, test).Mean.At(0, 0); math.Abs(mean-2) > 0.3 {
				t.Errorf("kernel %q: the mean at the origin is %g", c.Kernel, mean)
			}
		}
	},
}

func good(name string) func(*testing.T, gp.Config) {
	return func(t *testing.T, c gp.Config) {
		m, test := fitCase(t, name, c)
		mustBeGood(t, m, test)
	}
}

func TestRegressionCases(t *testing.T) {
	trainsForAccuracy(t)
	singular := []string{"duplicate-rows", "constant-target"}
	for _, c := range []struct {
		config gp.Config
		cases  []string
	}{
		{gp.Config{Method: gp.Exact{}}, slices.Sorted(maps.Keys(regressionCases))},
		{gp.Config{Method: gp.CG{}}, append([]string{"noise-free", "far-from-data"}, singular...)},
		{gp.Config{Method: gp.Laplace{}, Likelihood: gp.StudentT()}, append([]string{"noise-free"}, singular...)},
		{gp.Config{Method: gp.VI{}, Likelihood: gp.StudentT()}, singular},
	} {
		for _, name := range c.cases {
			t.Run(c.config.Method.String()+"/"+name, func(t *testing.T) { regressionCases[name](t, c.config) })
		}
	}
}

func TestLabelCase(t *testing.T) {
	trainsForAccuracy(t)
	for _, method := range []gp.Method{gp.Laplace{}, gp.EP{}, gp.VI{}} {
		for _, l := range []gp.Likelihood{gp.Probit(), gp.Logit()} {
			m, test := fitCase(t, "text-labels", gp.Config{Method: method, Likelihood: l})
			if _, s := evaluate(t, m, test); !(s.ErrorRate <= 0.16 && s.MNLL <= 0.36) || m.Report().Notices != nil {
				t.Errorf("%s, %s: got %+v and notices %q", method, l, s, m.Report().Notices)
			}
		}
	}
}
