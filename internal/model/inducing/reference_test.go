package inducing

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// inMemory returns the rows in one block.
func inMemory(x Matrix, y []float64) Rows {
	return func(_ context.Context, visit func(Matrix, []float64, lik.Rows) error) error {
		return visit(x, y, lik.Rows{})
	}
}

// batchOf returns the given rows, or all of them, as the trainer would.
func batchOf(x Matrix, y []float64, rows ...int) *svi.Batch[float64] {
	b := &svi.Batch[float64]{PoolX: x, PoolY: linalg.Column(y), Global: 1}
	for i := range y {
		if rows == nil || slices.Contains(rows, i) {
			b.Indices = append(b.Indices, int32(i))
		}
	}
	b.Local = float64(len(y)) / float64(len(b.Indices))
	return b
}

func marginals(p *Posterior, x Matrix) (mean, variance []float64) {
	m, v := blas.NewMatrix[float64](x.Rows, len(p.Q.Excess), nil), blas.NewMatrix[float64](x.Rows, len(p.Q.Excess), nil)
	p.Latent(m, v, x)
	return m.Data, v.Data
}

func product(tA, tB blas.Transpose, a, b Matrix) Matrix {
	rows, cols := a.Rows, b.Cols
	if tA {
		rows = a.Cols
	}
	if tB {
		cols = b.Rows
	}
	c := blas.NewMatrix[float64](rows, cols, nil)
	blas.Gemm(tA, tB, 1, a, b, 0, c, nil)
	return c
}

func referencePoints(c reference.Case) (Points, []float64) {
	z := c.Params.Matrix("z")
	kernel := cov.New(must(cov.Parse(c.Inputs.Text("kernel"))), z.Cols, false)
	return Points{Kernel: kernel, Count: z.Rows, Inputs: z.Cols}, c.Params.Floats("log_variance", "log_lengthscales", "z")
}

// checkGradient compares the gradient of a loss with that of the case's bound,
// for those of the keys that the case has.
func checkGradient(t *testing.T, c reference.Case, grad []float64) {
	t.Helper()
	var want []float64
	for _, key := range []string{"log_variance", "log_lengthscales", "z", "log_noise", "log_scale2", "log_nu"} {
		if c.Params.Has(key) {
			want = append(want, c.Expected.Floats("gradient/"+key)...)
		}
	}
	vector.Scale(want, want, -1)
	reference.Close(t, "gradient", grad, want, c.Tolerance)
}

func checkPosterior(t *testing.T, c reference.Case, p *Posterior) {
	t.Helper()
	mean, variance := marginals(p, c.Inputs.Matrix("x_test"))
	c.Check(t, "test_mean", mean...)
	c.Check(t, "test_var", variance...)
	if c.Expected.Has("u_mean") {
		covariance := linalg.Clone(p.Q.Excess[0])
		linalg.AddDiagonal(covariance, 1)
		c.Check(t, "u_mean", product(blas.NoTrans, blas.Trans, p.root, p.Q.Mean).Data...)
		c.Check(t, "u_cov", product(blas.NoTrans, blas.Trans, product(blas.NoTrans, blas.NoTrans, p.root, covariance), p.root).Data...)
	}
}

func checkCollapsed(t *testing.T, c reference.Case, f Features, params []float64) {
	t.Helper()
	params = append(params, c.Params.Float("log_noise"))
	bound := NewCollapsed(f, inMemory(c.Inputs.Matrix("x"), c.Inputs.Floats("y")), 0)
	grad := make([]float64, len(params))
	value := -must(bound.Loss(t.Context(), grad, params))
	c.Check(t, "bound", value)
	if exact := c.Expected.Float("exact_log_marginal"); value > exact {
		t.Errorf("the bound %g exceeds the evidence %g", value, exact)
	}
	checkGradient(t, c, grad)
	checkPosterior(t, c, bound.Posterior())
}

func TestCollapsedReference(t *testing.T) {
	reference.Run(t, "sparse.json", "sgpr", func(t *testing.T, c reference.Case) {
		points, params := referencePoints(c)
		checkCollapsed(t, c, points, params)
	})
}

