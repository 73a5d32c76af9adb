package dgpep

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func batchOf(x, y Matrix, tableRows int) *svi.Batch[float64] {
	b := &svi.Batch[float64]{PoolX: x, PoolY: y, Local: float64(tableRows) / float64(x.Rows), Global: 1, Seed: 5}
	for i := range x.Rows {
		b.Indices = append(b.Indices, int32(i))
	}
	return b
}

// A tied is a reference case's parameters, which give the tied factor itself
// where the Energy takes the cavity.
type tied struct {
	shape  Shape
	rows   int
	keys   []string
	values []float64 // under the keys, one after another
}

func newTied(c reference.Case) tied {
	p := tied{rows: c.Inputs.Int("n_total")}
	p.shape = Shape{Widths: c.Inputs.Shape("x")[1:], Likelihood: must(lik.Parse(c.Inputs.Text("likelihood")))}
	var factors []string
	for l := 0; c.Params.Has(fmt.Sprintf("layer%d.z", l)); l++ {
		layer := fmt.Sprintf("layer%d.", l)
		dims := c.Params.Shape(layer + "site_shift")
		p.shape.Widths, p.shape.Inducing = append(p.shape.Widths, dims[0]), append(p.shape.Inducing, dims[1])
		p.keys = append(p.keys, layer+"log_variance", layer+"log_lengthscales", layer+"z", layer+"log_noise")
		factors = append(factors, layer+"site_shift", layer+"site_chol")
	}
	p.keys = slices.DeleteFunc(slices.Concat(p.keys, []string{"log_noise"}, factors), func(key string) bool { return !c.Params.Has(key) })
	p.values = c.Params.Floats(p.keys...)
	return p
}

// cavities returns the same model as parameters of e.
func (p tied) cavities(e *Energy) []float64 {
	params, rest := slices.Clone(p.values[:e.box.Len()]), p.values[e.box.Len():]
	copies := float64(p.rows - 1)
	for i, l := range e.layers {
		m, width := p.shape.Inducing[i], p.shape.Widths[i+1]
		prior := inducing.NewPrior(p.shape.Points(i), 1)
		must(0, prior.Factor(l.features.of(params)))
		whiten := mat.NewDense(m, m, prior.Root.Data).T()
		for f := range width {
			var half, covariance, shift, mean mat.Dense
			half.Mul(whiten, mat.NewTriDense(m, mat.Lower, rest[width*m+f*m*m:][:m*m]))
			covariance.Mul(&half, half.T())
			covariance.Scale(copies, &covariance)
			root := Matrix(covariance.RawMatrix())
			linalg.AddDiagonal(root, 1)
			must(0, linalg.Cholesky(root, nil))
			linalg.CholInverse(root, nil)
			shift.Mul(whiten, mat.NewVecDense(m, rest[f*m:][:m]))
			mean.Mul(&covariance, &shift)
			mean.Scale(copies, &mean)
			params = append(params, mean.RawMatrix().Data...)
			must(0, linalg.Cholesky(root, nil))
			for j := range m {
				row := root.Row(j)
				vector.Scale(row[:j], row, 1/row[j])
				params = append(append(params, row[:j]...), math.Log(row[j]))
			}
		}
		rest = rest[width*m*(m+1):]
	}
	return params
}

// chain takes a gradient for e's parameters to one for p's. The Jacobian of the
// change of variables comes from differences of fourth order.
func (p tied) chain(e *Energy, grad []float64) []float64 {
	const step = 1e-4
	result := make([]float64, len(p.values))
	for i, v := range p.values {
		for k, weight := range [...]float64{1, -8, 8, -1} {
			p.values[i] = v + [...]float64{-2, -1, 1, 2}[k]*step
			result[i] += weight * vector.Dot(grad, p.cavities(e)) / (12 * step)
		}
		p.values[i] = v
	}
	return result
}

func checkMoments(t *testing.T, c reference.Case, label string, moments []Moments) {
	t.Helper()
	for l, m := range moments {
		byRow := blas.NewMatrix[float64](m.Mean.Cols, m.Mean.Rows, nil)
		linalg.Transpose(byRow, m.Mean)
		c.Check(t, fmt.Sprintf("layer%d.%s_mean", l, label), byRow.Data...)
		linalg.Transpose(byRow, m.Variance)
		c.Check(t, fmt.Sprintf("layer%d.%s_var", l, label), byRow.Data...)
	}
}

