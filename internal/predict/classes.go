package predict

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/lik"
	"github.com/arcgp/arcgp/internal/rows"
)

// Classes checks that the targets of data are class indices that suit the
// likelihood, and returns the number of classes. It is 0 for regression.
func Classes(ctx context.Context, data *rows.Source, kind lik.Kind) (int, error) {
	if !kind.Classifies() {
		return 0, nil
	}
	summary, err := data.Summary(ctx)
	if err != nil {
		return 0, err
	}
	n, _, targets := data.Dims()
	if targets != 1 {
		return 0, fmt.Errorf("the %s likelihood takes one column of class indices, not %d", kind, targets)
	}
	// An index beyond the number of rows is surely something else.
	classes := int(max(2, min(summary.Y.Max[0]+1, float64(n))))
	if err := CheckClasses(ctx, data, classes); err != nil {
		return 0, err
	}
	if classes > 2 && kind != lik.Softmax {
		return 0, fmt.Errorf("the %s likelihood is for classes 0 and 1, but the targets reach %d; for more classes, use softmax with the method svgp or dgp",
			kind, classes-1)
	}
	return classes, nil
}

// CheckClasses checks that the targets of data are class indices below classes.
func CheckClasses(ctx context.Context, data *rows.Source, classes int) error {
	return data.Agree(data.Blocks(ctx, func(_, y *mat.Dense, first int) error { return checkLabels(y, first, classes) }))
}

// checkLabels checks y, which starts at row first of its table.
func checkLabels(y mat.Matrix, first, classes int) error {
	n, _ := y.Dims()
	for i := range n {
		if v := y.At(i, 0); v != math.Floor(v) || v < 0 || v >= float64(classes) {
			return fmt.Errorf("the targets hold %v at row %d (counting from 0), which is not a class index from 0 to %d", v, first+i, classes-1)
		}
	}
	return nil
}
