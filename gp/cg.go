package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cg"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// CG is GP regression by conjugate gradients, in memory that is linear in the
// rows. It takes the Gaussian likelihood, and suits tens of thousands of rows.
// The default kernel is Matern52.
//
// It learns the hyperparameters on at most 5,000 rows, and then solves for all, or
// for as many as a time budget allows.
// Its means are those of Exact, to a tolerance. Its variances are upper bounds:
// each is conditioned on the 256 training rows that matter most to it.
type CG struct{ _ [0]func() }

// String returns "cg".
func (CG) String() string { return "cg" }

func (CG) defaultKernel() Kernel                   { return Matern52() }
func (CG) accepts(_ cov.Spec, l *lik.Family) error { return require(l, conjugate) }

// cost is what the vectors need, with as much again for the matrices, which
// shrink to fit.
func (CG) cost(s shape) rows.Cost {
	return rows.Cost{Bytes: 2*denseBytes(s, 0) + 8*float64(s.others)*float64(s.rows)*float64(s.inputs+4)}
}

const (
	cgLearningRows  = 5000
	cgRowsInASecond = 1000      // on which a budget of a second has time for some steps
	cgMatrixBytes   = 256 << 20 // the most for a stored K, and for the preconditioner

	// The residual is the error of the mean at the training rows. This is the
	// share of the noise's standard deviation that it may reach.
	cgTolerance = 0.01
)

func (CG) fit(ctx context.Context, p *problem) (*part, error) {
	h, err := p.initial(ctx)
	if err != nil {
		return nil, err
	}
	p.floorNoise(h, iterativeNoise)
	if err := p.learnByCG(ctx, h); err != nil && !errors.Is(err, ctx.Err()) {
		return nil, err
	}
	releaseMatrices(p.rows)
	return p.solveByCG(ctx, h)
}

func (p *problem) cgSettings(n int) cg.Settings {
	s := cg.Defaults(n, min(p.memory/4, cgMatrixBytes))
	s.Seed, s.Threads = p.training.Seed, p.training.Threads
	return s
}

// learnByCG moves h to the best estimated evidence, in half of the time.
func (p *problem) learnByCG(ctx context.Context, h *hyperparameters) error {
	n := int(min(cgLearningRows, 1+p.memory>>12))
	if p.training.Time > 0 {
		affordable := max(cgRowsInASecond*math.Sqrt(p.training.Time.Seconds()), pilotRows)
		n = p.allowance.SampleRows(int(min(float64(n), affordable)), p.inputs, 1)
	}
	o, err := p.distinctSample(ctx, n)
	if err != nil {
		return err
	}
	o, _ = p.forLearning(o)
	x, y := o.x, o.y
	p.set("rows for hyperparameters", "%d", len(y))
	settings := p.cgSettings(len(y))
	settings.PivotsBy = p.deadline(0.5)
	r := cg.New(h.fn, x, y, settings)
	r.Rows = o.rows
	timed, cancel := p.within(ctx, 0.5)
	defer cancel()
	estimate := func(ctx context.Context, grad, params []float64) (float64, error) {
		value, err := r.Evidence(ctx, grad, params)
		if err == nil && r.Last().Residual > settings.Tolerance {
			p.notice("conjugate gradients did not converge for some of the hyperparameters tried")
		}
		return value, err
	}
	loss := lbfgs.Reconcile(h.loss(timed, estimate, p.pullStrength(len(y))))
	// The probes blur the optimum by about this much evidence.
	const noise = 0.1
	search := lbfgs.Settings{
		Lower: h.lo, Upper: h.hi, Strides: h.fn.Strides(h.values),
		Steps: 60, Tolerance: noise, Deadline: p.deadline(0.5),
	}
	err = p.search(ctx, loss, h.values, search, len(y))
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err() // only the budget may have run out
	}
	return err
}

// A cgSolution is that for some or all of the rows.
type cgSolution struct {
	cg.Solution
	observations
}

// cgStages returns the numbers of rows to solve for in turn. Early iterates can be worse
// than no solution, so under a time budget a solution for fewer rows is there to fall back on.
func (p *problem) cgStages() []int {
	const growth = 4
	stages := []int{p.rows}
	for p.training.Time > 0 && stages[0] > max(p.pilotSize(), growth) {
		stages = slices.Insert(stages, 0, stages[0]/growth)
	}
	return stages
}

