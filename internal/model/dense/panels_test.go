package dense

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

func useSmallPanels(t *testing.T) {
	t.Helper()
	whole, panel := wholeOrder, panelOrder
	wholeOrder, panelOrder = 8, 7
	t.Cleanup(func() { wholeOrder, panelOrder = whole, panel })
}

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context //nolint:containedctx // it is one

	left int
}

func (c *countdown) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

type solver interface {
	Evidence(ctx context.Context, grad, params []float64) (float64, error)
	Sites() Sites
}

// eachSolver runs a test on 30 rows. Its params suit the kernel, and any noise.
func eachSolver(t *testing.T, test func(t *testing.T, newSolver func() solver, params []float64)) {
	t.Helper()
	fn, x := cov.New(cov.Spec{Family: family.RBF}, 2, false), reference.Random(30, 2, 1)
	y := make([]float64, x.Rows)
	for i := range y {
		y[i] = math.Copysign(1, x.Row(i)[0])
	}
	t.Run("exact", func(t *testing.T) {
		test(t, func() solver { return NewRegression(fn, x, y, 1) }, append(fn.Initial(), -2))
	})
	for name, m := range map[string]Method{"laplace": Laplace, "ep": EP, "vi": VI} {
		t.Run(name, func(t *testing.T) {
			test(t, func() solver { return NewInference(m, fn, lik.Probit, x, y, 1) }, fn.Initial())
		})
	}
}

func TestPanelsMatchTheWhole(t *testing.T) {
	eachSolver(t, func(t *testing.T, newSolver func() solver, params []float64) {
		evaluate := func() []float64 {
			grad := make([]float64, len(params))
			value, err := newSolver().Evidence(t.Context(), grad, params)
			if err != nil {
				t.Fatal(err)
			}
			return append(grad, value)
		}
		want := evaluate()
		useSmallPanels(t)
		reference.Close(t, "gradient and value", evaluate(), want, 1e-7)
	})
}

func TestStoppedEvidenceKeepsTheSitesSoFar(t *testing.T) {
	useSmallPanels(t)
	eachSolver(t, func(t *testing.T, newSolver func() solver, params []float64) {
		var without, with int
		for looks := 0; ; looks += 5 {
			s := newSolver()
			_, err := s.Evidence(&countdown{t.Context(), looks}, make([]float64, len(params)), params)
			if err == nil {
				break
			}
			switch alpha := s.Sites().Alpha; {
			case !errors.Is(err, context.Canceled):
				t.Fatalf("after %d looks: %v", looks, err)
			case alpha == nil && with == 0:
				without++
			case alpha == nil || alpha[0] == 0 || math.IsNaN(alpha[0]):
				t.Fatalf("after %d looks, alpha is %v", looks, alpha)
			default:
				with++
			}
		}
		if without < 2 || with < 2 {
			t.Errorf("it stopped %d times before it had sites, and %d times after", without, with)
		}
	})
}

func TestPanelsAddJitter(t *testing.T) {
	useSmallPanels(t)
	var a, l cov.Matrix
	linalg.Resize(&l, 20, 20)
	for i := range linalg.Resize(&a, 20, 20).Data {
		a.Data[i] = 1
	}
	if jitter, err := choleskyJitter(t.Context(), l, a, nil); err != nil || jitter <= 0 || jitter > 1e-8 {
		t.Errorf("a matrix of ones got jitter %g and the error %v", jitter, err)
	}
}

func TestPanelsRefuseAsTheWholeDoes(t *testing.T) {
	var a, l cov.Matrix
	linalg.Resize(&l, 20, 20)
	linalg.Identity(linalg.Resize(&a, 20, 20))
	a.Row(19)[0] = 2
	_, want := choleskyJitter(t.Context(), l, a, nil)
	useSmallPanels(t)
	if _, err := choleskyJitter(t.Context(), l, a, nil); err == nil || err.Error() != want.Error() {
		t.Errorf("got the error %q, want %q", err, want)
	}
}

func TestLateFactorisationGivesTheSameAnswers(t *testing.T) {
	useSmallPanels(t)
	fn, x := cov.New(cov.Spec{Family: family.RBF}, 2, false), reference.Random(30, 2, 1)
	r := NewRegression(fn, x, reference.Random(30, 1, 2).Data, 1)
	if _, err := r.Evidence(t.Context(), nil, append(fn.Initial(), -2)); err != nil {
		t.Fatal(err)
	}
	variances := func(ctx context.Context) []float64 {
		q, err := NewPosteriorBy(ctx, fn, fn.Initial(), x, r.Sites(), 1)
		if err != nil {
			t.Fatal(err)
		}
		variance := make([]float64, x.Rows)
		q.Latent(linalg.Column(make([]float64, x.Rows)), linalg.Column(variance), x)
		return variance
	}
	reference.Close(t, "variances", variances(&countdown{t.Context(), 3}), variances(t.Context()), 0)
}

func TestFailedLateFactorisationExplainsNothing(t *testing.T) {
	useSmallPanels(t)
	const n = 30
	fn := cov.New(cov.Spec{Family: family.RBF}, 2, false)
	improper := Sites{Alpha: make([]float64, n), Precision: slices.Repeat([]float64{-2}, n)}
	q, err := NewPosteriorBy(&countdown{t.Context(), 0}, fn, fn.Initial(), reference.Random(n, 2, 1), improper, 1)
	if err != nil {
		t.Fatal(err)
	}
	b := reference.Random(n, 1, 2)
	q.Explain(b)
	reference.Close(t, "R·b", b.Data, make([]float64, n), 0)
}
