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
type Rows func(ctx context.Context, visit func(x Matrix, y []float64, r lik.Rows) error) error

// ChunkRows is the most columns of Kuf that Collapsed holds at once.
const ChunkRows = 512

// Collapsed is Titsias' bound for Gaussian noise of variance σ²,
//
//	log N(y; 0, AᵀA + σ²I) − tr(Kff − AᵀA)/2σ².
//
// Its parameters are the features' and then log σ². It reads the rows twice for
// each gradient, or once in all if the features do not depend on the parameters and no
// row has known noise.
//
// Where rows differ, each one's part in the sums is scaled by its precision over 1/σ².
type Collapsed struct {
	prior *Prior
	rows  Rows

	noise float64 // σ²
	known bool    // some row has known noise, so that the sums depend on σ²
	sums  sums
	raw   *sums // with Kuf in place of A, for fixed features

	q           Gaussians // the optimum
	logDet      float64   // of its precision
	conditioned bool

	a, dk, diag Matrix    // for one chunk: Kuf or A, Kuf's derivative, and Kff's diagonal or its derivative
	root, y     []float64 // for one chunk: the root of each row's scale, and the targets times that
	w, h        Matrix    // see foldKuu and foldRows
}

// sums are all that the bound needs to know of the rows.
type sums struct {
	aa       Matrix    // A·Aᵀ
	ay       []float64 // A·y
	n, yy, k float64   // the rows' weight, yᵀy and tr Kff
	spread   float64   // Σ weight·log(1 + known/σ²)
}

func newSums(size int) sums {
	return sums{aa: blas.NewMatrix[float64](size, size, nil), ay: make([]float64, size)}
}

// NewCollapsed returns the bound on the given rows.
func NewCollapsed(f Features, rows Rows, threads int) *Collapsed {
	p := NewPrior(f, threads)
	return &Collapsed{prior: p, rows: rows, sums: newSums(p.Size()), q: NewGaussians(1, p.Size())}
}

// SetRows replaces the rows.
func (c *Collapsed) SetRows(rows Rows) {
	c.rows = rows
	c.raw = nil
}

// Loss returns the negative of the bound, and overwrites grad with its gradient.
func (c *Collapsed) Loss(ctx context.Context, grad, params []float64) (float64, error) {
	if err := c.Condition(ctx, params); err != nil {
		return 0, err
	}
	s := &c.sums
	last := len(params) - 1
	precision := math.Exp(-params[last])
	mean, excess := c.q.Mean.Data, c.q.Excess[0]

	misfit := precision * (s.yy - vector.Dot(s.ay, mean) + s.k - linalg.Trace(s.aa))
	loss := (s.n*(lik.LogTwoPi+params[last]) + s.spread + c.logDet + misfit) / 2

	clear(grad)
	if !c.known { // or else foldRows finds it
		grad[last] = (s.n - misfit + vector.Dot(mean, mean) + linalg.Trace(excess)) / 2
	}
	c.foldKuu(grad, precision)
	if c.raw != nil {
		c.prior.cov.foldDiag(grad, []float64{s.n * precision / 2}, c.prior.params, Matrix{})
		return loss, nil
	}
	return loss, c.foldRows(ctx, grad, precision)
}

// Posterior returns the optimal q for the last call to Loss or Condition, whose parameters must not have changed.
func (c *Collapsed) Posterior() *Posterior { return NewPosterior(c.prior, c.q) }

// Conditioned reports whether the last call to Loss found q, even if it then failed.
func (c *Collapsed) Conditioned() bool { return c.conditioned }

// Condition sets q to the optimum: Σ⁻¹ = I + A·Aᵀ/σ² and μ = Σ·A·y/σ².
func (c *Collapsed) Condition(ctx context.Context, params []float64) error {
	c.conditioned = false
	last := len(params) - 1
	if err := c.prior.Factor(params[:last]); err != nil {
		return err
	}
	c.noise = math.Exp(params[last])
	if err := c.summarise(ctx); err != nil {
		return err
	}
	precision := math.Exp(-params[last])
	vector.Scale(c.q.Mean.Data, c.sums.ay, precision)
	vector.Scale(c.q.Excess[0].Data, c.sums.aa.Data, precision)
	linalg.AddDiagonal(c.q.Excess[0], 1)
	var err error
	c.logDet, err = fromNatural(c.q.Mean.Data, c.q.Excess[0], c.prior.options)
	c.conditioned = err == nil
	return err
}

// summarise brings the sums up to date with the prior.
func (c *Collapsed) summarise(ctx context.Context) error {
	p := c.prior
	s := &c.sums
	if !p.features.fixed() || c.known {
		return c.accumulate(ctx, s, true)
	}
	if c.raw == nil {
		raw := newSums(p.Size())
		if err := c.accumulate(ctx, &raw, false); err != nil {
			return err
		}
		if c.known {
			return c.accumulate(ctx, s, true)
		}
		c.raw = &raw
	}
	linalg.Copy(s.aa, c.raw.aa)
	p.Sandwich(blas.NoTrans, s.aa)
	copy(s.ay, c.raw.ay)
	p.Solve(blas.NoTrans, linalg.Column(s.ay))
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
	s.n, s.yy, s.k, s.spread = 0, 0, 0, 0
	err := c.chunks(ctx, func(x Matrix, y []float64, r lik.Rows) {
		if whiten {
			p.Solve(blas.NoTrans, c.a)
		}
		linalg.Syrk(blas.NoTrans, 1, c.a, 1, linalg.Lower(s.aa), p.options)
		linalg.Gemv(blas.NoTrans, 1, c.a, y, 1, s.ay, p.options)
		p.cov.diag(c.diag.Data, p.params, x)
		c.scale(c.diag, 2)
		for i := range y {
			s.n += r.WeightOf(i)
		}
		for i, known := range r.Known {
			s.spread += r.WeightOf(i) * math.Log1p(known/c.noise)
		}
		s.yy += vector.Dot(y, y)
		s.k += vector.Sum(c.diag.Data)
	})
	linalg.Symmetrize(s.aa)
	return err
}