// solveByCG conditions on all rows, or on as many as the time allows.
func (p *problem) solveByCG(ctx context.Context, h *hyperparameters) (*part, error) {
	stages := p.cgStages()
	best, err := p.solveRows(ctx, h, stages[0])
	if ctx.Err() != nil && (best.Alpha == nil || best.Residual >= 1) { // a few rows take a moment
		best, err = p.solveRows(context.WithoutCancel(ctx), h, min(p.rows, p.pilotSize()))
	}
	if best.Alpha == nil {
		return nil, err
	}
	last, cancel := p.inOvertime(ctx)
	defer cancel()
	for _, n := range stages[1:] {
		if last.Err() != nil || passed(p.deadline(1)) {
			break
		}
		releaseMatrices(n)
		next, err := p.solveRows(last, h, n)
		switch {
		case next.Alpha != nil && (err == nil || next.Residual < 1):
			best = next
		case last.Err() == nil:
			return nil, err
		}
	}
	p.reportSolution(best)
	noise := cg.Variances(best.rows, len(best.y), h.likelihood().(lik.Noise).NoiseVariance())
	q := cg.NewPosterior(h.fn, h.theta(), noise, best.x, best.Alpha, best.Pivots)
	return p.newPart(cgPosterior{q, best.rows}, h.likelihood()), ctx.Err()
}

// solveRows solves for n rows. If it is stopped, it may still return an iterate.
func (p *problem) solveRows(ctx context.Context, h *hyperparameters, n int) (cgSolution, error) {
	o, err := p.sample(ctx, n)
	if err != nil {
		return cgSolution{}, err
	}
	solving, stop := context.WithCancel(ctx)
	defer stop()
	s := p.cgSettings(n)
	s.Probes, s.Tolerance = 0, cgTolerance
	if p.training.Time > 0 {
		s.PivotsBy = time.Now().Add(time.Until(p.deadline(1)) / 3)
	}
	var done float64
	s.Progress = func(iteration int, residual float64) {
		done = max(done, math.Log(residual)/math.Log(s.Tolerance))
		p.progress(p.name+" solve", iteration, done*float64(n)/float64(p.rows), residual)
		if passed(p.deadline(1)) && residual < 1 {
			stop()
		}
	}
	r := cg.New(h.fn, o.x, o.y, s)
	r.Rows = o.rows
	solution, err := r.Solve(solving, h.values)
	return cgSolution{solution, o}, err
}

func (p *problem) reportSolution(s cgSolution) {
	p.set("conjugate gradients", "%d iterations, residual %.2g noise sd, preconditioner of rank %d", s.Iterations, s.Residual, len(s.Pivots))
	if !(s.Residual <= 2*cgTolerance) {
		p.notice("conjugate gradients had not converged after %d iterations: the residual is %.2g times the noise sd, and the aim was %g",
			s.Iterations, s.Residual, cgTolerance)
	}
	p.noticeRows(len(s.y))
}

type cgPosterior struct {
	*cg.Posterior
	rows lik.Rows
}

func (q cgPosterior) kernelParams() []float64 { return q.Theta }

func (q cgPosterior) save(f section) {
	anchors := make([]int64, len(q.Anchors))
	for i, row := range q.Anchors {
		anchors[i] = int64(row)
	}
	f.put("theta", q.Theta)
	f.putTraining(q.X, q.rows)
	f.put("alpha", q.Alpha)
	modelfile.Put(f.a, f.prefix+"anchors", anchors)
}

func (CG) load(f section, h *header) (posterior, error) {
	fn := h.fn
	theta, thetaErr := f.theta(fn)
	logNoise, noiseErr := f.get("likelihood", 1)
	x, rows, xErr := f.training(h.inputs)
	alpha, alphaErr := f.get("alpha", x.Rows)
	stored, anchorsErr := modelfile.Get[int64](f.a, f.prefix+"anchors")
	if err := cmp.Or(thetaErr, noiseErr, xErr, alphaErr, anchorsErr); err != nil {
		return nil, err
	}
	var anchors []int
	for _, row := range stored {
		if row < 0 || row >= int64(x.Rows) || len(anchors) == cg.MaxAnchors || slices.Contains(anchors, int(row)) {
			return nil, fmt.Errorf("%sanchors is not a short list of different training rows", f.prefix)
		}
		anchors = append(anchors, int(row))
	}
	noise := cg.Variances(rows, x.Rows, math.Exp(logNoise[0]))
	return cgPosterior{cg.NewPosterior(fn, theta, noise, x, alpha, anchors), rows}, nil
}
