package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/words/fault"
	"github.com/arcgp/arcgp/svi"
)

// Config chooses the method that Fit uses, with its settings. At most one field
// may be set, and none means DGP with its defaults.
//
// A zero Likelihood follows the target: Gaussian for numbers, and for classes
// Softmax, or Probit if there are two and the method is not DGP. One for counts
// needs data that was read as numbers, which [Regression] makes sure of.
type Config struct {
	_ [0]func()

	DGP   *dgp.Config   // a deep GP with random features
	DGPEP *dgp.EPConfig // a deep GP with inducing points
	GP    *gp.Config    // a GP of one layer
}

// Fit trains a model on d. If ctx ends, it returns ctx's error together with
// the model so far, which is nil if there is none yet.
//
// DGP with the preset Auto tells apart every level of a category that repeats.
// Everything else keeps the 100 commonest.
func Fit(ctx context.Context, d *Data, c Config) (*Model, error) {
	switch {
	case d == nil || d.contents == nil:
		return nil, errNoData
	case c.DGP != nil && (c.DGPEP != nil || c.GP != nil) || c.DGPEP != nil && c.GP != nil:
		return nil, errors.New("the Config sets more than one method")
	}
	return d.forCheckpoint(ctx, c.training(), func(d *Data) (*Model, error) { return d.fit(ctx, c) })
}

func (d *Data) fit(ctx context.Context, c Config) (*Model, error) {
	e, err := d.encodingFor(c)
	if err != nil {
		return nil, err
	}
	if c.GP == nil && e.schema.NoiseSD != nil {
		return nil, fault.Errorf("the deep methods take no known noise (%s); the method exact, cg, sgpr or svgp would work", table.SetNoiseSD)
	}
	extents, err := e.extents(ctx)
	if err != nil {
		return nil, err
	}
	switch {
	case c.GP != nil:
		settings := *c.GP
		if err := d.follow(&settings.Likelihood, gp.Probit()); err != nil {
			return nil, err
		}
		m, err := gp.Fit(ctx, e.rows, settings)
		return fitted(e.schema, extents, m, err)
	case c.DGPEP != nil:
		settings := *c.DGPEP
		if err := d.follow(&settings.Likelihood, gp.Probit()); err != nil {
			return nil, err
		}
		m, err := dgp.FitEP(ctx, e.rows, settings)
		return fitted(e.schema, extents, m, err)
	}
	settings := *cmp.Or(c.DGP, &dgp.Config{})
	if err := d.follow(&settings.Likelihood, gp.Softmax()); err != nil {
		return nil, err
	}
	m, err := dgp.Fit(ctx, e.rows, settings)
	return fitted(e.schema, extents, m, err)
}

// encodingFor returns the encoding that c's method trains on, and gives its
// notices. It is collective.
func (d *Data) encodingFor(c Config) (*encoding, error) {
	full, err := d.takesEveryLevel(c)
	if err != nil {
		return nil, err
	}
	e := &d.encoding
	if !full && d.narrow != nil {
		e = d.narrow
	}
	if d.notice != nil {
		for _, notice := range e.notices {
			d.notice(notice)
		}
	}
	if e.err != nil || full {
		return e, e.err
	}
	return e, e.schema.CheckNarrow()
}

// takesEveryLevel reports whether c asks for the default deep GP, unless that
// resumes a checkpoint of format 1. It is collective.
func (d *Data) takesEveryLevel(c Config) (bool, error) {
	settings := cmp.Or(c.DGP, &dgp.Config{})
	if c.GP != nil || c.DGPEP != nil || settings.Preset != dgp.Auto {
		return false, nil
	}
	old, err := d.resumesFormat1(settings.Training)
	return !old, err
}

func (c Config) training() svi.Config {
	switch {
	case c.GP != nil:
		return c.GP.Training
	case c.DGPEP != nil:
		return c.DGPEP.Training
	}
	return cmp.Or(c.DGP, &dgp.Config{}).Training
}

// Continue returns the model trained further on d, which must have been read
// with [ReadConfig.Like] set to m. It needs a model of method dgp or exact, and
// ends as [Fit] does.
func (m *Model) Continue(ctx context.Context, d *Data, c svi.Config) (*Model, error) {
	r := m.Report()
	switch {
	case !m.isFitted():
		return nil, errNoModel
	case r.Method != "dgp" && r.Method != (gp.Exact{}).String():
		return nil, fmt.Errorf("training further needs a model of method dgp or exact, and this one is %s", table.Quote(r.Method))
	case d == nil || d.contents == nil || d.schema != m.schema:
		return nil, errors.New("the data was not read with ReadConfig.Like set to this model")
	case d.notCounts != nil && isForCounts(r.Likelihood):
		return nil, d.notCounts
	}
	return d.forCheckpoint(ctx, c, func(d *Data) (*Model, error) { return m.continueOn(ctx, d, c) })
}

func (m *Model) continueOn(ctx context.Context, d *Data, c svi.Config) (*Model, error) {
	extents, err := d.extents(ctx)
	if err != nil {
		return nil, err
	}
	extents = united(m.trained.extents, extents)
	switch model := m.model.(type) {
	case *dgp.Model:
		next, err := model.Continue(ctx, d.rows, c)
		return fitted(d.schema, extents, next, err)
	case *gp.Model:
		next, err := model.Continue(ctx, d.rows, c)
		return fitted(d.schema, extents, next, err)
	}
	return nil, errors.New("the model is not of the method that its report names")
}

// isForCounts reports whether the named likelihood's targets are counts.
func isForCounts(likelihood string) bool {
	family, err := lik.Parse(likelihood)
	return err == nil && family.Targets == lik.Counts
}

// follow makes a zero likelihood suit the target, and checks that any other does.
func (d *Data) follow(l *gp.Likelihood, forTwo gp.Likelihood) error {
	classes := len(d.schema.Classes())
	target := table.Quote(d.schema.Name(&d.schema.Targets[0]))
	switch {
	case classes == 0 && isForCounts(l.String()):
		return d.notCounts
	case l.Classifies() == (classes > 0):
	case classes == 0:
		return fault.Errorf("the %s likelihood is for classes, but %s was read as numbers (%s classification overrides that)", l, target, table.SetTask)
	case *l != gp.Likelihood{}:
		return fault.Errorf("the %s likelihood is for numbers, but %s was read as classes (%s regression overrides that)", l, target, table.SetTask)
	case classes == 2:
		*l = forTwo
	default:
		*l = gp.Softmax()
	}
	return nil
}

// fitted wraps what a method's Fit returned.
func fitted[M interface {
	comparable
	method
}](s *schema.Schema, extents []extent, m M, fitErr error) (*Model, error) {
	var none M
	if m == none {
		return nil, fitErr
	}
	model, err := newModel(s, extents, m)
	if err != nil {
		return nil, err
	}
	return model, fitErr
}