// chunks calls visit on all rows, a few at a time, with their Kuf in c.a. That and the
// targets are times c.root.
func (c *Collapsed) chunks(ctx context.Context, visit func(x Matrix, y []float64, r lik.Rows)) error {
	p := c.prior
	return c.rows(ctx, func(block Matrix, y []float64, r lik.Rows) error {
		for first := 0; first < len(y); first += ChunkRows {
			if err := ctx.Err(); err != nil {
				return err
			}
			n := min(ChunkRows, len(y)-first)
			x := linalg.Rows(block, first, n)
			linalg.Resize(&c.a, p.Size(), n)
			linalg.Resize(&c.diag, 1, n)
			p.cov.cross(c.a, p.params, x)
			chunk := r.Slice(first, first+n)
			c.setRoots(chunk, n)
			c.y = append(c.y[:0], y[first:first+n]...)
			c.scale(linalg.Shaped(c.y, 1, n), 1)
			c.scale(c.a, 1)
			visit(x, c.y, chunk)
		}
		return nil
	})
}

// setRoots sets c.root for a chunk of n rows, and leaves it empty if they are alike.
func (c *Collapsed) setRoots(r lik.Rows, n int) {
	c.known = c.known || r.Known != nil
	c.root = c.root[:0]
	if r.Alike() {
		return
	}
	for i := range n {
		c.root = append(c.root, math.Sqrt(c.noise/r.Variance(i, c.noise)))
	}
}

// scale multiplies each column of m by that power of its row's root.
func (c *Collapsed) scale(m Matrix, power int) {
	if len(c.root) == 0 {
		return
	}
	for i := range m.Rows {
		for range power {
			vector.Mul(m.Row(i), m.Row(i), c.root)
		}
	}
}

// foldKuu adds the gradient through L, for which dA·Aᵀ = −(A·Aᵀ/σ² + Σ − I + μμᵀ).
func (c *Collapsed) foldKuu(grad []float64, precision float64) {
	p := c.prior
	mean := c.q.Mean.Data
	size := p.Root.Cols
	linalg.Resize(&c.w, p.Size(), size)
	for i := range p.Size() {
		row := c.w.Row(i)
		first := i / size * size // of the group
		vector.Scale(row, c.sums.aa.Row(i)[first:], -precision)
		vector.Axpy(row, c.q.Excess[0].Row(i)[first:], -1)
		vector.Axpy(row, mean[first:], -mean[i])
	}
	p.FoldRoot(grad, c.w)
}

// foldRows adds the gradient through Kff and Kuf. The latter's derivative is
// H·Kuf − L⁻ᵀμ·yᵀ/σ², where H = L⁻ᵀ(Σ − I + μμᵀ)L⁻¹/σ².
func (c *Collapsed) foldRows(ctx context.Context, grad []float64, precision float64) error {
	p := c.prior
	weights := slices.Clone(c.q.Mean.Data)
	c.q.SecondMoment(linalg.Resize(&c.h, p.Size(), p.Size()), 0)
	p.Sandwich(blas.Trans, c.h)
	p.Solve(blas.Trans, linalg.Column(weights))
	return c.chunks(ctx, func(x Matrix, y []float64, r lik.Rows) {
		linalg.Resize(&c.dk, p.Size(), len(y))
		blas.Gemm(blas.NoTrans, blas.NoTrans, precision, c.h, c.a, 0, c.dk, p.options)
		if c.known {
			grad[len(grad)-1] += c.byNoise(x, y, weights, r)
		}
		linalg.AddOuter(c.dk, -precision, weights, y)
		c.scale(c.dk, 1)
		p.cov.foldCross(grad, c.dk, p.params, x)
		fill(c.diag.Data, precision/2)
		c.scale(c.diag, 2)
		p.cov.foldDiag(grad, c.diag.Data, p.params, x)
	})
}

// byNoise returns a chunk's part in the derivative by log σ², given H·Kuf in c.dk. At the
// optimum q that is the derivative of the expected log likelihood alone.
func (c *Collapsed) byNoise(x Matrix, y, weights []float64, r lik.Rows) (slope float64) {
	misfits := c.diag.Data // E (y − f)², over the row's variance
	c.prior.cov.diag(misfits, c.prior.params, x)
	c.scale(c.diag, 2)
	for i, v := range y {
		misfits[i] = (misfits[i] + v*v) / c.noise
	}
	for u, weight := range weights {
		dk := c.dk.Row(u)
		for i, k := range c.a.Row(u) {
			misfits[i] += k * (dk[i] - 2*weight*y[i]/c.noise)
		}
	}
	for i, misfit := range misfits {
		slope += (r.WeightOf(i) - misfit) * c.noise / (c.noise + r.KnownOf(i)) / 2
	}
	return slope
}
