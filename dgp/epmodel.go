package dgp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/dgpep"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// An EPModel is a fitted deep GP, from [FitEP] or [LoadEP]. It never changes, and
// is safe for concurrent use.
type EPModel struct {
	posterior *dgpep.Posterior
	x, y      *scale.Columns
	logs      rows.Logs // x and y describe the logarithms of these
	report    gp.Report
	threads   int
}

// Predict returns the predictive distribution at each row of x. Rows do not
// affect each other, and go through in blocks.
func (m *EPModel) Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error) {
	return m.predict(ctx, x, nil)
}

// Evaluate is like Predict, and also compares the result with the targets y: it
// sets LogDensity and Scores.
func (m *EPModel) Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error) {
	if y == nil {
		return nil, model.ErrNoTargets
	}
	return m.predict(ctx, x, y)
}

func (m *EPModel) predict(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error) {
	if m == nil || m.posterior == nil {
		return nil, model.ErrNotFitted
	}
	p := model.Predictor{X: m.x, Y: m.y, Logs: m.logs, Classes: m.report.Classes, Threads: m.threads}
	for j := range m.report.Targets {
		target := dgpep.Target{Posterior: m.posterior, Index: j}
		p.Outputs = append(p.Outputs, model.Output{Posterior: target, Likelihood: target.Likelihood()})
	}
	r, err := p.Predict(ctx, x, y)
	if err != nil {
		return nil, err
	}
	return prediction(r, y), nil
}

// Report says what the model is and how its fit went.
func (m *EPModel) Report() gp.Report {
	if m == nil {
		return gp.Report{}
	}
	return cloneReport(m.report)
}

// Save writes the model in the form that [LoadEP] reads.
func (m *EPModel) Save(w io.Writer) error {
	if m == nil || m.posterior == nil {
		return model.ErrNotFitted
	}
	a := modelfile.New(epMethod)
	if err := errors.Join(a.PutJSON("report", m.report), a.PutJSON("widths", m.posterior.Shape.Widths), model.PutLogs(a, m.logs)); err != nil {
		return err
	}
	m.x.Put(a, "scale_x")
	m.y.Put(a, "scale_y")
	m.posterior.Put(a)
	return a.Write(w)
}

// LoadEP reads and validates a model that [EPModel.Save] wrote.
func LoadEP(r io.Reader) (*EPModel, error) {
	return model.Load(r, epMethod, (*EPModel).read)
}

func (m *EPModel) read(a *modelfile.Archive) error {
	var widths []int
	if err := errors.Join(a.JSON("report", &m.report), a.JSON("widths", &widths)); err != nil {
		return err
	}
	r := m.report
	family, err := lik.Parse(r.Likelihood)
	if err != nil {
		return err
	}
	if err := epAccepts(family); err != nil {
		return err
	}
	if !epConsistent(r, family, widths) {
		return fmt.Errorf("its layers of widths %v do not suit its report of %d inputs, %d targets, %d classes and the %s likelihood",
			widths, r.Inputs, r.Targets, r.Classes, family)
	}
	if m.x, err = scale.Get(a, "scale_x", r.Inputs); err != nil {
		return err
	}
	if m.y, err = scale.Get(a, "scale_y", r.Targets); err != nil {
		return err
	}
	m.logs, err = model.GetLogs(a, r.Inputs, r.Targets, family)
	if err != nil {
		return err
	}
	m.posterior, err = dgpep.Get(a, widths, family)
	return err
}

func epConsistent(r gp.Report, family *lik.Family, widths []int) bool {
	if len(widths) < 2 || slices.Min(widths) < 1 || widths[0] != r.Inputs {
		return false
	}
	return family.Suits(r.Targets, r.Classes) && widths[len(widths)-1] == r.Targets*family.Latents(r.Classes)
}
