package features_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/features"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

var maps = map[string]features.Map{
	"arccos0": features.ArcCosine0, "arccos1": features.ArcCosine1, "arccos2": features.ArcCosine2,
	"rbf": features.RBF, "matern12": features.Matern12, "matern32": features.Matern32, "matern52": features.Matern52,
}

// zeros and random return matrices with padded rows.
func zeros[T blas.Float](rows, cols int) blas.Matrix[T] {
	return blas.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + 3, Data: make([]T, rows*(cols+3))}
}

func random[T blas.Float](rows, cols int) blas.Matrix[T] {
	m := zeros[T](rows, cols)
	kerneltest.Uniform(rand.New(rand.NewPCG(uint64(rows), uint64(cols))), m.Data, -1, 1)
	return m
}

// TestReferenceKernelsAreApproached holds ΦΦᵀ to the closed forms, with ARD, to
// five standard errors of the mean over frequencies.
func TestReferenceKernelsAreApproached(t *testing.T) {
	n := 200_000
	if testing.Short() {
		n = 2000
	}
	for name, m := range maps {
		reference.Run(t, "kernels.json", name, func(t *testing.T, c reference.Case) {
			lengths := c.Params.Floats("log_lengthscales")
			for d, l := range lengths {
				lengths[d] = math.Exp(l)
			}
			omega := features.Frequencies[float64](m, lengths, n, 1)
			var phi [2]blas.Matrix[float64]
			for i, key := range []string{"x", "x2"} {
				x := c.Inputs.Matrix(key)
				phi[i] = zeros[float64](x.Rows, m.Columns(n))
				features.Forward(phi[i], m, m.Scale(math.Exp(c.Params.Float("log_variance")), n), x, omega, nil)
			}
			for e, want := range c.Expected.Floats("k") {
				a, b := phi[0].Data[e/phi[1].Rows*phi[0].Stride:], phi[1].Data[e%phi[1].Rows*phi[1].Stride:]
				var got, squares float64
				for j := range phi[0].Cols {
					term := a[j] * b[j]
					got += term
					squares += term * term
				}
				if math.Abs(got-want) > 5*math.Sqrt(squares)+10/float64(n) {
					t.Errorf("element %d of ΦΦᵀ is %v ± %.2g, want %v", e, got, math.Sqrt(squares), want)
				}
			}
		})
	}
}

func TestForward(t *testing.T) {
	shapes := [][3]int{{0, 2, 3}, {3, 0, 5}, {1, 1, 1}, {13, 70, 2}, {7, 3, 37}}
	if !testing.Short() {
		shapes = append(shapes, [3]int{130, 300, 270})
	}
	for name, m := range maps {
		for _, s := range shapes {
			x, omega, got := random[float64](s[0], s[1]), random[float64](s[1], s[2]), random[float64](s[0], m.Columns(s[2]))
			want := slices.Clone(got.Data)
			for i := range x.Rows {
				for j := range omega.Cols {
					var z float64
					for d := range x.Cols {
						z += x.Data[i*x.Stride+d] * omega.Data[d*omega.Stride+j]
					}
					for part, f := range activate(m, z) {
						want[i*got.Stride+part*omega.Cols+j] = f / 2
					}
				}
			}
			features.Forward(got, m, 0.5, x, omega, &blas.Options{Threads: 3})
			kerneltest.Close(t, fmt.Sprint(name, s), got.Data, want, 1e-12)
		}
	}
}

func activate(m features.Map, z float64) []float64 {
	switch {
	case m >= features.RBF:
		return []float64{math.Cos(z), math.Sin(z)}
	case z <= 0:
		return []float64{0}
	case m == features.ArcCosine0:
		return []float64{1}
	case m == features.ArcCosine2:
		return []float64{z * z}
	}
	return []float64{z}
}

func TestBackwardMatchesDifferences(t *testing.T) {
	const rows, inputs, n, scale = 5, 3, 11, 0.7
	for name, m := range maps {
		x, omega := random[float64](rows, inputs), random[float64](inputs, n)
		phi, weights := zeros[float64](rows, m.Columns(n)), random[float64](rows, m.Columns(n))
		loss := func() (sum float64) {
			features.Forward(phi, m, scale, x, omega, nil)
			for i, w := range weights.Data {
				sum += w * phi.Data[i]
			}
			return sum
		}
		wantX, wantOmega := reference.Differences(x.Data, loss), reference.Differences(omega.Data, loss)
		dX, dOmega := zeros[float64](rows, inputs), zeros[float64](inputs, n)
		loss()
		features.Backward(dX, dOmega, weights, phi, m, scale, x, omega, nil)
		kerneltest.Close(t, name+" dX", dX.Data, wantX, 1e-6)
		kerneltest.Close(t, name+" dOmega", dOmega.Data, wantOmega, 1e-6)
	}
}

