package asm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
)

// A rig compares an instruction set with the Go twins. The operands lie against
// guard pages, and every element is compared, the padding between rows too.
type rig[T float] struct {
	t      *testing.T
	k      *microkernel.Set[T]
	random *rand.Rand
	noise  []T
	arenas []kerneltest.Arena[T]
}

func newRig[T float](t *testing.T, k *microkernel.Set[T]) *rig[T] {
	const room = 1 << 14
	r := &rig[T]{t: t, k: k, random: rand.New(rand.NewPCG(1, 2))}
	r.noise = kerneltest.Uniform(r.random, make([]T, 2*room), 0, 1)
	for range 8 {
		r.arenas = append(r.arenas, kerneltest.NewArena[T](t, room))
	}
	return r
}

// match checks one call, whose sums have up to terms terms. Three calls in four
// lie against the upper guard, since tails are where a routine would stray.
func (r *rig[T]) match(c call[T], terms int, shape ...any) {
	r.t.Helper()
	got, want := make([][]T, len(c.operands)), make([][]T, len(c.operands))
	for i, o := range c.operands {
		want[i] = slices.Clone(r.noise[r.random.IntN(len(r.noise)/2):][:o.n])
		for j, u := range want[i] {
			want[i][j] = T(o.lo) + T(o.hi-o.lo)*u
		}
		got[i] = r.arenas[i].Place(want[i], r.random.IntN(4) > 0)
	}
	tolerance := float64(terms+16) * kerneltest.Epsilon[T]()
	switch c.name {
	case "NormalMixture":
		tolerance += 4e-7
	case "Normal":
		tolerance *= 4
	}
	name := fmt.Sprint(c.name, shape)
	sums := slices.Clone(c.run(r.k, got))
	kerneltest.Close(r.t, name+" results", sums, c.run(simd.All[T]()[0], want), tolerance)
	for i := range want {
		kerneltest.Close(r.t, name, got[i], want[i], tolerance)
	}
}

func TestEveryRoutineHasACall(t *testing.T) {
	called := map[string]bool{"Gemm": true, "Pack": true, "RotateRows": true}
	calls := slices.Concat(vectorCalls[float32](1), rowCalls[float32](1, 1, 1, 0, 1), sparseCalls[float32](pattern{}, 1, 0))
	for _, c := range calls {
		called[c.name] = true
	}
	for _, k := range simd.All[float32]() {
		for _, f := range reflect.VisibleFields(reflect.TypeOf(*k)) {
			if f.Type.Kind() == reflect.Func && (!called[f.Name] || reflect.ValueOf(*k).FieldByIndex(f.Index).IsNil()) {
				t.Errorf("%s: %s is missing or untested", k.Name, f.Name)
			}
		}
	}
}

func TestVectorRoutines(t *testing.T) {
	kerneltest.Each(t, testVectorRoutines[float32])
	kerneltest.Each(t, testVectorRoutines[float64])
}

func testVectorRoutines[T float](t *testing.T, k *microkernel.Set[T]) {
	r := newRig(t, k)
	for n := range 6*k.Lanes + 2 {
		for _, c := range vectorCalls[T](n) {
			r.match(c, n, n)
		}
	}
}

func TestGemmTiles(t *testing.T) {
	kerneltest.Each(t, testGemmTiles[float32])
	kerneltest.Each(t, testGemmTiles[float64])
}

// everyLoop is a depth at which NEON takes a row-major a both by vectors and by elements.
const everyLoop = 5

// testGemmTiles reaches every tile, with each ending and without, and with a
// transposed and not.
func testGemmTiles[T float](t *testing.T, k *microkernel.Set[T]) {
	r := newRig(t, k)
	for m := 1; m <= 2*k.MR+1; m++ {
		for n := 1; n <= 2*k.NR+1; n++ {
			if testing.Short() && (m > k.MR && (m+n)%7 != 0 || n > k.NR+1 && n < 2*k.NR) {
				continue
			}
			depth := 1 + r.random.IntN(5)
			pad := r.random.IntN(3)
			plain := r.random.IntN(2) == 0
			for _, transposed := range []bool{true, false} {
				if plain {
					r.match(gemmCall[T](m, n, depth, pad, transposed, 1, 0, false), depth, m, n, depth)
				} else {
					r.match(gemmCall[T](m, n, depth, pad, transposed, -0.5, 0.25, true), depth, m, n, depth)
				}
				plain, depth = !plain, everyLoop
			}
		}
	}
	r.match(gemmCall[T](k.MR+1, k.NR+1, 200, 1, false, 1, 1, false), 200)
}

func TestRowRoutines(t *testing.T) {
	kerneltest.Each(t, testRowRoutines[float32])
	kerneltest.Each(t, testRowRoutines[float64])
}

