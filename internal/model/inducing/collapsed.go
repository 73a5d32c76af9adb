package inducing

import (
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Rows calls visit on all training rows, a block at a time, until it fails.
// The blocks are the same in every call.
type Rows func(ctx context.Context, visit func(x Matrix, y []float64) error) error

// ChunkRows is the most columns of Kuf that Collapsed holds at once.
const ChunkRows = 512

// Collapsed is Titsias' bound for Gaussian noise of variance σ²,
//
//	log N(y; 0, AᵀA + σ²I) − tr(Kff − AᵀA)/2σ².
//
// Its parameters are the features' and then log σ². It reads the rows twice for
// each gradient, or once in all if the features do not depend on the parameters.
type Collapsed struct {
	prior *Prior
	rows  Rows

	sums sums
	raw  *sums // with Kuf in place of A, for fixed features

	q      Gaussians // the optimum
	logDet float64   // of its precision

	a, dk, diag Matrix // for one chunk: Kuf or A, Kuf's derivative, and Kff's diagonal or its derivative
	w, h        Matrix // see foldKuu and foldRows
}

// sums are all that the bound needs to know of the rows.
type sums struct {
	aa       Matrix    // A·Aᵀ
	ay       []float64 // A·y
	n, yy, k float64   // the number of rows, yᵀy and tr Kff
}

func newSums(size int) sums {
	return sums{aa: blas.NewMatrix[float64](size, size, nil), ay: make([]float64, size)}
}

// NewCollapsed returns the bound on the given rows.
func NewCollapsed(f Features, rows Rows, threads int) *Collapsed {
	p := NewPrior(f, threads)
	return &Collapsed{prior: p, rows: rows, sums: newSums(p.Size()), q: NewGaussians(1, p.Size())}
}

// Loss returns the negative of the bound, and overwrites grad with its gradient.
func (c *Collapsed) Loss(ctx context.Context, grad, params []float64) (float64, error) {
	if err := c.condition(ctx, params); err != nil {
		return 0, err
	}
	s, last := &c.sums, len(params)-1
	precision := math.Exp(-params[last])
	mean, excess := c.q.Mean.Data, c.q.Excess[0]

	misfit := precision * (s.yy - vector.Dot(s.ay, mean) + s.k - linalg.Trace(s.aa))
	loss := (s.n*(lik.LogTwoPi+params[last]) + c.logDet + misfit) / 2

	clear(grad)
	grad[last] = (s.n - misfit + vector.Dot(mean, mean) + linalg.Trace(excess)) / 2
	c.foldKuu(grad, precision)
	if c.raw != nil {
		c.prior.cov.foldDiag(grad, []float64{s.n * precision / 2}, c.prior.params, Matrix{})
		return loss, nil
	}
	return loss, c.foldRows(ctx, grad, precision)
}

// Posterior returns the optimal q for the last call to Loss, whose parameters must not have changed.
func (c *Collapsed) Posterior() *Posterior { return NewPosterior(c.prior, c.q) }

// condition sets q to the optimum: Σ⁻¹ = I + A·Aᵀ/σ² and μ = Σ·A·y/σ².
func (c *Collapsed) condition(ctx context.Context, params []float64) error {
	last := len(params) - 1
	if err := c.prior.Factor(params[:last]); err != nil {
		return err
	}
	if err := c.summarise(ctx); err != nil {
		return err
	}
	precision := math.Exp(-params[last])
	vector.Scale(c.q.Mean.Data, c.sums.ay, precision)
	vector.Scale(c.q.Excess[0].Data, c.sums.aa.Data, precision)
	linalg.AddDiagonal(c.q.Excess[0], 1)
	var err error
	c.logDet, err = fromNatural(c.q.Mean.Data, c.q.Excess[0], c.prior.options)
	return err
}

// summarise brings the sums up to date with the prior.
func (c *Collapsed) summarise(ctx context.Context) error {
	p, s := c.prior, &c.sums
	if !p.features.fixed() {
		return c.accumulate(ctx, s, true)
	}
	if c.raw == nil {
		raw := newSums(p.Size())
		if err := c.accumulate(ctx, &raw, false); err != nil {
			return err
		}
		c.raw = &raw
	}
	linalg.Copy(s.aa, c.raw.aa)
	p.Sandwich(plain, s.aa)
	copy(s.ay, c.raw.ay)
	p.Solve(plain, linalg.Column(s.ay))
	var variance [1]float64
	p.cov.diag(variance[:], p.params, Matrix{})
	s.n = c.raw.n
	s.yy = c.raw.yy
	s.k = c.raw.n * variance[0]
	return nil
}

// accumulate sets s from one pass over the rows: with A if whiten, and else with Kuf.
func (c *Collapsed) accumulate(ctx context.Context, s *sums, whiten bool) error {
	p := c.prior
	clear(s.aa.Data)
	clear(s.ay)
	s.n, s.yy, s.k = 0, 0, 0
	err := c.chunks(ctx, func(x Matrix, y []float64) {
		if whiten {
			p.Solve(plain, c.a)
		}
		linalg.Syrk(plain, 1, c.a, 1, linalg.Lower(s.aa), p.options)
		linalg.Gemv(plain, 1, c.a, y, 1, s.ay, p.options)
		p.cov.diag(c.diag.Data, p.params, x)
		s.n += float64(len(y))
		s.yy += vector.Dot(y, y)
		s.k += vector.Sum(c.diag.Data)
	})
	linalg.Symmetrize(s.aa)
	return err
}

// chunks calls visit on all rows, a few at a time, with their Kuf in c.a.
func (c *Collapsed) chunks(ctx context.Context, visit func(x Matrix, y []float64)) error {
	p := c.prior
	return c.rows(ctx, func(block Matrix, y []float64) error {
		for first := 0; first < len(y); first += ChunkRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			n := min(ChunkRows, len(y)-first)
			x := linalg.Rows(block, first, n)
			linalg.Resize(&c.a, p.Size(), n)
			linalg.Resize(&c.diag, 1, n)
			p.cov.cross(c.a, p.params, x)
			visit(x, y[first:first+n])
		}
		return nil
	})
}