func TestEnergyReference(t *testing.T) {
	reference.Run(t, "dgp_ep.json", "", func(t *testing.T, c reference.Case) {
		p := newTied(c)
		e := NewEnergy(p.shape, p.rows, 0)
		params, batch := p.cavities(e), batchOf(c.Inputs.Matrix("x"), c.Inputs.Matrix("y"), p.rows)
		grad := make([]float64, len(params))
		c.Check(t, "energy", -must(e.Gradient(grad, params, batch)))
		checkMoments(t, c, "cavity", e.moments)
		vector.Scale(grad, grad, -1)
		reference.Close(t, "gradient", p.chain(e, grad), c.Expected.Object("gradient").Floats(p.keys...), c.Tolerance)

		var logZ []float64
		for _, row := range batch.Indices {
			alone := &svi.Batch[float64]{PoolX: batch.PoolX, PoolY: batch.PoolY, Indices: []int32{row}, Local: 1}
			logZ = append(logZ, -must(e.Gradient(grad, params, alone)))
		}
		c.Check(t, "log_z", logZ...)

		var n network
		must(e.Posterior(params)).propagate(&n, c.Inputs.Matrix("x_test"))
		checkMoments(t, c, "test", n.moments)
	})
}

// randomProblem returns parameters near the start, and a batch from a table of 40 times its size.
func randomProblem(tb testing.TB, s Shape, rows int) (params []float64, b *svi.Batch[float64]) {
	outputs := s.Widths[s.Layers()]
	x, y := reference.Random(rows, s.Widths[0], 1), reference.Random(rows, outputs, 2)
	if s.Likelihood.Classifies() {
		y = reference.Random(rows, 1, 2)
		for i, v := range y.Data {
			y.Data[i] = math.Copysign(1, v)
			if s.Likelihood == lik.Softmax {
				y.Data[i] = float64(i % outputs)
			}
		}
	}
	params = must(Start(tb.Context(), s, x, y, 3, 1))
	vector.Axpy(params, reference.Random(1, len(params), 4).Data, 0.1)
	return params, batchOf(x, y, 40*rows)
}

func TestEnergyGradient(t *testing.T) {
	for name, s := range map[string]Shape{
		"no hidden layer": {Widths: []int{2, 1}, Inducing: []int{4}, Likelihood: lik.Gaussian},
		"two targets":     {Widths: []int{2, 3, 2}, Inducing: []int{3, 4}, Likelihood: lik.Gaussian},
		"three layers":    {Widths: []int{3, 2, 2, 1}, Inducing: []int{3, 4, 3}, Likelihood: lik.Probit},
		"three classes":   {Widths: []int{2, 2, 3}, Inducing: []int{3, 3}, Likelihood: lik.Softmax},
		"two chunks":      {Widths: []int{2, 2, 1}, Inducing: []int{2, 14}, Likelihood: lik.Gaussian},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && s.Layers() > 1 && s.Likelihood == lik.Gaussian {
				t.Skip("is slow under emulation")
			}
			s.Nugget = 1e-2
			params, batch := randomProblem(t, s, 15)
			batch.Local, batch.Global = 2, 0.5
			e, grad := NewEnergy(s, 15, 1), make([]float64, len(params))
			want := reference.Differences(params, func() float64 { return must(e.Gradient(grad, params, batch)) })
			must(e.Gradient(grad, params, batch))
			reference.Close(t, "gradient", grad, want, 1e-5)
		})
	}
}

func TestEnergyIgnoresThreads(t *testing.T) {
	s := Shape{Widths: []int{3, 3, 1}, Inducing: []int{10, 45}, Likelihood: lik.Gaussian, Nugget: Nugget}
	params, batch := randomProblem(t, s, 50)
	run := func(threads int) []float64 {
		grad := make([]float64, len(params))
		loss := must(NewEnergy(s, 2000, threads).Gradient(grad, params, batch))
		return slices.Concat(grad, []float64{loss})
	}
	reference.Close(t, "gradient and loss", run(3), run(1), 0)
}

// A layer that is sure of its input must agree with the first layer's plain formula.
func TestCertainInput(t *testing.T) {
	s := Shape{Widths: []int{3, 2}, Inducing: []int{45}, Likelihood: lik.Gaussian, Nugget: Nugget}
	params, batch := randomProblem(t, s, 50)
	l := must(NewEnergy(s, 2000, 1).Posterior(params)).Layers[0]
	var got, want Moments
	plainLayer := l.Layer()
	plainLayer.Forward(&want, l.Q, batch.PoolX)

	in := Moments{Mean: blas.NewMatrix[float64](3, 50, nil), Variance: blas.NewMatrix[float64](3, 50, nil)}
	linalg.Transpose(in.Mean, batch.PoolX)
	u := newUncertain(plainLayer.Prior, s.Points(0), 2, 1, false)
	u.prepare(l.Params, l.Q)
	u.forward(&got, in)
	reference.Close(t, "mean", got.Mean.Data, want.Mean.Data, 1e-9)
	reference.Close(t, "variance", got.Variance.Data, want.Variance.Data, 1e-7)
}

func BenchmarkEnergy(b *testing.B) {
	s := Shape{Widths: []int{8, 3, 1}, Inducing: []int{100, 100}, Likelihood: lik.Gaussian, Nugget: Nugget}
	params, batch := randomProblem(b, s, 200)
	e, grad := NewEnergy(s, 8000, 1), make([]float64, len(params))
	b.ReportAllocs()
	for b.Loop() {
		must(e.Gradient(grad, params, batch))
	}
}