func testRowRoutines[T float](t *testing.T, k *microkernel.Set[T]) {
	r := newRig(t, k)
	depths := []int{k.Lanes + 1, 3*k.Lanes - 1, 7 * k.Lanes}
	for n := 1; n <= 7; n++ {
		for _, depth := range depths {
			m := 1 + r.random.IntN(9)
			for _, c := range rowCalls[T](m, n, depth, r.random.IntN(3), k.Lanes) {
				r.match(c, depth, m, n, depth)
			}
		}
	}
	for depth := 1; depth <= k.Lanes; depth++ {
		for _, c := range rowCalls[T](5, 1+depth%3, depth, depth%2, k.Lanes) {
			r.match(c, depth, depth)
		}
	}
}

func TestRotateRows(t *testing.T) {
	kerneltest.Each(t, testRotateRows[float32])
	kerneltest.Each(t, testRotateRows[float64])
}

func testRotateRows[T float](t *testing.T, k *microkernel.Set[T]) {
	r := newRig(t, k)
	for vectors := 1; vectors <= 18; vectors++ {
		for _, upwards := range []bool{false, true} {
			m := 1 + r.random.IntN(5)
			r.match(rotateCall[T](m, vectors*k.Lanes, r.random.IntN(3), upwards), m, m, vectors, upwards)
		}
	}
}

func TestGemmCosSin(t *testing.T) {
	kerneltest.Each(t, testGemmCosSin[float32])
	kerneltest.Each(t, testGemmCosSin[float64])
}

// testGemmCosSin holds every tile to the very bits of the two separate routines.
func testGemmCosSin[T float](t *testing.T, k *microkernel.Set[T]) {
	const depth = everyLoop
	r := newRig(t, k)
	for m := 1; m <= k.MR+1; m++ {
		for i, n := range []int{1, k.Lanes, 3*k.Lanes - 1, 6*k.Lanes - 1, 6*k.Lanes - 1} {
			rsa, csa := depth, 1
			if i%2 == 1 {
				rsa, csa = 1, m
			}
			a := r.arenas[0].Place(r.noise[:m*depth], true)
			b := r.arenas[1].Place(r.noise[m*depth:][:depth*n], true)
			got := r.arenas[2].Place(make([]T, 2*m*n), true)
			k.GemmCosSin(m, n, depth, a, rsa, csa, b, n, 0.7, got, got[n:], 2*n)
			want := make([]T, len(got))
			k.Gemm(m, n, depth, 1, a, rsa, csa, b, n, k.NR, 0, want, 2*n, false)
			k.SinCosRows(want[n:], want, want, m, n, 2*n, 0.7)
			kerneltest.Close(t, fmt.Sprint(m, "×", n), got, want, 0)
		}
	}
}

func TestPack(t *testing.T) {
	kerneltest.Each(t, testPack[float32])
	kerneltest.Each(t, testPack[float64])
}

// testPack checks the layout itself, which differs between instruction sets.
func testPack[T float](t *testing.T, k *microkernel.Set[T]) {
	const depth = 3
	r := newRig(t, k)
	for n := 1; n <= 2*k.NR+1; n++ {
		src := r.arenas[0].Place(r.noise[:span(depth, n, n+1)], true)
		dst := r.arenas[1].Place(make([]T, depth*microkernel.RoundUp(n, k.NR)), true)
		k.Pack(depth, n, src, n+1, dst)
		for p := range depth {
			for j := range n {
				if got, want := dst[j/k.NR*depth*k.NR+p*k.NR+j%k.NR], src[p*(n+1)+j]; got != want {
					t.Fatalf("%d columns: element (%d, %d) is %v, want %v", n, p, j, got, want)
				}
			}
		}
	}
}

func TestHazards(t *testing.T) {
	kerneltest.Each(t, testHazards[float32])
	kerneltest.Each(t, testHazards[float64])
}

func testHazards[T float](t *testing.T, k *microkernel.Set[T]) {
	nan := T(math.NaN())
	c := []T{nan, nan, nan}
	k.Gemm(1, 3, 1, 1, []T{1}, 1, 1, []T{-2, nan, 2}, 3, k.NR, 0, c, 3, true)
	kerneltest.Close(t, "ReLU keeps NaN", c, []T{0, nan, 2}, 0)
	k.Step(c, []T{-2, nan, 1e-30})
	kerneltest.Close(t, "Step", c, []T{0, nan, 1}, 0)

	f, slope := make([]T, 2), make([]T, 2)
	k.Sample(f, slope, []T{3, 3}, []T{0, 4}, []T{1, 1})
	kerneltest.Close(t, "Sample at zero variance", append(f, slope...), []T{3, 5, 0, 0.5}, 0)

	params := []T{1, 1, 1}
	m := []T{0, 1e-3, 0}
	v := []T{0, 1e-29, 0}
	grad := []T{0, 0, nan}
	k.Adam(params, m, v, grad, 0.01, 0.9, 0.9, 1e-8)
	if params[0] != 1 || !math.IsNaN(float64(params[2])) {
		t.Errorf("Adam gave %v and %v for zero and NaN gradients, want 1 and NaN", params[0], params[2])
	}
	for range 300 {
		k.Adam(params, m, v, grad, 0.01, 0.9, 0.9, 1e-8)
	}
	if m[1] != 0 || v[1] != 0 {
		t.Errorf("Adam's moments decayed to %v and %v, want zero", m[1], v[1])
	}
}
