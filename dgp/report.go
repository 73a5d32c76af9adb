package dgp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/fmap"
)

// relevanceWork bounds the multiply-adds spent on measuring relevance.
const relevanceWork = 5e8

// describe completes the report of a model that has been trained.
func (o *overtime) describe(ctx context.Context, m *Model) error {
	r, e := &m.report, m.ensemble
	first := e.Members[0]
	var n int
	n, r.Inputs, r.Targets = o.data.Dims()
	r.Rows += n
	r.Classes = len(e.Shares)
	r.Method = method
	r.Kernel = first.Kernel.Name
	r.Likelihood = e.Likelihood().String()
	r.Settings = m.settings()
	if first.Kernel.Map == fmap.Step {
		r.Notices = append(r.Notices, "the arccos0 kernel passes no gradient below the last layer's weights: "+
			"the frequencies and the hidden layers learn nothing from the data")
	}
	const leastRows, mostRows = 50, 500
	affordable := relevanceWork / e.RowWork() / 3 // a gradient costs three predictions
	wanted := o.Report * min(max(affordable, leastRows), mostRows)
	sample, err := o.sample(context.WithoutCancel(ctx), o.data, max(int(wanted), 1))
	if err != nil {
		return err
	}
	_, err = o.run(ctx, forReport, func(ctx context.Context) (err error) {
		r.Relevance, err = o.leading(e).Relevance(ctx, rows.Inputs(sample), o.Threads)
		return err
	})
	return err
}

// leading returns e, or as many of its members as there is room for in float64.
func (t *trainer) leading(e *ensemble.Ensemble) *ensemble.Ensemble {
	var bytes float64
	for i, member := range e.Members {
		bytes += 8 * float64(len(member.Params)+4*len(member.Frequencies))
		if i > 0 && bytes > t.Room/3 {
			return ensemble.New(e.View, e.Members[:i])
		}
	}
	return e
}

// settings says what the members are, listing each distinct value once.
func (m *Model) settings() map[string]string {
	e := m.ensemble
	values := map[string][]string{}
	note := func(name, format string, value any) {
		text := fmt.Sprintf(format, value)
		if !slices.Contains(values[name], text) {
			values[name] = append(values[name], text)
		}
	}
	note("ensemble", "%d", len(e.Members))
	for i, member := range e.Members {
		r := m.trainings[i]
		note("hidden", "%s", model.Widths(member.Hidden))
		note("features", "%d", member.Features)
		note("omega", "%v", member.Omega)
		note("bias", "%v", switchOf(member.Bias))
		note("feed-forward", "%v", switchOf(member.FeedForward))
		ramps := member.Extra - len(e.Inputs.Direct)
		if ramps > 0 {
			note("extra inputs for thresholds", "%d", ramps)
		}
		note("batch", "%d", r.Batch)
		note("weight of KL(Ω)", "%.3g", r.OmegaKL)
		note("weight of KL(W)", "%.3g", r.WKL)
	}
	for j, t := range e.Targets {
		if t.Log {
			note("modelled as a logarithm", "target %d", j+1)
		}
		first, family := e.Members[0], e.Likelihood()
		for i := 1; i < family.NumParams(); i++ {
			shape := family.HeadShape(i, float64(first.Params[first.NoiseParam(i, j)]))
			name, value := family.Describe(i, math.Log(shape), t.Unit)
			note(name, "%s", value)
		}
	}
	for _, c := range e.Calibration {
		if c.Scale != 0 {
			note("calibration factor", "%.3g", math.Exp(c.Scale))
		}
	}
	settings := map[string]string{}
	for name, texts := range values {
		settings[name] = strings.Join(texts, " and ")
	}
	return settings
}
