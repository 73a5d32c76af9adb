package scale

import (
	"math"
	"testing"
)

func column(mean, sd, lo, hi float64) *Columns {
	return New([]float64{mean}, []float64{sd}, []float64{lo}, []float64{hi})
}

func TestApply(t *testing.T) {
	const huge = math.MaxFloat64
	for name, c := range map[string]struct {
		columns *Columns
		value   float64
		want    float32
		outside bool
	}{
		"plain":               {column(1, 2, -3, 5), 4, 1.5, false},
		"just beyond":         {column(1, 2, -3, 5), 9, 4, false},
		"far below":           {column(1, 2, -3, 5), -9, -5, true},
		"Unix time":           {column(1.8e9+300, 100, 1.8e9, 1.8e9+600), 1.8e9 + 325, 0.25, false},
		"constant":            {column(0.3, 2e-15, 0.3, 0.3), 0.31, 0, false},
		"absurd":              {column(0, 1e-9, -1e-9, 1e-9), -huge, -Limit, true},
		"moments overflowed":  {column(math.NaN(), math.Inf(1), -huge, huge), huge, 1, false},
		"moments underflowed": {column(1e-200, 0, 0, 2e-200), 0, -1, false},
		"difference too wide": {column(huge/2, huge/2, -huge, huge), -huge, -3, false},
	} {
		var got [1]float32
		row := []float64{c.value}
		Apply(c.columns, got[:], row)
		if got[0] != c.want || c.columns.Outside(row) != c.outside {
			t.Errorf("%s: got %g, outside %t; want %g, %t", name, got[0], c.columns.Outside(row), c.want, c.outside)
		}
	}
}

func TestRestore(t *testing.T) {
	c := column(1, 2, -3, 5)
	if v, variance := c.Restore(0, 1.5), c.RestoreVariance(0, 3); v != 4 || variance != 12 {
		t.Errorf("got %g and %g, want 4 and 12", v, variance)
	}
	constant := column(7.300000001, 1e-15, 7.3, 7.3)
	if v, unit := constant.Restore(0, 0), constant.Unit(0); v != 7.3 || unit <= 0 || unit > 1e-3 {
		t.Errorf("a constant target has value %g and unit %g", v, unit)
	}
	if v := column(0, 1e200, -1e200, 1e200).RestoreVariance(0, 1); math.IsInf(v, 0) {
		t.Error("the variance overflowed")
	}
}
