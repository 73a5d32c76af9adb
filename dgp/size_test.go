package dgp

import (
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/svi"
)

// A thread that predicts rows of 3,000 numbers takes 15 MiB or more, so the least cap has room for two.
func TestThreadsSuitTheMemory(t *testing.T) {
	trains(t)
	d, _ := awkward{rows: 3, inputs: 3000}.table()
	source := svidata.Source(d.data())
	for memory, want := range map[int64]struct{ least, most float64 }{rows.LeastCap: {1, 2}, 1 << 32: {8, 8}} {
		c := Config{Ensemble: 1, Features: 16, Training: svi.Config{Steps: 1, Threads: 8}}
		f, err := newFitter(t.Context(), source, &c)
		if err != nil {
			t.Fatal(err)
		}
		if f.plan, err = plan.Open(t.Context(), source, c.Training, c.settings()); err != nil {
			t.Fatal(err)
		}
		if err := f.setLimits(source, memory, f.plan); err != nil {
			t.Fatal(err)
		}
		m, err := f.auto(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		between(t, "the fit's threads", float64(f.Threads), want.least, want.most)

		f.Threads = 8
		member := &run{candidate: candidate{Spec: m.ensemble.Members[0].Spec, width: 3000}}
		mixtures := [][]*run{slices.Repeat([]*run{member}, 3)}
		between(t, "the threads that judge", float64(f.judgingThreads(mixtures)), want.least, want.most)
	}
}
