package dgp

import (
	"errors"
	"io"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

func errorOf[T any](_ T, err error) error { return err }

func TestEmptyModelsReturnErrors(t *testing.T) {
	ctx := t.Context()
	d, _ := awkward{rows: 3, inputs: 2}.table()
	for _, m := range []*Model{nil, {}} {
		_, _, gradientErr := m.Gradient(ctx, d.x, 0)
		for i, err := range []error{
			errorOf(m.Predict(ctx, d.x)), m.Save(io.Discard), gradientErr, errorOf(m.Continue(ctx, d.data(), svi.Config{})),
			errorOf(m.Draw(1).At(ctx, d.x)), errorOf(m.Draw(1).Gradient(ctx, d.x, 0)), errorOf((*Function)(nil).At(ctx, d.x)),
		} {
			if err == nil || m.Report().Method != "" {
				t.Errorf("call %d on the model %v gave no error", i, m)
			}
		}
	}
	for _, m := range []*EPModel{nil, {}} {
		if errorOf(m.Evaluate(ctx, d.x, d.y)) == nil || m.Save(io.Discard) == nil || m.Report().Method != "" {
			t.Errorf("the model %v gave no error", m)
		}
	}
}

func TestSDScalesWithExtremeTargets(t *testing.T) {
	d, _ := awkward{rows: 40, inputs: 2}.table()
	positive := new(mat.Dense)
	positive.Apply(func(_, _ int, v float64) float64 { return math.Exp(v) }, d.y)
	for _, method := range []string{"dgp", "dgp-ep"} {
		for _, logs := range [][]int{nil, {0}} {
			sd := func(unit float64) float64 {
				y := new(mat.Dense)
				y.Scale(unit, positive)
				data := svi.InMemory(d.x, y).Annotate(svi.Annotations{LogTargets: logs})
				m, err := everyFit[method](t.Context(), data, budgeted{likelihood: gp.Gaussian(), training: svi.Config{Steps: 3}})
				if err != nil {
					t.Fatal(err)
				}
				p, err := m.Predict(t.Context(), d.x)
				if err != nil {
					t.Fatal(err)
				}
				return p.SD.At(0, 0) / unit
			}
			want := sd(1)
			for _, unit := range []float64{1e-200, 1e200} {
				if got := sd(unit); !(math.Abs(got/want-1) < 0.02) {
					t.Errorf("%s with logs %v in units of %g: the sd is %g, want %g", method, logs, unit, got, want)
				}
			}
		}
	}
}

func TestOnlyTheUsersOwnSizeIsRefused(t *testing.T) {
	d, _ := awkward{rows: 10, inputs: 100}.table()
	c := Config{Features: 1 << 14, Memory: 64 << 20, Training: svi.Config{Steps: 1}}
	var budget *gp.BudgetError
	if _, err := Fit(t.Context(), d.data(), c); !errors.As(err, &budget) || budget.Memory != c.Memory || budget.NeedMemory <= c.Memory {
		t.Errorf("too many features gave the error %v", err)
	}
	c.Features, c.Memory = 20, 1<<10
	if _, err := Fit(t.Context(), d.data(), c); err != nil {
		t.Errorf("a cap that no process can keep to gave the error %v", err)
	}
}

func TestOneRowAllocatesLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, empties pools at random")
	}
	d, _ := awkward{rows: 40, inputs: 2}.table()
	m, err := Fit(t.Context(), d.data(), Config{Training: svi.Config{Steps: 3}})
	if err != nil {
		t.Fatal(err)
	}
	ctx, x := t.Context(), d.x.Slice(0, 1, 0, 2)
	allocations := testing.AllocsPerRun(20, func() { _, err = m.Predict(ctx, x) })
	if err != nil || allocations > 3 {
		t.Errorf("one row took %v allocations, with the error %v", allocations, err)
	}
}