func TestFourierReference(t *testing.T) {
	reference.Run(t, "vff.json", "matern", func(t *testing.T, c reference.Case) {
		basis := FourierBasis{
			Order:       must(cov.Parse(c.Inputs.Text("kernel"))).Family.MarkovOrder,
			Frequencies: c.Inputs.Int("frequencies"), From: c.Inputs.Float("a"), To: c.Inputs.Float("b"),
		}
		features, params, x := Additive{basis}, c.Params.Floats("log_variance", "log_lengthscales"), c.Inputs.Matrix("x_test")
		kuu, kuf := blas.NewMatrix[float64](basis.Size(), basis.Size(), nil), blas.NewMatrix[float64](basis.Size(), x.Rows, nil)
		features.covariances(1).gram(kuu, params, 0)
		features.covariances(1).cross(kuf, params, x)
		c.Check(t, "kuu", kuu.Data...)
		c.Check(t, "ku_test", kuf.Data...)
		checkCollapsed(t, c, features, params)
	})
}

// setQ writes into params the natural parameters of N(mean, root·rootᵀ).
func setQ(s *Stochastic, params []float64, f int, mean []float64, root Matrix) {
	inverse := linalg.Clone(root)
	linalg.CholInverse(inverse, nil)
	shift, precision := s.natural(params, f)
	linalg.Gemv(blas.NoTrans, 1, inverse, mean, 0, shift, nil)
	for i := range mean {
		copy(linalg.PackedRow(precision, i), inverse.Row(i))
	}
}

func TestStochasticReference(t *testing.T) {
	reference.Run(t, "sparse.json", "svgp", func(t *testing.T, c reference.Case) {
		points, features := referencePoints(c)
		kind := must(lik.Parse(c.Inputs.Text("likelihood")))
		x, y, mean, root := c.Inputs.Matrix("x"), c.Inputs.Floats("y"), c.Params.Floats("q_mean"), c.Params.Matrix("q_chol")
		s := NewStochastic(points, kind, 1, 0)
		params := s.Problem(features, c.Params.Theta()[points.Kernel.NumParams():], 1).Params
		setQ(s, params, 0, mean, root)
		grad := make([]float64, len(params))
		if c.Expected.Has("elbo_20_nodes") {
			c.Check(t, "elbo_20_nodes", -must(s.Gradient(grad, params, batchOf(x, y))))
		}
		s.rule, s.narrow = lik.Hermite(100), lik.Hermite(100)
		c.Check(t, "batch_elbo", -must(s.Gradient(grad, params, batchOf(x, y, c.Inputs.Ints("batch")...))))
		c.Check(t, "elbo", -must(s.Gradient(grad, params, batchOf(x, y))))
		c.Check(t, "mean", s.out.Mean.Data...)
		c.Check(t, "var", s.out.Variance.Data...)
		checkGradient(t, c, grad[:s.box.Len()])
		noRows := batchOf(x, y)
		noRows.Local = 0
		c.Check(t, "kl", must(s.Gradient(grad, params, noRows)))

		// The reference moves q by its mean and root, so add the divergence's
		// gradient for those to the rows'.
		s.addGradient(grad[:s.box.Len()], batchOf(x, y))
		s.layer.BackwardQ(s.dq, s.d)
		vector.Axpy(s.dq.Mean.Data, mean, 1)
		linalg.Scale(s.dq.Mean, -1)
		c.Check(t, "gradient/q_mean", s.dq.Mean.Data...)
		linalg.Symmetrize(s.dq.Excess[0])
		linalg.AddDiagonal(s.dq.Excess[0], 0.5)
		dRoot := product(blas.NoTrans, blas.NoTrans, s.dq.Excess[0], root)
		linalg.Scale(dRoot, -2)
		for i := range mean {
			clear(dRoot.Row(i)[i+1:])
			dRoot.Row(i)[i] += 1 / math.Abs(root.Row(i)[i])
		}
		c.Check(t, "gradient/q_chol", dRoot.Data...)

		posterior, _, err := s.Posterior(params)
		checkPosterior(t, c, must(posterior, err))
	})
}
