package ensemble

import (
	"math"
	"testing"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// TestDensityOfDistantComponents takes targets at which one component's density
// underflows, or the other's, or both.
func TestDensityOfDistantComponents(t *testing.T) {
	moments := rff.Moments[float32]{Mean: []float32{-40, 40}, Variance: []float32{1, 1}, Rows: 1, Draws: 2}
	m, n := newMixture(2, 1), &noise{variance: []float32{2, 2}}
	m.set(&moments, 0, 0, n, 1)
	for _, z := range []float64{-200, -41, 30, 200} {
		r := (math.Abs(z) - 40) / 2
		want := -r*r/2 - math.Log(4) - lik.LogTwoPi/2
		if got := m.logDensity(z); !(math.Abs(got-want) < 1e-5*math.Abs(want)) {
			t.Errorf("the log density at %v is %v, want %v", z, got, want)
		}
	}
}
