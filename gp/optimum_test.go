package gp_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

// uniform returns n rows of inputs from 0 to width, with targets f plus noise of the given sd.
func uniform(random *rand.Rand, n, inputs int, width, sd float64, f func(x []float64) float64) table {
	d := table{mat.NewDense(n, inputs, nil), mat.NewDense(n, 1, nil)}
	for i := range n {
		for j := range inputs {
			d.x.Set(i, j, width*random.Float64())
		}
		d.y.Set(i, 0, f(d.x.RawRowView(i))+sd*random.NormFloat64())
	}
	return d
}

func (d table) with(more table) table {
	all := table{new(mat.Dense), new(mat.Dense)}
	all.x.Stack(d.x, more.x)
	all.y.Stack(d.y, more.y)
	return all
}

func kernel(t *testing.T, text string) gp.Kernel {
	t.Helper()
	k, err := gp.ParseKernel(text)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func parameter(t *testing.T, m *gp.Model, name string) gp.Parameter {
	t.Helper()
	all := m.Report().Parameters
	i := slices.IndexFunc(all, func(p gp.Parameter) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("%s is not among %+v", name, all)
	}
	return all[i]
}

func cycle(x, period float64) float64 { return math.Sin(2 * math.Pi * x / period) }

func TestPeriodsAreFound(t *testing.T) {
	trainsForAccuracy(t)
	for name, c := range map[string]struct {
		kernel      string
		rows        int
		width, rmse float64
		even        bool
		f           func(t float64) float64
	}{
		"under a row a cycle":   {"periodic", 120, 200, 0.13, false, func(t float64) float64 { return cycle(t, 0.9) }},
		"strong third harmonic": {"periodic", 150, 100, 0.14, false, func(t float64) float64 { return 0.3*cycle(t, 13) + cycle(t+1, 13.0/3) }},
		"no fundamental":        {"periodic", 150, 100, 0.14, false, func(t float64) float64 { return cycle(t, 4.5) + 0.7*cycle(t, 3) }},
		"few cycles":            {"periodic", 40, 20, 0.15, false, func(t float64) float64 { return math.Exp(cycle(t, 9)) }},
		"three cycles":          {"periodic+periodic+periodic", 200, 300, 0.14, false, func(t float64) float64 { return cycle(t, 7) + cycle(t, 29.5) + 0.4*cycle(t, 2.3) }},
		"under a trend":         {"periodic+rbf", 150, 100, 0.14, false, func(t float64) float64 { return 0.4*cycle(t, 3.7) + 5*math.Sin(t*t/900) }},
		"drifting":              {"periodic*rbf", 150, 100, 0.15, false, func(t float64) float64 { return cycle(t, 6) * (0.3 + t/60) }},
		"beside a known one":    {"periodic(period=7)+periodic", 150, 300, 0.14, false, func(t float64) float64 { return 3*cycle(t, 7) + 0.4*cycle(t, 11) }},
		"from a rough start":    {"periodic(period~7)", 40, 900, 0.15, false, func(t float64) float64 { return cycle(t, 7.4) }},
		"even times":            {"periodic+linear", 140, 140, 0.13, true, func(t float64) float64 { return cycle(t, 7) + cycle(t, 3.5) + t/20 }},
	} {
		f, random := func(x []float64) float64 { return c.f(x[0]) }, rng.New(1)
		train := uniform(random, c.rows, 1, c.width, 0.1, func(x []float64) float64 {
			if c.even {
				x[0] = math.Floor(x[0])
			}
			return f(x)
		})
		test := uniform(random, 200, 1, c.width, 0.1, func(x []float64) float64 {
			if c.even {
				x[0] = math.Floor(x[0] + c.width/2)
			}
			return f(x)
		})
		m := fit(t, train, gp.Config{Kernel: kernel(t, c.kernel)})
		if _, s := evaluate(t, m, test); !(s.RMSE <= c.rmse && s.Coverage95 >= 0.85) {
			t.Errorf("%s: got %+v from %v", name, s, m.Report().Settings)
		}
	}
}

func TestFewRowsAreCovered(t *testing.T) {
	trainsForAccuracy(t)
	cases := []struct {
		inputs int
		sd     float64
		f      func(x []float64) float64
	}{
		{1, 0.1, func(x []float64) float64 { return math.Sin(8 * x[0]) }},
		{1, 0.5, func(x []float64) float64 { return math.Exp(2 * x[0]) }},
		{2, 0, func(x []float64) float64 { return math.Sin(4*x[0]) * math.Cos(3*x[1]) }},
		{4, 0.2, func(x []float64) float64 { return x[0] + 2*x[1]*x[2] }},
	}
	const repeats = 20
	for _, n := range []int{5, 10, 20} {
		random := rng.New(uint64(n))
		var coverage float64
		for range repeats {
			for _, c := range cases {
				m := fit(t, uniform(random, n, c.inputs, 1, c.sd, c.f), gp.Config{})
				_, s := evaluate(t, m, uniform(random, 100, c.inputs, 1, c.sd, c.f))
				coverage += s.Coverage95 / float64(repeats*len(cases))
			}
		}
		t.Logf("%d rows: %.3f", n, coverage)
		if coverage < 0.9 || coverage > 0.98 {
			t.Errorf("with %d rows the intervals hold %.3f of new ones", n, coverage)
		}
	}
}

func TestEqualTargetsLeaveDoubt(t *testing.T) {
	for _, value := range []float64{0, -2e6} {
		m := fit(t, uniform(rng.New(1), 4, 1, 1, 0, func([]float64) float64 { return value }), gp.Config{})
		p, _ := evaluate(t, m, table{mat.NewDense(1, 1, []float64{9}), mat.NewDense(1, 1, nil)})
		if p.Mean.At(0, 0) != value || medianSD(p) < 0.01*max(1, -value) || !noticed(m, "a guess") {
			t.Errorf("targets of %g give %g ± %g, and the notices %q", value, p.Mean.At(0, 0), medianSD(p), m.Report().Notices)
		}
	}
}

func hill(x []float64) float64 { return math.Sin(x[0]) + math.Cos(x[1]) }

func TestNearCopiesChangeLittle(t *testing.T) {
	random := rng.New(1)
	d, test := uniform(random, 40, 2, 4, 0.3, hill), uniform(random, 50, 2, 4, 0.3, hill)
	want, _ := evaluate(t, fit(t, d, gp.Config{}), test)
	for _, c := range []struct{ dx, dy float64 }{{0, 0}, {2e-4, 0}, {0, 1e-3}, {1e-2, 1e-3}} {
		moved := d.rows(0, 40)
		moved.x.Apply(func(_, _ int, v float64) float64 { return v + c.dx*random.NormFloat64() }, moved.x)
		moved.y.Apply(func(_, _ int, v float64) float64 { return v + c.dy*random.NormFloat64() }, moved.y)
		got, _ := evaluate(t, reload(t, fit(t, d.with(moved), gp.Config{})), test)
		if !mat.EqualApprox(got.Upper95, want.Upper95, 0.1) {
			t.Errorf("with copies off by %v the median sd is %g, and without %g", c, medianSD(got), medianSD(want))
		}
	}
}

func TestReplicatesAreNotCopies(t *testing.T) {
	for _, sd := range []float64{0.003, 0.3} {
		random := rng.New(1)
		d := uniform(random, 60, 2, 4, sd, hill)
		again := d.rows(0, 60)
		again.y.Apply(func(i, _ int, _ float64) float64 { return hill(d.x.RawRowView(i)) + sd*random.NormFloat64() }, again.y)
		m := fit(t, d.with(again), gp.Config{})
		if got := parameter(t, m, "noise sd").Value; math.Abs(got/sd-1) > 0.25 || m.Report().Settings["copies of rows, left out"] != "" {
			t.Errorf("noise of sd %g gives %v", sd, m.Report().Settings)
		}
	}
}

func TestWildValues(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	random := rng.New(1)
	test := uniform(random, 100, 2, 6, 0.1, hill)
	for _, value := range []float64{-999, 1e12} {
		d := uniform(random, 60, 2, 6, 0.1, hill)
		d.x.Set(3, 1, value)
		m := fit(t, d, gp.Config{})
		if _, s := evaluate(t, m, test); s.RMSE > 0.2 || !noticed(m, "input 1 reaches") {
			t.Errorf("an input of %g gives %+v and the notices %q", value, s, m.Report().Notices)
		}
	}
	for _, c := range []struct {
		rows  int
		shift float64
	}{{0, 0}, {2, 3}, {12, 1e6}} {
		d := uniform(random, 100, 2, 6, 0.1, hill)
		for i := range c.rows {
			d.y.Set(i, 0, d.y.At(i, 0)+c.shift)
		}
		if m := fit(t, d, gp.Config{}); noticed(m, "student-t") != (c.rows > 0) {
			t.Errorf("%d targets off by %g give the notices %q", c.rows, c.shift, m.Report().Notices)
		}
	}
}

func TestBoundsAreNoticed(t *testing.T) {
	d := uniform(rng.New(1), 30, 1, 1, 0, func(x []float64) float64 { return x[0] })
	if m := fit(t, d, gp.Config{Kernel: gp.Linear()}); !noticed(m, "noise sd ended at its lower bound") {
		t.Errorf("an exact line gives the notices %q", m.Report().Notices)
	}
	d = uniform(rng.New(1), 60, 1, 1, 0.001, func(x []float64) float64 { return x[0] })
	if m := fit(t, d, gp.Config{Kernel: kernel(t, "rbf(length=150)")}); !noticed(m, "bound for rbf.variance") {
		t.Errorf("too long a length scale gives the notices %q", m.Report().Notices)
	}
}

func TestEveryMethodHonoursArguments(t *testing.T) {
	k := kernel(t, "periodic(1, period=3.5, length=1, variance=2)*rbf(0, 1, length=40, variance=1, ard=off)")
	for _, c := range []gp.Config{
		{Method: gp.Exact{}}, {Method: gp.CG{}}, {Method: gp.SGPR{Inducing: 8}}, {Method: gp.SVGP{Inducing: 8}},
		{Method: gp.VI{}, Likelihood: gp.StudentT()}, {Method: gp.EP{}, Likelihood: gp.Probit()},
	} {
		c.Kernel, c.Training = k, svi.Config{Steps: 15}
		d := waveFor(c.Likelihood, 20)
		m := fit(t, d, c)
		loaded := reload(t, m)
		if p := parameter(t, loaded, "periodic.period[1]"); p.Value != 3.5 || !p.Fixed {
			t.Errorf("%s reports %+v", c.Method, p)
		}
		want, _ := evaluate(t, m, d)
		if got, _ := evaluate(t, loaded, d); !mat.EqualApprox(got.LogDensity, want.LogDensity, 1e-9) {
			t.Errorf("%s answers otherwise when loaded", c.Method)
		}
	}
	_, err := gp.Fit(t.Context(), generate(9, 1, wave).data(), gp.Config{Method: gp.VFF{}, Kernel: kernel(t, "matern32(0)")})
	mustMention(t, err, "without arguments")
	_, err = gp.Fit(t.Context(), generate(9, 1, wave).data(), gp.Config{Kernel: kernel(t, "rbf(2)")})
	mustMention(t, err, `no input "2"; the inputs are 0, 1`)
}

func TestParametersAreInTheUsersUnits(t *testing.T) {
	d := generate(30, 1, wave)
	scaled := d.rows(0, 30)
	scaled.x.Scale(1000, scaled.x)
	scaled.y.Scale(10, scaled.y)
	for variance, method := range map[string]gp.Method{"matern32.variance": gp.Exact{}, "matern32.variance[0]": gp.VFF{Inducing: 8}} {
		c := gp.Config{Method: method, Kernel: gp.Matern32()}
		small, large := fit(t, d, c), fit(t, scaled, c)
		for name, want := range map[string]float64{variance: 100, "matern32.length[0]": 1000, "noise sd": 10} {
			if got := parameter(t, large, name).Value / parameter(t, small, name).Value; math.Abs(got/want-1) > 0.01 {
				t.Errorf("%s: %s grows %g times, want %g", method, name, got, want)
			}
		}
	}
}

func TestMinibatchesKeepAPeriod(t *testing.T) {
	trainsForAccuracy(t)
	random := rng.New(1)
	f := func(x []float64) float64 { return cycle(x[0], 1.3) }
	c := gp.Config{Method: gp.SVGP{Inducing: 24}, Kernel: gp.Periodic(), Training: svi.Config{Steps: 300}}
	m := fit(t, uniform(random, 200, 1, 200, 0.1, f), c)
	if _, s := evaluate(t, m, uniform(random, 100, 1, 200, 0.1, f)); s.RMSE > 0.14 {
		t.Errorf("got %+v from %v", s, m.Report().Settings)
	}
}

func TestAPeriodThatNoRowsCanShowGetsANotice(t *testing.T) {
	x, y := mat.NewDense(24, 1, nil), mat.NewDense(24, 1, nil)
	for month := range 24 {
		x.Set(month, 0, 30*float64(month))
		y.Set(month, 0, math.Sin(2*math.Pi*float64(month)/12))
	}
	for text, want := range map[string]bool{"periodic(period=12)": true, "periodic(period~12)": true, "periodic(period=360)": false, "periodic": false} {
		m := must(gp.Fit(t.Context(), svi.InMemory(x, y), gp.Config{Kernel: must(gp.ParseKernel(text))}))
		if noticed(m, "is 12, which is less than the distance between any two rows") != want {
			t.Errorf("%s gives the notices %q", text, m.Report().Notices)
		}
	}
}
