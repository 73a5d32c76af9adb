package ensemble

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// header is the document ensemble.json.
type header struct {
	Inputs      int            `json:"inputs"`
	Likelihood  string         `json:"likelihood"`
	Targets     []scale.Target `json:"targets,omitempty"`
	Shares      []float64      `json:"class_shares,omitempty"`
	Calibration []Calibration  `json:"calibration"`
	Reach       []float64      `json:"reach,omitempty"`
	Members     []memberHeader `json:"members"`

	// These need version 2 of the format.
	Offsets []float64   `json:"offsets,omitempty"`
	Trend   *Trend      `json:"trend,omitempty"`
	Gaps    [][]float64 `json:"gaps,omitempty"`
}

type memberHeader struct {
	Kernel      string `json:"kernel"`
	Ramps       bool   `json:"ramps"`
	Hidden      []int  `json:"hidden"`
	Features    int    `json:"features"`
	Omega       string `json:"omega"`
	Bias        bool   `json:"bias"`
	FeedForward bool   `json:"feed_forward"`
	Shared      bool   `json:"shared_length_scale"`
	Whitened    bool   `json:"whitened"`
}

func entry(member int, name string) string { return fmt.Sprintf("member%d_%s", member, name) }

// Put stores the ensemble in a.
func (e *Ensemble) Put(a *modelfile.Archive) error {
	h := header{
		Inputs: e.Inputs.Len(), Likelihood: e.Likelihood().String(),
		Targets: e.Targets, Shares: e.Shares, Calibration: e.Calibration, Reach: e.Reach,
		Offsets: e.Offsets, Trend: e.Trend, Gaps: e.Gaps,
	}
	if h.needsVersion2() {
		a.Require(2)
	}
	var withoutRamps rff.Spec
	e.Inputs.Shape(&withoutRamps, false)
	for i, m := range e.Members {
		h.Members = append(h.Members, memberHeader{
			Kernel: m.Kernel.Name, Ramps: m.Extra > withoutRamps.Extra, Hidden: m.Hidden, Features: m.Features,
			Omega: m.Omega.String(), Bias: m.Bias, FeedForward: m.FeedForward, Shared: m.Shared, Whitened: m.Whitened,
		})
		modelfile.Put(a, entry(i, "params"), m.Params)
		modelfile.Put(a, entry(i, "omega_noise"), m.Frequencies, len(m.Draws), m.EpsSize)
		modelfile.Put(a, entry(i, "draws"), slices.Concat(m.Draws...), len(m.Draws), m.Planes(), m.drawsPerOmega())
		if m.Stretch != nil {
			modelfile.Put(a, entry(i, "stretch"), m.Stretch, len(m.Layers), m.Features)
		}
	}
	return errors.Join(e.Inputs.Put(a), a.PutJSON("ensemble", h))
}

// needsVersion2 reports whether a reader of version 1 would miss part of the model.
func (h *header) needsVersion2() bool {
	tilted := func(c Calibration) bool { return c.Level != 0 || c.Contrast != 0 }
	floored := func(t scale.Target) bool { return t.Floor }
	return h.Offsets != nil || h.Trend != nil || h.Gaps != nil ||
		slices.ContainsFunc(h.Calibration, tilted) || slices.ContainsFunc(h.Targets, floored)
}

// Get reads and validates what Put stored.
func Get(a *modelfile.Archive) (*Ensemble, error) {
	var h header
	if err := a.JSON("ensemble", &h); err != nil {
		return nil, err
	}
	likelihood, err := lik.Parse(h.Likelihood)
	if err != nil {
		return nil, err
	}
	if !h.consistent(likelihood) {
		return nil, errors.New("the inputs, targets, classes, calibration and members of the ensemble do not agree")
	}
	inputs, err := encoder.Get(a, h.Inputs)
	if err != nil {
		return nil, err
	}
	view := &View{Inputs: inputs, Targets: h.Targets, Shares: h.Shares, Offsets: h.Offsets, Trend: h.Trend}
	e := &Ensemble{View: view, Calibration: h.Calibration, Reach: h.Reach, Gaps: h.Gaps}
	if e.Trend != nil && !e.Trend.valid(e.View) || len(e.Gaps) > inputs.OwnNumbers() {
		return nil, errors.New("the trend and the gaps of the ensemble do not suit its inputs")
	}
	components := 0
	for i, m := range h.Members {
		s := rff.Spec{Likelihood: likelihood, Targets: len(h.Targets) + len(h.Shares)}
		inputs.Shape(&s, m.Ramps)
		member, err := m.get(a, i, s)
		if err != nil {
			return nil, fmt.Errorf("member %d: %w", i, err)
		}
		e.Members = append(e.Members, member)
		components += len(member.Draws) * member.drawsPerOmega()
		if components > maxComponents {
			return nil, fmt.Errorf("the members have more than %d draws", maxComponents)
		}
	}
	return e, nil
}

