// Kuss repeats Table 1 of Kuss and Rasmussen, "Assessing approximate inference
// for binary Gaussian process classification" (JMLR 6, 2005), which compares
// Laplace's method with expectation propagation.
//
//	go run ./kuss DIR
//
// DIR holds ionosphere.csv, pima.csv, crabs.csv and sonar.csv, each with a
// header and the class in its last column. The model has the probit likelihood
// and an RBF kernel with one length scale, on standardised inputs. In each of
// ten folds, each method maximises its own approximation of the evidence.
package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/dense"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
)

const folds = 10

// A score is the error rate in percent, and the information in bits: how much
// better the predictions code the test labels than the training frequencies do.
type score struct{ errors, bits float64 }

func (s score) String() string { return fmt.Sprintf("%.2f / %.3f", s.errors, s.bits) }

var published = []struct {
	name        string
	laplace, ep score
}{
	{"ionosphere", score{8.84, 0.591}, score{7.99, 0.661}},
	{"pima", score{22.77, 0.252}, score{22.63, 0.253}},
	{"crabs", score{2.0, 0.682}, score{2.0, 0.908}},
	{"sonar", score{15.36, 0.439}, score{13.85, 0.537}},
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./kuss DIR")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "kuss:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, dir string) error {
	fmt.Println("| Data | Laplace | Published | EP | Published |\n|---|---|---|---|---|")
	for _, p := range published {
		d, err := read(filepath.Join(dir, p.name+".csv"))
		if err != nil {
			return err
		}
		var scores [2]score
		for i, method := range []dense.Method{dense.Laplace, dense.EP} {
			scores[i], err = crossValidate(ctx, method, d)
			if err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
		fmt.Printf("| %s | %v | %v | %v | %v |\n", p.name, scores[0], p.laplace, scores[1], p.ep)
	}
	return nil
}

// A dataset has labels of ±1.
type dataset struct {
	x cov.Matrix
	y []float64
}

// read returns a file's rows with standardised inputs.
func read(path string) (dataset, error) {
	f, err := os.Open(path)
	if err != nil {
		return dataset{}, err
	}
	defer f.Close()
	records, err := csv.NewReader(f).ReadAll()
	if err != nil {
		return dataset{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) <= folds || len(records[0]) < 2 {
		return dataset{}, fmt.Errorf("%s: want %d or more rows of two or more columns", path, folds)
	}
	inputs := len(records[0]) - 1
	d := dataset{x: blas.NewMatrix[float64](len(records)-1, inputs, nil)}
	for j := range inputs + 1 {
		values, err := column(records[1:], j, j == inputs)
		if err != nil {
			return dataset{}, fmt.Errorf("%s: %w", path, err)
		}
		if j == inputs {
			d.y = values
		} else if mean, sd := stat.PopMeanStdDev(values, nil); floats.Min(values) < floats.Max(values) {
			for i, v := range values {
				d.x.Row(i)[j] = (v - mean) / sd
			}
		}
	}
	return d, nil
}

// column returns column j as numbers. Labels, of which there may be two, become ±1.
func column(records [][]string, j int, labels bool) ([]float64, error) {
	_, err := strconv.ParseFloat(records[0][j], 64)
	labels = labels || err != nil
	var seen []string
	values := make([]float64, len(records))
	for i, r := range records {
		v, err := strconv.ParseFloat(r[j], 64)
		if labels {
			if !slices.Contains(seen, r[j]) {
				seen = append(seen, r[j])
			}
			v = float64(2*slices.Index(seen, r[j]) - 1)
			err = nil
		}
		if err != nil || len(seen) > 2 || math.IsNaN(v-v) {
			return nil, fmt.Errorf("line %d, column %d: %q is neither a number nor one of two labels", i+2, j+1, r[j])
		}
		values[i] = v
	}
	return values, nil
}

func (d dataset) rows(indices []int) dataset {
	var x, y cov.Matrix
	linalg.Gather(&x, d.x, indices)
	linalg.Gather(&y, linalg.Column(d.y), indices)
	return dataset{x, y.Data}
}

func crossValidate(ctx context.Context, method dense.Method, d dataset) (score, error) {
	var s score
	n := len(d.y)
	probit := lik.Probit.New(nil).(lik.Scalar)
	order := rng.New(rng.Key(1)).Perm(n)
	for fold := range folds {
		from, to := fold*n/folds, (fold+1)*n/folds
		train := d.rows(slices.Concat(order[:from], order[to:]))
		test := d.rows(order[from:to])
		q, err := fit(ctx, method, train)
		if err != nil {
			return s, err
		}
		mean, variance := make([]float64, to-from), make([]float64, to-from)
		q.Latent(linalg.Column(mean), linalg.Column(variance), test.x)
		meanLabel := stat.Mean(train.y, nil)
		for i, y := range test.y {
			if y*mean[i] <= 0 {
				s.errors += 100 / float64(n)
			}
			s.bits += (probit.LogPredictive(y, mean[i], variance[i]) - math.Log((1+y*meanLabel)/2)) / math.Ln2 / float64(n)
		}
	}
	return s, nil
}

// fit learns the logs of the variance and of the one length scale. On crabs,
// whose classes are nearly separable, the variance ends at or near its upper bound.
func fit(ctx context.Context, method dense.Method, d dataset) (*dense.Posterior, error) {
	fn := cov.New(cov.Spec{Family: family.RBF}, d.x.Cols, false)
	inference := dense.NewInference(method, fn, lik.Probit, d.x, d.y, 0)
	theta, dTheta := fn.Initial(), make([]float64, fn.NumParams())
	loss := func(grad, params []float64) (float64, error) {
		theta = append(theta[:0], params[0])
		theta = append(theta, slices.Repeat(params[1:], d.x.Cols)...)
		value, err := inference.Evidence(ctx, dTheta, theta)
		grad[0], grad[1] = -dTheta[0], -floats.Sum(dTheta[1:])
		return -value, err
	}
	params := slices.Clone(theta[:2])
	lo, hi := fn.Bounds()
	result, err := lbfgs.Minimize(ctx, loss, params, lbfgs.Settings{Lower: lo, Upper: hi, Tolerance: 1e-3})
	if err != nil {
		return nil, err
	}
	if _, err := loss(make([]float64, 2), params); err != nil {
		return nil, err
	}
	if !result.Converged || !inference.Converged() {
		fmt.Fprintln(os.Stderr, "kuss: a fold did not converge")
	}
	return dense.NewPosterior(fn, theta, d.x, inference.Sites(), 0)
}
