package gp

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
)

const fileKind = "gp"

// Save writes the model in the form that [Load] reads. A model fitted by Exact,
// CG, Laplace, EP or VI holds its training inputs.
func (m *Model) Save(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	a := modelfile.New(fileKind)
	if err := a.PutJSON("report", m.report); err != nil {
		return err
	}
	m.x.Put(a, "scale_x")
	m.y.Put(a, "scale_y")
	if m.columns != nil {
		if err := a.PutJSON("inputs", m.columns); err != nil {
			return err
		}
	}
	if err := model.PutLogs(a, m.logs); err != nil {
		return err
	}
	if m.kernel.HasArguments() || m.counts() {
		a.Require(2)
	}
	for target, p := range m.parts {
		f := m.section(a, target)
		f.put("likelihood", p.likelihood.Params())
		p.save(f)
	}
	return a.Write(w)
}

// Load reads and validates a saved model. For Exact, Laplace, EP and VI it
// repeats one Cholesky factorisation, which keeps their files small.
func Load(r io.Reader) (*Model, error) {
	return model.Load(r, fileKind, (*Model).read)
}

func (m *Model) read(a *modelfile.Archive) error {
	if err := a.JSON("report", &m.report); err != nil {
		return err
	}
	i := slices.IndexFunc(methods, func(method Method) bool { return method.String() == m.report.Method })
	if i < 0 {
		return fmt.Errorf("unknown method %q", m.report.Method)
	}
	var err error
	if m.header, err = readHeader(a, m.report); err != nil {
		return err
	}
	if err := methods[i].accepts(m.kernel, m.likelihood); err != nil {
		return fmt.Errorf("method %s: %w", methods[i], err)
	}
	if m.y, err = scale.Get(a, "scale_y", m.report.Targets); err != nil {
		return err
	}
	for target := range m.report.Targets {
		f := m.section(a, target)
		params, err := f.get("likelihood", m.likelihood.NumParams())
		if err != nil {
			return err
		}
		if err := m.likelihood.Validate(params); err != nil {
			return err
		}
		h, err := m.bind(m.y, target)
		if err != nil {
			return err
		}
		q, err := methods[i].load(f, h)
		if err != nil {
			return err
		}
		m.parts = append(m.parts, &part{posterior: q, likelihood: h.likelihood.New(params), fn: h.fn, theta: q.kernelParams()})
	}
	return nil
}

func readHeader(a *modelfile.Archive, r Report) (*header, error) {
	h := &header{shape: shape{rows: r.Rows, inputs: r.Inputs, classes: r.Classes}}
	var kernelErr, likelihoodErr, err error
	h.kernel, kernelErr = cov.Parse(r.Kernel)
	h.likelihood, likelihoodErr = lik.Parse(r.Likelihood)
	if err := errors.Join(kernelErr, likelihoodErr); err != nil {
		return nil, err
	}
	if !h.likelihood.Suits(r.Targets, r.Classes) || min(r.Rows, r.Inputs, r.Targets) < 1 {
		return nil, fmt.Errorf("its report is inconsistent: %d rows, %d inputs, %d targets, %d classes and the %s likelihood",
			r.Rows, r.Inputs, r.Targets, r.Classes, r.Likelihood)
	}
	if h.x, err = scale.Get(a, "scale_x", r.Inputs); err != nil {
		return nil, err
	}
	h.logs, err = model.GetLogs(a, r.Inputs, r.Targets, h.likelihood)
	if err != nil {
		return nil, err
	}
	h.columns, err = readInputs(a, r.Inputs)
	return h, err
}

// readInputs returns the descriptions of so many inputs, or nil if the file has none.
func readInputs(a *modelfile.Archive, count int) (inputs []cov.Input, err error) {
	if !a.Has("inputs") {
		return nil, nil
	}
	if err := a.JSON("inputs", &inputs); err != nil {
		return nil, err
	}
	if len(inputs) != count {
		return nil, fmt.Errorf("it describes %d inputs, and its report says %d", len(inputs), count)
	}
	for _, in := range inputs {
		if err := in.Validate(); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