// Limits on a model, which bound the memory that a damaged file can ask for.
const (
	MaxMembers    = 1024
	MaxParameters = 1 << 30 // of one member
	maxComponents = 8 * MaxMembers
	maxDraws      = 256 // for one Ω
)

// consistent reports whether the header's parts suit each other and the likelihood.
func (h *header) consistent(family *lik.Family) bool {
	if !family.HasHead() || h.Inputs < 1 || len(h.Members) == 0 || !h.validTargets(family) {
		return false
	}
	if h.Reach != nil && !within(h.Reach, h.Inputs, 0, 1) {
		return false
	}
	targets := max(1, len(h.Targets))
	for _, gaps := range h.Gaps {
		if !within(gaps, targets, 0, 4*scale.Limit*scale.Limit) {
			return false
		}
	}
	for _, c := range h.Calibration {
		if !c.valid() {
			return false
		}
	}
	return len(h.Calibration) == targets
}

// validTargets reports whether the header describes targets that the likelihood takes.
func (h *header) validTargets(family *lik.Family) bool {
	if family.Classifies() {
		shares := len(h.Shares) > 1 && slices.Min(h.Shares) > 0 && slices.Max(h.Shares) <= 1
		return shares && h.Targets == nil && h.Offsets == nil
	}
	if len(h.Targets) == 0 || h.Shares != nil {
		return false
	}
	for _, t := range h.Targets {
		if !t.Valid() || t.Log && !family.Conjugate || t.Floor && !family.Normal {
			return false
		}
	}
	if family.Targets == lik.Counts {
		return within(h.Offsets, len(h.Targets), -100, 100)
	}
	return h.Offsets == nil
}

// valid reports whether c is within the bounds that the search keeps to.
func (c Calibration) valid() bool {
	return math.Abs(c.Scale)+math.Abs(c.Tails) <= 50 &&
		within([]float64{c.Level, c.Contrast}, 2, -mostTilt, mostTilt) &&
		within([]float64{c.Doubt, c.Horizon, c.Gaps}, 3, 0, mostFactor)
}

// within reports whether there are n values, all from lo to hi.
func within(values []float64, n int, lo, hi float64) bool {
	outside := func(v float64) bool { return v < lo || v > hi }
	return len(values) == n && !slices.ContainsFunc(values, outside)
}

// get reads member i, whose spec is s but for what the header says.
func (h memberHeader) get(a *modelfile.Archive, i int, s rff.Spec) (Member, error) {
	var knownKernel, knownOmega bool
	s.Kernel, knownKernel = family.Named(h.Kernel)
	knownKernel = knownKernel && s.Kernel.HasFeatures()
	s.Omega, knownOmega = rff.OmegaNamed(h.Omega)
	s.Hidden = h.Hidden
	s.Features = h.Features
	s.Bias = h.Bias
	s.FeedForward = h.FeedForward
	s.Shared = h.Shared
	s.Whitened = h.Whitened
	if !knownKernel || !knownOmega || slices.Min(append([]int{s.Features}, s.Hidden...)) < 1 || s.Parameters() > MaxParameters {
		return Member{}, fmt.Errorf("its description %+v is not that of a network", h)
	}
	m := Member{Model: &rff.Model[float32]{Layout: rff.NewLayout(s)}}
	shape, err := a.Shape(entry(i, "draws"))
	if err != nil {
		return m, err
	}
	if len(shape) != 3 || slices.Min(shape) < 1 || shape[2] > maxDraws {
		return m, fmt.Errorf("its draws have the shape %v", shape)
	}
	var errs []error
	get := func(name string, shape ...int) []float32 {
		values, err := modelfile.Get[float32](a, entry(i, name), shape...)
		errs = append(errs, err)
		return values
	}
	m.Params = get("params", m.Size)
	m.Frequencies = get("omega_noise", shape[0], m.EpsSize)
	draws := get("draws", shape[0], m.Planes(), shape[2])
	if s.Kernel.Spectrum != nil {
		m.Stretch = get("stretch", len(m.Layers), s.Features)
	}
	if err := errors.Join(errs...); err != nil {
		return m, err
	}
	m.Eps = m.frequencies(0)
	m.Draws = slices.Collect(slices.Chunk(draws, m.Planes()*shape[2]))
	return m, nil
}
