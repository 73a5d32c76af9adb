package ensemble

import (
	"testing"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// The moments of what is never negative follow from its CDF alone.
func TestMomentsAboveAFloorAreThoseOfTheCDF(t *testing.T) {
	for name, c := range map[string]struct {
		target scale.Target
		means  []float32
	}{
		"mostly zero":    {scale.Target{Unit: 2, Floor: true}, []float32{0.1, 0.3}},
		"a mean below":   {scale.Target{Unit: 2, Floor: true}, []float32{-1, 1}},
		"far above":      {scale.Target{Unit: 2, Floor: true}, []float32{3, 8}},
		"shifted in log": {scale.Target{Unit: 0.4, Log: true, Shift: 1, Floor: true}, []float32{0.2, 0.6}},
	} {
		e := &Ensemble{View: &View{Targets: []scale.Target{c.target}}, Members: []Member{untrained(lik.Gaussian).Members[0]}}
		e.once.Do(func() {})
		e.components, e.noise, e.tails = 2, [][]float32{{1, 1}}, []float64{0, 0}
		n, m := e.noiseOf(0, Calibration{}), newMixture(2, 1)
		d := m.distribution(&rff.Moments[float32]{Mean: c.means, Variance: []float32{0.1, 0.1}, Rows: 1, Draws: 2}, 0, 0, &n, 0)

		const step = 0.01
		var first, second float64
		for y := step / 2; y < 300; y += step {
			beyond := max(1-d.CDF(y)-2e-7, 0) // less what rounding may leave
			first += beyond * step
			second += 2 * y * beyond * step
		}
		mean, _, spread := d.moments()
		variance := spread.Variance
		reference.Close(t, name, []float64{first / mean, (second - first*first) / variance}, []float64{1, 1}, 0.02)
		if lower, upper := d.interval(); lower < 0 || d.CDF(-1e-9) != 0 || d.CDF(upper) < 0.9749 {
			t.Errorf("%s: the interval is %v to %v, which holds up to %v", name, lower, upper, d.CDF(upper))
		}
	}
}
