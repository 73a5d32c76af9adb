package model

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// Classes holds the weight of the training rows in each class. It is nil for regression.
type Classes []float64

// FindClasses checks that the targets of data are class indices that suit the
// likelihood, and counts them.
func FindClasses(ctx context.Context, data *rows.Source, family *lik.Family) (Classes, error) {
	if !family.Classifies() {
		return nil, nil
	}
	summary, err := data.Summary(ctx)
	if err != nil {
		return nil, err
	}
	n, _, targets := data.Dims()
	if targets != 1 {
		return nil, fmt.Errorf("the %s likelihood takes one column of class indices, not %d", family, targets)
	}
	// An index beyond the number of rows is surely something else.
	most := min(summary.Y.Max[0]+1, float64(n))
	classes, err := CountClasses(ctx, data, int(max(most, 2)))
	if err != nil || family.Suits(targets, len(classes)) {
		return classes, err
	}
	advice := "for more classes, use softmax with the method svgp or dgp"
	if classes[0] == 0 {
		advice = "classes are counted from 0"
	}
	return nil, fmt.Errorf("the %s likelihood is for classes 0 and 1, but the targets reach %d; %s", family, len(classes)-1, advice)
}

// CountClasses checks that the targets of data are class indices below n, and counts them.
func CountClasses(ctx context.Context, data *rows.Source, n int) (Classes, error) {
	counts := make(Classes, n)
	err := data.Agree(data.ScanRows(ctx, func(b rows.Block[float64], first int) error {
		y := mat.NewDense(b.Len(), b.Y.Cols, b.Y.Data)
		if err := checkLabels(y, first, n); err != nil {
			return err
		}
		for i, class := range b.Y.Data {
			counts[int(class)] += b.WeightAt(i)
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	return counts, data.Sum(counts)
}

// Notices warns of a class with no rows, as when labels are counted from 1.
func (c Classes) Notices() []string {
	if i := slices.Index(c, 0); i >= 0 {
		return []string{fmt.Sprintf("no training row is of class %d; the model has the classes 0 to %d", i, len(c)-1)}
	}
	return nil
}
