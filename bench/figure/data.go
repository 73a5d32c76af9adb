package main

import (
	"context"
	"fmt"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/table"
)

// A dataset is a problem's training and test rows.
type dataset struct{ x, y, testX, testY *mat.Dense }

func (p problem) read(ctx context.Context, folder string) (d dataset, err error) {
	part := func(csv, idx string) (x, y *mat.Dense, err error) {
		dir := filepath.Join(folder, p.name)
		if p.images {
			return readTable(ctx, filepath.Join(dir, idx+"-images-idx3-ubyte.gz"), filepath.Join(dir, idx+"-labels-idx1-ubyte.gz"))
		}
		return readTable(ctx, filepath.Join(dir, csv+".csv.gz"), "")
	}
	d.x, d.y, err = part("train", "train")
	if err != nil {
		return d, err
	}
	d.testX, d.testY, err = part("test", "t10k")
	return d, err
}

// readTable reads a table of numbers whose last column is the target.
func readTable(ctx context.Context, path, labels string) (x, y *mat.Dense, err error) {
	source, err := table.NewSource([]string{path}, labels)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	var inputs, targets []float64
	err = source.Scan(ctx, table.Options{}, func(r *table.Reader) (func() error, error) {
		if len(r.Names) < 2 {
			return nil, fmt.Errorf("%s has no input columns", path)
		}
		return func() error {
			for j, cell := range r.Cells {
				switch {
				case cell.Kind != table.Number:
					return r.Explain(j, "a number", "")
				case j < len(r.Cells)-1:
					inputs = append(inputs, cell.Value)
				default:
					targets = append(targets, cell.Value)
				}
			}
			return nil
		}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	return mat.NewDense(len(targets), len(inputs)/len(targets), inputs), mat.NewDense(len(targets), 1, targets), nil
}