// foldKuu adds the gradient through L, for which dA·Aᵀ = −(A·Aᵀ/σ² + Σ − I + μμᵀ).
func (c *Collapsed) foldKuu(grad []float64, precision float64) {
	p, mean := c.prior, c.q.Mean.Data
	size := p.Root.Cols
	linalg.Resize(&c.w, p.Size(), size)
	for i := range p.Size() {
		row, first := c.w.Row(i), i/size*size
		vector.Scale(row, c.sums.aa.Row(i)[first:], -precision)
		vector.Axpy(row, c.q.Excess[0].Row(i)[first:], -1)
		vector.Axpy(row, mean[first:], -mean[i])
	}
	p.FoldRoot(grad, c.w)
}

// foldRows adds the gradient through Kff and Kuf. The latter's derivative is
// H·Kuf − L⁻ᵀμ·yᵀ/σ², where H = L⁻ᵀ(Σ − I + μμᵀ)L⁻¹/σ².
func (c *Collapsed) foldRows(ctx context.Context, grad []float64, precision float64) error {
	p, weights := c.prior, slices.Clone(c.q.Mean.Data)
	c.q.SecondMoment(linalg.Resize(&c.h, p.Size(), p.Size()), 0)
	p.Sandwich(transposed, c.h)
	p.Solve(transposed, linalg.Column(weights))
	return c.chunks(ctx, func(x Matrix, y []float64) {
		linalg.Resize(&c.dk, p.Size(), len(y))
		blas.Gemm(plain, plain, precision, c.h, c.a, 0, c.dk, p.options)
		linalg.AddOuter(c.dk, -precision, weights, y)
		p.cov.foldCross(grad, c.dk, p.params, x)
		fill(c.diag.Data, precision/2)
		p.cov.foldDiag(grad, c.diag.Data, p.params, x)
	})
}
