package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// ErrNoTargets is the error of an Evaluate that is given none.
var ErrNoTargets = errors.New("there are no targets to evaluate")

// ErrNotFitted is the error of a model that is the zero value, or nil.
var ErrNotFitted = errors.New("the model is empty: it must come from fitting or loading one")

// CheckRows returns the number of rows, or what makes x or y unfit for a model of
// the given shape. y may be nil. Among several targets, NaN is a missing one.
func CheckRows(x, y mat.Matrix, wantInputs, wantTargets, classes int) (int, error) {
	n, inputs := dims(x)
	if n == 0 {
		return 0, errors.New("there are no rows to predict")
	}
	if inputs != wantInputs {
		return 0, fmt.Errorf("the inputs have %d columns, but the model was trained on %d", inputs, wantInputs)
	}
	if err := checkFinite("inputs", x, false); err != nil || y == nil {
		return n, err
	}
	yRows, targets := dims(y)
	if yRows != n || targets != wantTargets {
		return 0, fmt.Errorf("the targets are %d×%d, but should be %d×%d", yRows, targets, n, wantTargets)
	}
	if classes > 0 {
		return n, checkLabels(y, 0, classes)
	}
	return n, checkFinite("targets", y, wantTargets > 1)
}

func dims(a mat.Matrix) (n, cols int) {
	if d, dense := a.(*mat.Dense); a == nil || dense && d == nil {
		return 0, 0
	}
	return a.Dims()
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// readers spare the prediction of one row an allocation.
var readers pool.Free[rows.MatrixReader]

// checkFinite lets NaN pass if values may be missing.
func checkFinite(what string, a mat.Matrix, missing bool) error {
	n, cols := a.Dims()
	reader := readers.Get()
	defer readers.Put(reader)
	for i := range n {
		row := reader.Row(a, i)
		if !row.Within(cols) {
			return fmt.Errorf("the %s hold a value outside their %d columns at row %d (counting from 0)", what, cols, i)
		}
		for j, v := range row.Value {
			if finite(v) || missing && math.IsNaN(v) {
				continue
			}
			if row.Index != nil {
				j = int(row.Index[j])
			}
			return fmt.Errorf("the %s hold %v at row %d, column %d (counting from 0)", what, v, i, j)
		}
	}
	return nil
}

// checkLabels checks that y, which starts at row first of its table, holds class
// indices below classes.
func checkLabels(y mat.Matrix, first, classes int) error {
	n, _ := y.Dims()
	for i := range n {
		v := y.At(i, 0)
		if v != math.Floor(v) || v < 0 || v >= float64(classes) {
			return fmt.Errorf("the targets hold %v at row %d (counting from 0), which is not a class index from 0 to %d", v, first+i, classes-1)
		}
	}
	return nil
}

// CheckCounts checks that y, which starts at row first of its table, holds counts where it
// holds anything.
func CheckCounts(y mat.Matrix, first int) error {
	n, targets := y.Dims()
	for i := range n {
		for j := range targets {
			v := y.At(i, j)
			if !rows.IsCount(v) && !math.IsNaN(v) {
				return fmt.Errorf("the targets hold %v at row %d, column %d (counting from 0), which is not a count: a whole number from 0 to %g", v, first+i, j, rows.MaxCount)
			}
		}
	}
	return nil
}

// CheckTrainingCounts checks that the targets of data suit the likelihood, if that is for
// counts. It is collective.
func CheckTrainingCounts(ctx context.Context, data *rows.Source, family *lik.Family) error {
	if family.Targets != lik.Counts {
		return nil
	}
	if data.Logs().Targets != nil {
		return fault.Errorf("the %s likelihood models the log of the mean already, so %s must not name its target", family, fault.LogTargets)
	}
	return data.Agree(data.ScanRows(ctx, func(b rows.Block[float64], first int) error {
		return CheckCounts(mat.NewDense(b.Len(), b.Y.Cols, b.Y.Data), first)
	}))
}

// checkLogs checks that the columns of x and y that are on a log scale are positive. y may be nil.
func checkLogs(x, y mat.Matrix, logs rows.Logs) error {
	check := func(what string, a mat.Matrix, columns []int) error {
		n, _ := dims(a)
		for _, j := range columns {
			for i := range n {
				v := a.At(i, j)
				if v <= 0 {
					return fmt.Errorf("the %s hold %v at row %d, column %d (counting from 0), which has no logarithm", what, v, i, j)
				}
			}
		}
		return nil
	}
	return cmp.Or(check("inputs", x, logs.Inputs), check("targets", y, logs.Targets))
}

func checkNoise(sd []float64, n int) error {
	if sd != nil && len(sd) != n {
		return fmt.Errorf("there are %d noise sds for %d rows", len(sd), n)
	}
	for i, v := range sd {
		if !finite(v) || v < 0 {
			return fmt.Errorf("the noise sds hold %v at row %d (counting from 0)", v, i)
		}
	}
	return nil
}

// CheckLogTargets reports targets on a log scale under a likelihood for which a [Predictor]
// has no mean.
func CheckLogTargets(logs rows.Logs, family *lik.Family) error {
	if len(logs.Targets) > 0 && !family.Conjugate {
		return fault.Errorf("a target on a log scale (%s) needs the gaussian likelihood, not %s", fault.LogTargets, family)
	}
	return nil
}
