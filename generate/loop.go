package main

import (
	"regexp"
	"slices"
	"strings"
)

// A looper describes the element-wise routines to a back end.
type looper struct {
	backEnd  sweeper
	inFlight int // vectors in the main loop
}

// A sweeper is a back end for the element-wise routines.
type sweeper interface {
	// sweepRoutine emits a routine, in which body is called for each pass that it needs.
	sweepRoutine(s sweep, body func(l *loop))
}

// A sweep is the outline of an element-wise routine.
type sweep struct {
	field, signature string
	slices, scalars  []string // its arguments of types []T and T
	sums             int      // results
	matrix           bool     // whether each slice is an m×n matrix of stride ld
	inFlight         int
}

// all describes every element-wise routine.
func (t looper) all() {
	t.arithmetic()
	t.linear()
	t.activations()
	t.functions()
	t.normal()
	t.normalMixture()
	t.adam()
	t.variational()
}

var scalarList = regexp.MustCompile(`(?:\[\]T|int), ((?:\w+, )*\w+) T$`)

// elementwise emits a routine that applies body to each vector of its slices.
// The signature lists the slices first and any T last. Its results are the sums
// of what body passes to accumulate. If it has m, n and ld, each slice is an m×n
// matrix with that stride.
func (t looper) elementwise(field, signature string, body func(l *loop)) {
	params, results, _ := strings.Cut(signature[1:], ")")
	list, _, _ := strings.Cut(params, " []T")
	s := sweep{field: field, signature: signature, inFlight: t.inFlight}
	s.slices = strings.Split(list, ", ")
	if m := scalarList.FindStringSubmatch(params); m != nil {
		s.scalars = strings.Split(m[1], ", ")
	}
	s.matrix = strings.Contains(params, "ld int")
	if results != "" {
		s.sums = strings.Count(results, ",") + 1
	}
	t.backEnd.sweepRoutine(s, body)
}

// sumRegisters returns the registers that hold each sum. A lone sum gets one for
// each vector in flight; where there are several, their additions overlap anyway.
func (s sweep) sumRegisters() int {
	if s.sums == 1 {
		return s.inFlight
	}
	return 1
}

// A value is a quantity in an element-wise loop: one register for each vector
// in flight. Working on all of them at each step interleaves their chains of
// dependent instructions, so that one's latency hides behind another's work.
type value []register

// A loop is the language of the element-wise routines: arithmetic on values,
// which it hands to a back end one vector at a time.
type loop struct {
	precision
	pass  pass
	width int // vectors in flight
}

// each returns the value whose registers f makes.
func (l *loop) each(f func(u int) register) value {
	v := make(value, l.width)
	for u := range v {
		v[u] = f(u)
	}
	return v
}

func (l *loop) load(slice string) value {
	return l.each(func(u int) register { return l.pass.load(slice, u) })
}

func (l *loop) store(slice string, v value) {
	for u, src := range v {
		l.pass.store(slice, u, src)
	}
}

// accumulate adds x to result i.
func (l *loop) accumulate(i int, x value) {
	for u := range x {
		l.pass.accumulate(i, u, x[u])
	}
}

// accumulateProduct adds x·y to result i. Both must be as load returned them,
// and so zero beyond the end.
func (l *loop) accumulateProduct(i int, x, y value) {
	for u := range x {
		l.pass.fused(addProduct, l.pass.sum(i, u), x[u], y[u])
	}
}

// uniform returns a read-only value that has one register for all vectors.
// Constants are loaded where they are used: a load is cheaper than a register.
func (l *loop) uniform(r register) value { return slices.Repeat(value{r}, l.width) }

func (l *loop) scalar(name string) value { return l.uniform(l.pass.scalar(name)) }
func (l *loop) word(bits uint64) value   { return l.uniform(l.pass.word(bits)) }
func (l *loop) number(x float64) value   { return l.word(l.pattern(x)) }

func (l *loop) apply(op binary, x, y value) value {
	return l.each(func(u int) register { return l.pass.binary(op, x[u], y[u]) })
}

func (l *loop) unary(op unary, x value) value {
	return l.each(func(u int) register { return l.pass.unary(op, x[u]) })
}

func (l *loop) shift(op shift, x value, n int) value {
	return l.each(func(u int) register { return l.pass.shift(op, x[u], n) })
}

func (l *loop) plus(x, y value) value  { return l.apply(add, x, y) }
func (l *loop) minus(x, y value) value { return l.apply(subtract, x, y) }
func (l *loop) times(x, y value) value { return l.apply(multiply, x, y) }
func (l *loop) over(x, y value) value  { return l.apply(divide, x, y) }
func (l *loop) root(x value) value     { return l.unary(squareRoot, x) }
func (l *loop) copy(x value) value     { return l.unary(duplicate, x) }
func (l *loop) signBit() value         { return l.word(1 << (l.bits - 1)) }
func (l *loop) abs(x value) value      { return l.apply(notAnd, l.signBit(), x) }

// atMost and atLeast limit x, and let NaN through.
func (l *loop) atMost(x value, limit float64) value  { return l.apply(minimum, l.number(limit), x) }
func (l *loop) atLeast(x value, limit float64) value { return l.apply(maximum, l.number(limit), x) }

// fused overwrites z by op of it, x and y, and returns it.
func (l *loop) fused(op fused, z, x, y value) value {
	for u := range z {
		z[u] = l.pass.fused(op, z[u], x[u], y[u])
	}
	return z
}

// timesPlus overwrites z by z·x + y.
func (l *loop) timesPlus(z, x, y value) value { return l.fused(multiplyAdd, z, x, y) }

// plusProduct overwrites z by z + x·y.
func (l *loop) plusProduct(z, x, y value) value { return l.fused(addProduct, z, x, y) }

// minusProduct overwrites z by z − x·y.
func (l *loop) minusProduct(z, x, y value) value { return l.fused(subtractProduct, z, x, y) }

// choose returns yes where x p y holds and no elsewhere. A nil no is zero.
func (l *loop) choose(x value, p predicate, y, yes, no value) value {
	if no == nil {
		no = make(value, l.width)
	}
	return l.each(func(u int) register { return l.pass.choose(x[u], p, y[u], yes[u], no[u]) })
}
