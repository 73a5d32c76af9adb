package gp

import (
	"context"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/svi"
)

// troubled is Exact with the troubles that no small table is sure to cause.
type troubled struct{ Exact }

func (troubled) fit(ctx context.Context, p *problem) (*part, error) {
	h := newHyperparameters(p.fn, p.likelihood)
	return p.fitSites(ctx, h, func(o observations) (evidence, func() outcome) {
		r := dense.NewRegression(h.fn, o.x, o.y, 1)
		return r.Evidence, func() outcome { return outcome{sites: r.Sites(), jitter: 1e-7} }
	})
}

func TestTroublesAreReported(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, 5, 8, 13})
	m, err := Fit(t.Context(), svi.InMemory(x, x), Config{Method: troubled{}, Training: svi.Config{Steps: 1}})
	if err != nil {
		t.Fatal(err)
	}
	notices := strings.Join(m.Report().Notices, "\n")
	for _, want := range []string{"jitter of 1.0e-07", "target 2: the exact iteration had not converged"} {
		if !strings.Contains(notices, want) {
			t.Errorf("the notices do not say %q:\n%s", want, notices)
		}
	}
}
