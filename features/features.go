// Package features maps inputs to random features, forward and backward.
//
// With frequencies Ω from [Frequencies] and the factor from [Map.Scale], the
// features Φ of the rows of x make ΦΦᵀ an unbiased estimate of the covariance
// matrix. A Gaussian process then becomes the linear model ΦW with W ~ N(0, I).
//
// There is no bias: append a constant column to x to get one. On one
// instruction set a result has the same bits for any number of threads. A wrong
// shape is a bug in the caller, and panics before anything is written.
package features

import (
	"fmt"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/fmap"
	"github.com/arcgp/arcgp/internal/num/gemm"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A Map is a covariance function's way from z = x·Ω to features.
type Map int

// The maps. RBF and the Matérn maps differ only in their frequencies. They give
// two features for each frequency: all the cosines, then all the sines.
const (
	ArcCosine1 Map = iota // max(0, z)
	ArcCosine0            // 1 if z > 0 and 0 otherwise; it passes no gradient back
	ArcCosine2            // max(0, z)²
	RBF
	Matern12
	Matern32
	Matern52
)

var families = [...]*family.Family{
	ArcCosine1: family.ArcCos1,
	ArcCosine0: family.ArcCos0,
	ArcCosine2: family.ArcCos2,
	RBF:        family.RBF,
	Matern12:   family.Matern12,
	Matern32:   family.Matern32,
	Matern52:   family.Matern52,
}

func (m Map) known() bool { return m >= 0 && int(m) < len(families) }

// String returns the name of the map's covariance function, as package gp spells it.
func (m Map) String() string {
	if !m.known() {
		return fmt.Sprintf("unknown (%d)", int(m))
	}
	return families[m].Name
}

func (m Map) family() *family.Family {
	if !m.known() {
		panic(fmt.Sprintf("features: unknown map %d", int(m)))
	}
	return families[m]
}

// Columns returns the number of features that n frequencies give.
func (m Map) Columns(n int) int { return n * m.family().Map.Parts() }

// Scale returns the scale at which n frequencies stand for the covariance
// function with the given variance: √(2·variance/n) for the arc-cosine maps,
// and √(variance/n) for the others.
func (m Map) Scale(variance float64, n int) float64 { return m.family().Map.Scale(variance, n) }

// Frequencies draws n frequencies from the prior of m, as the columns of a
// matrix with one row for each input. Input d has length scale lengthScales[d].
func Frequencies[T blas.Float](m Map, lengthScales []float64, n int, seed uint64) blas.Matrix[T] {
	omega := blas.NewMatrix[T](len(lengthScales), n, nil)
	k := simd.Kernels[T]()
	rng.Normal(omega.Data, rng.Key(seed, 0))
	stretch := family.Stretch[T](m.family(), n, rng.New(rng.Key(seed, 1)))
	for d, length := range lengthScales {
		if !(length > 0) {
			panic(fmt.Sprintf("features: length scale %d is %v, not positive", d, length))
		}
		row := omega.Data[d*n:][:n]
		k.Scale(row, row, T(1/length))
		if stretch != nil {
			k.Mul(row, row, stretch)
		}
	}
	return omega
}

// Forward computes phi = scale·m(x·omega), where x is r×d, omega is d×n and phi
// is r×m.Columns(n). The map is applied before the product leaves the cache.
//
// It overwrites phi without reading it. x and omega may overlap each other, but
// neither may overlap phi. It panics if the shapes disagree or scale is
// negative. Calls with separate phi may run concurrently.
func Forward[T blas.Float](phi blas.Matrix[T], m Map, scale T, x, omega blas.Matrix[T], o *blas.Options) {
	check(phi, m, scale, x, omega)
	if phi.Rows == 0 || phi.Cols == 0 {
		return
	}
	if x.Cols == 0 || scale == 0 { // the features do not depend on x
		zero(phi)
		if m.family().Map == fmap.CosSin {
			fill(phi, omega.Cols, scale)
		}
		return
	}
	c := newCall(phi, m, scale, x, omega)
	c.forward(o)
}

// Backward is the reverse of [Forward]. Given its arguments, its result phi and
// a loss's gradient dPhi for phi, it overwrites dX and dOmega with the gradients
// for x and omega. Either is left out if its Data is nil.
//
// It uses dPhi as scratch. None of dX, dOmega and dPhi may overlap another
// argument. It panics if the shapes disagree or scale is negative.
func Backward[T blas.Float](dX, dOmega, dPhi, phi blas.Matrix[T], m Map, scale T, x, omega blas.Matrix[T], o *blas.Options) {
	check(phi, m, scale, x, omega)
	checkLike("features: dPhi", dPhi, phi)
	if dX.Data != nil {
		checkLike("features: dX", dX, x)
	}
	if dOmega.Data != nil {
		checkLike("features: dOmega", dOmega, omega)
		zero(dOmega)
	}
	if x.Rows == 0 || x.Cols == 0 || omega.Cols == 0 || scale == 0 {
		if dX.Data != nil {
			zero(dX)
		}
		return
	}
	c := newCall(phi, m, scale, x, omega)
	c.dOmega = dOmega
	c.dPhi = dPhi
	gain := c.reverse()
	if dOmega.Data != nil {
		c.addOmegaGradient(o)
	}
	if dX.Data != nil {
		dz := dPhi
		dz.Cols = omega.Cols
		blas.Gemm(blas.NoTrans, blas.Trans, gain, dz, omega, 0, dX, o)
	}
}

func zero[T blas.Float](m blas.Matrix[T]) {
	if m.Cols == 0 {
		return
	}
	for i := range m.Rows {
		clear(from(m, i, 0)[:m.Cols])
	}
}

// fill sets the first cols columns of m to v.
func fill[T blas.Float](m blas.Matrix[T], cols int, v T) {
	for i := range m.Rows {
		for j := range cols {
			m.Data[i*m.Stride+j] = v
		}
	}
}

func check[T blas.Float](phi blas.Matrix[T], m Map, scale T, x, omega blas.Matrix[T]) {
	gemm.Check("features: phi", phi.Rows, phi.Cols, phi.Stride, len(phi.Data))
	gemm.Check("features: x", x.Rows, x.Cols, x.Stride, len(x.Data))
	gemm.Check("features: omega", omega.Rows, omega.Cols, omega.Stride, len(omega.Data))
	if x.Cols != omega.Rows || phi.Rows != x.Rows || phi.Cols != m.Columns(omega.Cols) {
		panic(fmt.Sprintf("features: x is %d×%d and omega %d×%d, which do not give a %d×%d phi",
			x.Rows, x.Cols, omega.Rows, omega.Cols, phi.Rows, phi.Cols))
	}
	if scale < 0 {
		panic("features: negative scale")
	}
}

func checkLike[T blas.Float](name string, gradient, of blas.Matrix[T]) {
	if gradient.Rows != of.Rows || gradient.Cols != of.Cols {
		panic(fmt.Sprintf("%s is %d×%d, want %d×%d", name, gradient.Rows, gradient.Cols, of.Rows, of.Cols))
	}
	gemm.Check(name, gradient.Rows, gradient.Cols, gradient.Stride, len(gradient.Data))
}
