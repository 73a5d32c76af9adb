package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

// A problem is a column of the figure.
type problem struct {
	name, title string
	classes     int
	images      bool
	size
}

// A size is the models' shape on a problem, and the seconds that they are given.
type size struct {
	hidden, features, inducing, batch int
	rate                              float64 // of the random-feature models
	budgets                           []float64
}

var (
	small = size{hidden: 3, features: 100, inducing: 100, batch: 200, rate: 0.01, budgets: []float64{0.1, 0.3, 1, 3, 10}}
	large = size{hidden: 50, features: 500, inducing: 100, batch: 1000, rate: 0.001, budgets: []float64{6, 20, 60}}

	problems = []problem{
		{name: "powerplant", title: "Powerplant", size: small},
		{name: "protein", title: "Protein", size: small},
		{name: "spam", title: "Spam", classes: 2, size: small},
		{name: "eeg", title: "EEG", classes: 2, size: small},
		{name: "mnist", title: "MNIST", classes: 10, images: true, size: large},
	}
)

// likelihood returns the problem's, given the one to use for two classes.
func (p problem) likelihood(binary gp.Likelihood) gp.Likelihood {
	switch p.classes {
	case 0:
		return gp.Gaussian()
	case 2:
		return binary
	default:
		return gp.Softmax()
	}
}

type model interface {
	Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error)
	Report() gp.Report
}

type trainer func(ctx context.Context, p problem, data *svi.Data, c svi.Config) (model, error)

// A method is a curve in every panel.
type method struct {
	name  string
	train trainer
}

var methods = []method{
	{"DGP-ARC", randomFeatures(gp.ArcCosine(1))},
	{"DGP-ARC order 2", randomFeatures(gp.ArcCosine(2))},
	{"DGP-RBF", randomFeatures(gp.RBF())},
	{"DGP-EP", func(ctx context.Context, p problem, data *svi.Data, c svi.Config) (model, error) {
		return dgp.FitEP(ctx, data, dgp.EPConfig{Likelihood: p.likelihood(gp.Probit()), Hidden: []int{p.hidden}, Inducing: p.inducing, Training: c})
	}},
	{"Sparse GP", func(ctx context.Context, p problem, data *svi.Data, c svi.Config) (model, error) {
		return gp.Fit(ctx, data, gp.Config{Method: gp.SVGP{Inducing: p.inducing}, Kernel: gp.RBF(), Likelihood: p.likelihood(gp.Probit()), Training: c})
	}},
}

func randomFeatures(k gp.Kernel) trainer {
	return func(ctx context.Context, p problem, data *svi.Data, c svi.Config) (model, error) {
		c.LearningRate = p.rate
		c.Steps = math.MaxInt32 // the preset would stop at a number of steps
		return dgp.Fit(ctx, data, dgp.Config{
			Preset: dgp.Paper, Kernel: k, Likelihood: p.likelihood(gp.Softmax()),
			Hidden: []int{p.hidden}, Features: p.features, Training: c,
		})
	}
}

// A fit is one point of a curve.
type fit struct {
	problem problem
	data    dataset
	method  method
	budget  float64
}

func plan(p problem, d dataset, scale float64) (fits []fit) {
	for _, m := range methods {
		for _, budget := range p.budgets {
			fits = append(fits, fit{p, d, m, budget * scale})
		}
	}
	return fits
}

// runAll runs some fits at a time until one fails, and returns the results in order.
func runAll(ctx context.Context, fits []fit, jobs int) ([]result, error) {
	results := make([]result, len(fits))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for i, f := range fits {
		group.Go(func() error {
			r, err := f.run(ctx)
			if errors.Is(err, svi.ErrDiverged) {
				log.Printf("%s, %s: no result for %g s: %v", f.problem.name, f.method.name, f.budget, err)
				return nil
			}
			if err != nil {
				return fmt.Errorf("%s on %s: %w", f.method.name, f.problem.name, err)
			}
			log.Printf("%s, %s: %.3g s, %d steps, error %.3f, MNLL %.3f", r.problem, r.method, r.seconds, r.steps, r.err, r.mnll)
			results[i] = r
			return nil
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(results, func(r result) bool { return r == result{} }), err
}

// run trains and scores. Regression is scored on the standardised target, as in the paper.
func (f fit) run(ctx context.Context) (result, error) {
	c := svi.Config{Batch: f.problem.batch, Time: time.Duration(f.budget * float64(time.Second)), Threads: 1}
	start := time.Now()
	m, err := f.method.train(ctx, f.problem, svi.InMemory(f.data.x, f.data.y), c)
	if err != nil {
		return result{}, err
	}
	r := result{problem: f.problem.name, method: f.method.name, seconds: time.Since(start).Seconds(), steps: m.Report().Steps}
	p, err := m.Evaluate(ctx, f.data.testX, f.data.testY)
	if err != nil {
		return result{}, err
	}
	score := p.Scores[0]
	r.err, r.mnll = score.ErrorRate, score.MNLL
	if f.problem.classes == 0 {
		sd := stat.PopStdDev(mat.Col(nil, 0, f.data.y), nil)
		r.err, r.mnll = score.RMSE/sd, score.MNLL-math.Log(sd)
	}
	return r, nil
}
