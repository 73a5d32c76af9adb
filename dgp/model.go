package dgp

import (
	"context"
	"errors"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// A Model is a fitted deep GP, from [Fit] or [Load]. It never changes, and is
// safe for concurrent use.
type Model struct {
	ensemble  *ensemble.Ensemble
	trainings []training // how each member was trained
	report    gp.Report
	threads   int
}

// Predict returns the predictive distribution at each row of x. Rows do not
// affect each other, and go through in blocks.
//
// Random features say little far from the data. So, unless the preset was
// [Paper], the distribution widens with a row's distance outside the training
// range, and class probabilities move toward the classes' shares.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error) {
	return m.predict(ctx, x, nil)
}

// Evaluate is like Predict, and also compares the result with the targets y: it
// sets LogDensity and Scores.
func (m *Model) Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error) {
	if y == nil {
		return nil, model.ErrNoTargets
	}
	return m.predict(ctx, x, y)
}

// check reports a model that comes from neither Fit nor Load.
func (m *Model) check() error {
	if m == nil || m.ensemble == nil {
		return model.ErrNotFitted
	}
	return nil
}

func (m *Model) predict(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	r, err := m.ensemble.Predict(ctx, x, y, m.threads)
	if err != nil {
		return nil, err
	}
	return prediction(r, y), nil
}

// Gradient returns the gradients of the Mean and the LatentVariance that Predict
// gives for a numeric target, counted from 0. Each has a row for each row of x.
//
// Predict computes in float32, so check these against differences over steps of
// at least a thousandth of an input's spread.
func (m *Model) Gradient(ctx context.Context, x mat.Matrix, target int) (mean, variance *mat.Dense, err error) {
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	return m.ensemble.Gradient(ctx, x, target, m.threads)
}

// Draw returns a function drawn from the posterior, as Thompson sampling needs.
// Over seeds, its values have the Mean and the LatentVariance of Predict.
func (m *Model) Draw(seed uint64) *Function {
	if m.check() != nil {
		return &Function{} // whose methods report it
	}
	return &Function{m.ensemble.Draw(seed), m.threads}
}

// A Function is one draw from a model's posterior, without noise. It is defined
// for every input, never changes, and is safe for concurrent use.
type Function struct {
	draw    *ensemble.Function
	threads int
}

// At returns the function's values at the rows of x: a column for each target,
// or for each class its probability.
func (f *Function) At(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if f == nil || f.draw == nil {
		return nil, model.ErrNotFitted
	}
	return f.draw.At(ctx, x, f.threads)
}

// Gradient returns the gradient of a numeric target, counted from 0, at each
// row of x.
func (f *Function) Gradient(ctx context.Context, x mat.Matrix, target int) (*mat.Dense, error) {
	if f == nil || f.draw == nil {
		return nil, model.ErrNotFitted
	}
	return f.draw.Gradient(ctx, x, target, f.threads)
}

// Report says what the model is and how its fit went.
func (m *Model) Report() gp.Report {
	if m == nil {
		return gp.Report{}
	}
	return cloneReport(m.report)
}

// Save writes the model in the form that [Load] reads. The file holds the random
// numbers that predictions use, so they do not depend on any generator.
func (m *Model) Save(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	a := modelfile.New(method)
	if err := errors.Join(a.PutJSON("report", m.report), a.PutJSON("training", m.trainings), m.ensemble.Put(a)); err != nil {
		return err
	}
	return a.Write(w)
}

// Load reads and validates a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	return model.Load(r, method, (*Model).read)
}

func (m *Model) read(a *modelfile.Archive) (err error) {
	if err := errors.Join(a.JSON("report", &m.report), a.JSON("training", &m.trainings)); err != nil {
		return err
	}
	if m.ensemble, err = ensemble.Get(a); err != nil {
		return err
	}
	r, e := &m.report, m.ensemble
	if r.Inputs != e.Inputs.Len() || r.Targets != len(e.Calibration) || r.Classes != len(e.Shares) || r.Rows < 1 ||
		len(m.trainings) != len(e.Members) {
		return fmt.Errorf("its report of %d rows, %d inputs, %d targets and %d classes does not suit its members", r.Rows, r.Inputs, r.Targets, r.Classes)
	}
	return nil
}
