package dgpep

import (
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Training starts from hidden layers that are nearly certain linear maps. From
// the prior, their outputs would be noise in which later layers find no gradient.
const (
	startHiddenNoise = 1e-3
	startHiddenSD    = 0.03 // of the whitened inducing variables
	startLastSD      = 0.1
	startLeastNoise  = 0.05
	startRidge       = 0.1
	powerSteps       = 8
)

// Start returns the parameters from which to train, given a sample of encoded
// rows. It lowers the numbers in s.Inducing to that of the distinct rows.
func Start(ctx context.Context, s Shape, x, y Matrix, seed uint64, threads int) ([]float64, error) {
	o := &blas.Options{Threads: threads}
	targets := startTargets(s, y)
	var params, cavities []float64
	for l := range s.Inducing {
		z, err := inducing.Centres(ctx, x, s.Inducing[l], rng.Key(seed, uint64(l), 0), threads)
		if err != nil {
			return nil, err
		}
		s.Inducing[l] = z.Rows
		points := s.Points(l)
		features := slices.Concat(points.Kernel.Initial(), z.Data)
		prior := inducing.NewPrior(points, threads)
		if err := prior.Factor(features); err != nil {
			return nil, err
		}

		wanted := targets
		sd := startLastSD
		hidden := l < s.Layers()-1
		if hidden {
			wanted = project(x, targets, s.Widths[l+1], rng.Key(seed, uint64(l), 1), o)
			sd = startHiddenSD
		}
		var means Matrix
		if means, x, err = regress(prior, x, wanted, o); err != nil {
			return nil, err
		}
		params = append(params, features...)
		for f := range s.noises(l) {
			noise := startHiddenNoise
			if !hidden {
				noise = max(misfit(x, wanted, f), startLeastNoise)
			}
			params = append(params, math.Log(noise))
		}
		for f := range means.Rows {
			cavity := make([]float64, cavitySize(z.Rows))
			copy(cavity, means.Row(f))
			for i := range z.Rows {
				triangleRow(cavity, z.Rows, i)[i] = math.Log(sd)
			}
			cavities = append(cavities, cavity...)
		}
	}
	return append(params, cavities...), nil
}

// misfit returns the mean square by which column f of fitted misses row f of wanted.
func misfit(fitted, wanted Matrix, f int) (mean float64) {
	for i, v := range wanted.Row(f) {
		residual := v - fitted.Row(i)[f]
		mean += residual * residual / float64(fitted.Rows)
	}
	return mean
}

// startTargets returns values for the outputs, one to a row, that explain y.
func startTargets(s Shape, y Matrix) Matrix {
	outputs := s.Widths[s.Layers()]
	targets := blas.NewMatrix[float64](outputs, y.Rows, nil)
	if s.Likelihood.Targets != lik.ManyClasses {
		linalg.Transpose(targets, y)
		return targets
	}
	for class := range outputs {
		row := targets.Row(class)
		for i := range row {
			row[i] = -2 / float64(outputs)
			if int(y.Row(i)[0]) == class {
				row[i] += 2
			}
		}
	}
	return targets
}

// project returns the rows of x along some directions, one direction to a row
// and with unit mean square. The first directions are those that covary with the
// targets, and the others are the principal components of what is left.
func project(x, targets Matrix, width int, seed uint64, o *blas.Options) Matrix {
	directions, scores := blas.NewMatrix[float64](width, x.Cols, nil), blas.NewMatrix[float64](width, x.Rows, nil)
	rng.Normal(scores.Data, seed)
	led := min(width, targets.Rows)
	for step := range powerSteps {
		linalg.Copy(linalg.Rows(scores, 0, led), linalg.Rows(targets, 0, led))
		blas.Gemm(plain, plain, 1, scores, x, 0, directions, o)
		orthonormalise(directions, rng.Key(seed, uint64(step)))
		blas.Gemm(plain, transposed, 1, directions, x, 0, scores, o)
	}
	for row := range slices.Chunk(scores.Data, x.Rows) {
		rms := math.Sqrt(vector.Dot(row, row) / float64(x.Rows))
		if rms > 0 {
			vector.Scale(row, row, 1/rms)
		}
	}
	return scores
}

// orthonormalise applies Gram-Schmidt to the rows of a. A row that the earlier
// ones span is drawn at random instead.
func orthonormalise(a Matrix, seed uint64) {
	for i := range a.Rows {
		row := a.Row(i)
		before := vector.Dot(row, row)
		for j := range i {
			vector.Axpy(row, a.Row(j), -vector.Dot(row, a.Row(j)))
		}
		if i >= a.Cols || vector.Dot(row, row) <= 1e-12*before {
			rng.Normal(row, rng.Key(seed, uint64(i)))
		}
		vector.Scale(row, row, 1/math.Sqrt(vector.Dot(row, row)))
	}
}

// regress returns the whitened means, one output to a row, that ridge regression
// finds for the wanted outputs at x, and what they give there, laid out as x is.
func regress(prior *inducing.Prior, x, wanted Matrix, o *blas.Options) (means, fitted Matrix, err error) {
	var a Matrix
	prior.Project(&a, x)
	root, weights := blas.NewMatrix[float64](a.Rows, a.Rows, nil), blas.NewMatrix[float64](a.Rows, wanted.Rows, nil)
	linalg.Syrk(plain, 1, a, 0, linalg.Lower(root), o)
	linalg.AddDiagonal(root, startRidge)
	if err := linalg.Cholesky(root, o); err != nil {
		return means, fitted, err
	}
	blas.Gemm(plain, transposed, 1, a, wanted, 0, weights, o)
	linalg.CholSolve(root, weights, o)

	means, fitted = blas.NewMatrix[float64](wanted.Rows, a.Rows, nil), blas.NewMatrix[float64](x.Rows, wanted.Rows, nil)
	linalg.Transpose(means, weights)
	blas.Gemm(transposed, plain, 1, a, weights, 0, fitted, o)
	return means, fitted, nil
}