// TestTilesAndThreads holds products of many tiles, with packed panels, to the
// sum of their rows taken one by one.
func TestTilesAndThreads(t *testing.T) {
	const rows, inputs, n = 201, 197, 131
	for _, m := range []features.Map{features.ArcCosine2, features.RBF} {
		x, omega := random[float64](rows, inputs), random[float64](inputs, n)
		run := func(height, threads int) []float64 {
			o := &blas.Options{Threads: threads}
			phi, dPhi := zeros[float64](rows, m.Columns(n)), random[float64](rows, m.Columns(n))
			dPhi.Stride-- // it need not be that of phi
			dX, dOmega := random[float64](rows, inputs), random[float64](inputs, n)
			total := make([]float64, inputs*n)
			for i := 0; i < rows; i += height {
				part := func(a blas.Matrix[float64]) blas.Matrix[float64] {
					return blas.Matrix[float64]{Rows: height, Cols: a.Cols, Stride: a.Stride, Data: a.Data[i*a.Stride:]}
				}
				features.Forward(part(phi), m, 0.1, part(x), omega, o)
				features.Backward(part(dX), dOmega, part(dPhi), part(phi), m, 0.1, part(x), omega, o)
				for e := range total {
					total[e] += dOmega.Data[e/n*dOmega.Stride+e%n]
				}
			}
			return slices.Concat(phi.Data, dX.Data, total)
		}
		got := run(rows, 1)
		kerneltest.Close(t, m.String(), got, run(1, 1), 1e-11)
		if !slices.Equal(got, run(rows, 5)) {
			t.Errorf("%s: the results depend on the number of threads", m)
		}
	}
}

func TestBackwardOfEmptySumsIsZero(t *testing.T) {
	for _, s := range [][3]int{{0, 2, 3}, {3, 0, 5}, {3, 2, 0}} {
		ones := func(rows, cols int) blas.Matrix[float32] {
			return blas.NewMatrix(rows, cols, slices.Repeat([]float32{1}, rows*cols))
		}
		rows, inputs, n := s[0], s[1], s[2]
		dX, dOmega := ones(rows, inputs), ones(inputs, n)
		features.Backward(dX, dOmega, ones(rows, 2*n), ones(rows, 2*n), features.RBF, 1, ones(rows, inputs), ones(inputs, n), nil)
		if slices.Contains(dX.Data, 1) || slices.Contains(dOmega.Data, 1) {
			t.Errorf("shape %v: dX = %v and dOmega = %v", s, dX.Data, dOmega.Data)
		}
	}
}

func TestNames(t *testing.T) {
	for name, m := range maps {
		if want := strings.Replace(name, "arccos1", "arccos", 1); m.String() != want {
			t.Errorf("%s is named %q", want, m)
		}
	}
	if got := features.Map(-1).String(); got != "unknown (-1)" {
		t.Errorf("an unknown map is named %q", got)
	}
}

func TestBadArgumentsPanic(t *testing.T) {
	x, omega, phi, none := random[float32](4, 3), random[float32](3, 5), random[float32](4, 5), blas.Matrix[float32]{}
	for name, f := range map[string]func(){
		"too few columns": func() { features.Forward(phi, features.RBF, 1, x, omega, nil) },
		"inner size":      func() { features.Forward(phi, features.ArcCosine1, 1, x, phi, nil) },
		"negative scale":  func() { features.Forward(phi, features.ArcCosine1, -1, x, omega, nil) },
		"unknown map":     func() { features.Forward(phi, 99, 1, x, omega, nil) },
		"gradient shape":  func() { features.Backward(omega, none, phi, phi, features.ArcCosine1, 1, x, omega, nil) },
		"length scale":    func() { features.Frequencies[float32](features.RBF, []float64{0}, 3, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ok := recover().(string); !ok {
					t.Error("no panic with a message")
				}
			}()
			f()
		})
	}
}

func BenchmarkFeatures(b *testing.B) {
	for _, name := range []string{"arccos1", "rbf"} {
		for _, s := range [][3]int{{200, 9, 100}, {1000, 784, 500}} {
			m, one := maps[name], &blas.Options{Threads: 1}
			x, omega, phi := random[float32](s[0], s[1]), random[float32](s[1], s[2]), random[float32](s[0], m.Columns(s[2]))
			dX, dOmega, dPhi := zeros[float32](s[0], s[1]), zeros[float32](s[1], s[2]), zeros[float32](s[0], m.Columns(s[2]))
			run := func(pass string, products int, f func()) {
				b.Run(fmt.Sprintf("%s/map=%s/shape=%dx%dx%d", pass, name, s[0], s[2], s[1]), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						f()
					}
					b.ReportMetric(float64(2*products)*float64(s[0]*s[1]*s[2])*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
				})
			}
			run("Forward", 1, func() { features.Forward(phi, m, 1, x, omega, one) })
			run("Backward", 2, func() { features.Backward(dX, dOmega, dPhi, phi, m, 1, x, omega, one) })
		}
	}
}
