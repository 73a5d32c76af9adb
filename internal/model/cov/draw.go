package cov

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// drawFeatures is the number of random features in a Draw, and drawRows that of the
// rows whose features are held at once.
const drawFeatures, drawRows = 1024, 16

// A Draw is a function from the prior. It never changes.
//
// A feature of a leaf is a random function with mean 0 and the leaf's covariance.
// Sums and products of independent features are then features of the whole
// expression, and a Draw is a sum of many. Over draws its covariance is exact.
type Draw struct {
	f       *Function
	factors []float64
	leaves  []features
}

// features are those of one leaf: amplitude·w·φ(ω·u + phase).
type features struct {
	omega            Matrix // a row for each
	amplitude, phase []float64
}

// Draw returns a function from the prior with the parameters theta.
func (f *Function) Draw(theta []float64, random *rand.Rand) *Draw {
	d := &Draw{f: f, factors: make([]float64, len(f.slots))}
	f.factors(d.factors, theta)
	for _, l := range f.leaves {
		d.leaves = append(d.leaves, l.drawFeatures(l.split(d.factors), random))
	}
	return d
}

func (l *leaf) drawFeatures(f leafParams, random *rand.Rand) features {
	s := features{
		omega:     blas.NewMatrix[float64](drawFeatures, l.width(), nil),
		amplitude: make([]float64, drawFeatures),
		phase:     make([]float64, drawFeatures),
	}
	for m := range drawFeatures {
		omega := s.omega.Row(m)
		for j := range omega {
			omega[j] = random.NormFloat64()
		}
		s.amplitude[m] = random.NormFloat64()
		if l.Geometry == family.Spherical {
			continue
		}
		radius, weight := l.drawRadius(f, random)
		floats.Scale(radius/floats.Norm(omega, 2), omega)
		s.amplitude[m] *= math.Sqrt(weight)
		s.phase[m] = 2 * math.Pi * random.Float64()
	}
	return s
}

// Where data are dense, what the posterior leaves open lies at frequencies that the
// prior all but never draws. So squared frequencies are drawn stretched by one of
// these factors, and weighted to make up for it.
var (
	lightTail = []float64{1, 1, 4, 16}
	heavyTail = []float64{1, 1, 1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-6} // of a divisor
)

// drawRadius returns the length of a frequency of a stationary leaf, and its weight.
func (l *leaf) drawRadius(f leafParams, random *rand.Rand) (radius, weight float64) {
	half := float64(l.width()) / 2
	if l.Mixture == nil {
		g, weight := stretchedGamma(half, lightTail, random)
		return math.Sqrt(2*g) / l.Factor, weight
	}
	law := l.Mixture(floats.Sum(f.shape))
	if law.Inverse {
		g := distuv.Gamma{Alpha: half, Beta: 1, Src: random}.Rand()
		divisor, weight := stretchedGamma(law.Shape, heavyTail, random)
		return math.Sqrt(2*g*law.Shape/(divisor+1e-20)) / l.Factor, weight
	}
	g, weight := stretchedGamma(half, lightTail, random)
	factor, factorWeight := stretchedGamma(law.Shape, lightTail, random)
	return math.Sqrt(2*g*factor/law.Shape) / l.Factor, weight * factorWeight
}

// stretchedGamma returns a gamma variate of the given shape times one of the
// factors, and the importance weight that makes it count as an unstretched one.
func stretchedGamma(shape float64, factors []float64, random *rand.Rand) (g, weight float64) {
	g = distuv.Gamma{Alpha: shape, Beta: 1, Src: random}.Rand() * factors[random.IntN(len(factors))]
	var ratios float64 // of each stretched density to the plain one
	for _, c := range factors {
		ratios += math.Exp(g*(1-1/c) - shape*math.Log(c))
	}
	return g, float64(len(factors)) / ratios
}

// activate returns a feature's φ(a) and its derivative.
func (l *leaf) activate(a float64) (value, slope float64) {
	if l.Geometry == family.Spherical {
		return l.Activation(a)
	}
	sin, cos := math.Sincos(a)
	return math.Sqrt2 * cos, -math.Sqrt2 * sin
}

// At sets values to the function at the rows of x, and adds its gradients there to
// dx, unless that is the zero Matrix. Calls may run concurrently.
func (d *Draw) At(values []float64, dx, x Matrix) {
	w := newWorker(d.f.nodes)
	sides := make([]embedding, len(d.f.leaves))
	scale := 1 / math.Sqrt(drawFeatures)
	for first := 0; first < x.Rows; first += drawRows {
		t := tile{i: first, rows: min(drawRows, x.Rows-first), cols: drawFeatures}
		for n, l := range d.f.leaves {
			sides[n].set(l, t.rowsOf(x), d.factors)
			d.leaves[n].evaluate(w, l, &sides[n], t)
		}
		root := w.combine()
		for r := range t.rows {
			values[first+r] = scale * floats.Sum(root.Row(r))
		}
		if dx.Rows == 0 {
			continue
		}
		adjoint := w.rootAdjoint(t).Data
		for i := range adjoint {
			adjoint[i] = scale
		}
		w.distribute()
		for n, l := range d.f.leaves {
			d.leaves[n].fold(w, l, &sides[n], t.rowsOf(dx), t.rowsOf(x), d.factors)
		}
	}
}

// evaluate sets the leaf's values and slopes in w, for the embedded rows.
func (s *features) evaluate(w *worker, l *leaf, rows *embedding, t tile) {
	value := linalg.Resize(&w.value[l.node], t.rows, t.cols)
	slope := linalg.Resize(&w.slope[l.node], t.rows, t.cols)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, linalg.Columns(rows.rows, 0, l.width()), s.omega, 0, value, oneThread)
	for r, weight := range rows.weights() {
		values, slopes := value.Row(r), slope.Row(r)
		for m, a := range values {
			phi, dPhi := l.activate(a + s.phase[m])
			values[m] = weight * s.amplitude[m] * phi
			slopes[m] = weight * s.amplitude[m] * dPhi
		}
	}
}

// fold adds the effect of the leaf's adjoint in w to dx.
func (s *features) fold(w *worker, l *leaf, rows *embedding, dx, x Matrix, factors []float64) {
	adjoint, value, slope := w.adjoint[l.node], w.value[l.node], w.slope[l.node]
	floats.Mul(slope.Data, adjoint.Data)
	du := blas.NewMatrix[float64](x.Rows, l.width(), nil)
	blas.Gemm(blas.NoTrans, blas.NoTrans, 1, slope, s.omega, 0, du, oneThread)
	f := l.split(factors)
	unused := l.split(make([]float64, len(factors))) // for the parameters' gradient
	for r, norm := range rows.norms() {
		dLogW := floats.Dot(adjoint.Row(r), value.Row(r))
		l.fold(&unused, dx.Row(r), du.Row(r), dLogW, rows.rows.Row(r)[:l.width()], x.Row(r), norm, &f)
	}
}
