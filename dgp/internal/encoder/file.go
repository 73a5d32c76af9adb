package encoder

import (
	"errors"
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/modelfile"
)

const layoutEntry = "encoder"

// plain reports whether Dense would give the encoder back from its Inputs.
func (e *Encoder) plain() bool {
	special := func(n number) bool { return n.wave() || n.Log != nil || n.Range != nil || n.Flagged || n.Median != 0 }
	return len(e.Numbers) == e.Len() && e.ramps == 0 && e.model == nil && !slices.ContainsFunc(e.Numbers, special)
}

// Put stores the encoder in a.
func (e *Encoder) Put(a *modelfile.Archive) error {
	e.Inputs.Put(a, "scale_x")
	if e.plain() {
		return nil
	}
	a.Require(2)
	if e.model != nil {
		modelfile.Put(a, "effect_means", e.model.Means, len(e.termOf), e.Outputs)
		modelfile.Put(a, "effect_variances", e.model.Variances)
		modelfile.Put(a, "effect_priors", e.model.Priors)
	}
	return a.PutJSON(layoutEntry, e.layout)
}

// Get reads and validates what Put stored for the given number of inputs.
func Get(a *modelfile.Archive, inputs int) (*Encoder, error) {
	scaled, err := scale.GetInputs(a, "scale_x", inputs)
	if err != nil {
		return nil, err
	}
	if !a.Has(layoutEntry) {
		return Dense(scaled), nil
	}
	e := &Encoder{Inputs: scaled}
	if err := a.JSON(layoutEntry, &e.layout); err != nil {
		return nil, err
	}
	if !e.validInputs() {
		return nil, errors.New("the encoder does not suit the inputs")
	}
	e.index()
	if e.Centres != nil && len(e.Centres) != len(e.Direct)+e.ramps {
		return nil, errors.New("the encoder's centres do not suit its sparse inputs")
	}
	if !e.HasEffects() {
		return e, nil
	}
	return e, e.getModel(a)
}

// validInputs reports whether the layout names only inputs that there are, in
// order, and each in one role.
func (e *Encoder) validInputs() bool {
	var numbers, levels []int32
	own := e.OwnNumbers()
	for i, n := range e.Numbers {
		if i < own {
			numbers = append(numbers, n.Input)
		} else if n.Period <= 0 || !slices.Contains(numbers, n.Input) {
			return false
		}
		if n.Log != nil && n.Log[1] <= 0 || n.Flagged && i+1 >= own {
			return false
		}
		if !validKnots(n.Knots) || !validKnots(n.Ramps) || !increasing(n.Values) {
			return false
		}
	}
	for _, c := range e.Categories {
		if c.Levels < 1 || len(levels)+int(c.Levels) > e.Len() {
			return false
		}
		for level := range c.Levels {
			levels = append(levels, c.First+level)
		}
	}
	disjoint := func(lists ...[]int32) bool {
		all := slices.Sorted(slices.Values(slices.Concat(lists...)))
		return increasing(all) && (len(all) == 0 || all[0] >= 0 && int(all[len(all)-1]) < e.Len())
	}
	if e.denseRamps() > 0 || len(numbers)+len(e.Direct)+len(e.Groups) == 0 {
		return false
	}
	return increasing(levels) && increasing(e.Direct) && disjoint(numbers, levels, e.Words) && disjoint(numbers, e.Direct)
}

func validKnots(knots []float64) bool { return knots == nil || len(knots) >= 2 && increasing(knots) }

func increasing[T int32 | float64](values []T) bool {
	for i := 1; i < len(values); i++ {
		if values[i] <= values[i-1] {
			return false
		}
	}
	return true
}

func (e *Encoder) getModel(a *modelfile.Archive) error {
	terms := len(e.terms) - 1
	if len(e.Groups) != terms || slices.Min(e.Groups) < -1 || slices.Max(e.Groups) >= terms || e.Outputs < 1 || math.Abs(float64(e.Gain)) > 1e6 {
		return errors.New("the encoder's groups of effects do not suit its terms")
	}
	means, meansErr := modelfile.Get[float32](a, "effect_means", len(e.termOf), e.Outputs)
	variances, variancesErr := modelfile.Get[float32](a, "effect_variances", len(e.termOf))
	priors, priorsErr := modelfile.Get[float32](a, "effect_priors", terms)
	if err := errors.Join(meansErr, variancesErr, priorsErr); err != nil {
		return err
	}
	if len(means) == 0 || slices.Min(slices.Concat(variances, priors)) < 0 {
		return errors.New("the encoder has no effects, or one with a negative variance")
	}
	e.model = &effects.Model{Means: means, Variances: variances, Priors: priors}
	return nil
}
