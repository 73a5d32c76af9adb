package main

import (
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A value is a quantity in an element-wise loop: one register for each vector
// in flight. Working on all of them at each step interleaves their chains of
// dependent instructions, so that one's latency hides behind another's work.
type value []Op

// A loop is one pass of an element-wise routine.
type loop struct {
	*target
	width  int // vectors in flight
	index  reg.Register
	slices map[string]reg.Register
	last   *tail // nil unless this is the partial vector at the end
	sums   []value
}

// elementwise emits a routine that applies body to each vector of its slices.
// The signature lists the slices first. Its results are the sums of what body
// passes to accumulate. If it goes on with m, n and ld, each slice is an m×n
// matrix with that stride.
func (t *target) elementwise(field, signature string, body func(l *loop)) {
	params, results, _ := strings.Cut(signature[1:], ")")
	list, _, _ := strings.Cut(params, " []T")
	names := strings.Split(list, ", ")
	t.routine(field, signature, func() {
		l := &loop{target: t, index: GP64(), slices: map[string]reg.Register{}}
		for _, name := range names {
			l.slices[name] = pointer(name)
		}
		if results != "" {
			l.startSums(strings.Count(results, ",") + 1)
		}
		if !strings.Contains(params, "ld int") {
			l.sweep(Load(Param(names[0]).Len(), GP64()), body)
			l.returnSums()
			return
		}
		ld := t.stride("ld")
		t.repeat("row", integer("m"), 1, func() {
			l.sweep(integer("n"), body)
			for _, name := range names {
				ADDQ(ld, l.slices[name])
			}
		})
	})
}

// sweep applies body to the first n elements of the slices.
func (l *loop) sweep(n reg.Register, body func(l *loop)) {
	XORQ(l.index, l.index)
	for _, width := range []int{l.interleave, 1} {
		l.width = width
		l.whole("vectors", n, l.width*l.lanes(), func() {
			body(l)
			ADDQ(U8(l.width*l.lanes()), l.index)
		})
	}
	l.unless(JEQ, func() {
		last := l.newTail(n, l.virtual())
		l.last = &last
		body(l)
	})
}

// startSums clears n sums. A lone sum gets a register for each vector in
// flight; where there are several, their additions overlap anyway.
func (l *loop) startSums(n int) {
	l.width = 1
	if n == 1 {
		l.width = l.interleave
	}
	for range n {
		l.sums = append(l.sums, l.each(func(_ int, r Op) { l.xor(r, r, r) }))
	}
}

// accumulate adds x to result i.
func (l *loop) accumulate(i int, x value) {
	for u, v := range x {
		if l.last != nil {
			v = l.last.keep(v)
		}
		sum := l.sums[i][u%len(l.sums[i])]
		l.add(v, sum, sum)
	}
}

// accumulateProduct adds x·y to result i. Both must be as load returned them,
// and so zero beyond the end.
func (l *loop) accumulateProduct(i int, x, y value) {
	for u := range x {
		l.fmadd231(y[u], x[u], l.sums[i][u%len(l.sums[i])])
	}
}

func (l *loop) returnSums() {
	for i, parts := range l.sums {
		sum := parts[0].(reg.VecVirtual)
		tmp := l.virtual()
		for _, part := range parts[1:] {
			l.add(part, sum, sum)
		}
		l.foldLanes(sum, tmp)
		VUNPCKHPD(sum.AsX(), sum.AsX(), tmp.AsX())
		l.add(tmp.AsX(), sum.AsX(), sum.AsX())
		if l.bits == 32 {
			VMOVSHDUP(sum.AsX(), tmp.AsX())
			l.add(tmp.AsX(), sum.AsX(), sum.AsX())
		}
		l.movScalar(sum.AsX(), address(ReturnIndex(i)))
	}
}

// each returns a new value whose registers f fills.
func (l *loop) each(f func(u int, dst Op)) value {
	v := make(value, l.width)
	for u := range v {
		v[u] = l.virtual()
		f(u, v[u])
	}
	return v
}

func (l *loop) element(slice string, u int) Mem {
	return Mem{Base: l.slices[slice], Index: l.index, Scale: uint8(l.size()), Disp: u * l.bytes}
}

func (l *loop) load(slice string) value {
	return l.each(func(u int, dst Op) { l.loadVector(l.element(slice, u), dst) })
}

func (l *loop) store(slice string, v value) {
	for u, src := range v {
		l.storeVector(src, l.element(slice, u))
	}
}

func (l *loop) loadVector(src Mem, dst Op) {
	if l.last != nil {
		l.last.load(src, dst)
	} else {
		l.mov(src, dst)
	}
}

func (l *loop) storeVector(src Op, dst Mem) {
	if l.last != nil {
		l.last.store(src, dst)
	} else {
		l.mov(src, dst)
	}
}

// uniform returns a read-only value that has one register for all vectors.
// Constants are loaded where they are used: a load is cheaper than a register.
func (l *loop) uniform(broadcast instruction, src Op) value {
	r := l.virtual()
	broadcast(src, r)
	return slices.Repeat(value{r}, l.width)
}

func (l *loop) scalar(name string) value { return l.uniform(l.broadcast, address(Param(name))) }
func (l *loop) word(bits uint64) value   { return l.uniform(l.broadcast, l.constant(bits)) }
func (l *loop) number(x float64) value   { return l.word(l.pattern(x)) }

// apply returns op of x and y, in the order of Intel's manual.
func (l *loop) apply(op instruction, x, y value) value {
	return l.each(func(u int, dst Op) { op(y[u], x[u], dst) })
}

func (l *loop) unary(op instruction, x value) value {
	return l.each(func(u int, dst Op) { op(x[u], dst) })
}

func (l *loop) shift(op instruction, x value, n int) value {
	return l.each(func(u int, dst Op) { op(U8(n), x[u], dst) })
}

func (l *loop) plus(x, y value) value  { return l.apply(l.add, x, y) }
func (l *loop) minus(x, y value) value { return l.apply(l.sub, x, y) }
func (l *loop) times(x, y value) value { return l.apply(l.mul, x, y) }
func (l *loop) over(x, y value) value  { return l.apply(l.div, x, y) }
func (l *loop) root(x value) value     { return l.unary(l.sqrt, x) }
func (l *loop) copy(x value) value     { return l.unary(l.mov, x) }
func (l *loop) signBit() value         { return l.word(1 << (l.bits - 1)) }
func (l *loop) abs(x value) value      { return l.apply(l.andNot, l.signBit(), x) }

// atMost and atLeast limit x, and let NaN through.
func (l *loop) atMost(x value, limit float64) value  { return l.apply(l.min, l.number(limit), x) }
func (l *loop) atLeast(x value, limit float64) value { return l.apply(l.max, l.number(limit), x) }

// fused overwrites z by op of it, x and y, and returns it.
func (l *loop) fused(op instruction, z, x, y value) value {
	for u := range z {
		op(y[u], x[u], z[u])
	}
	return z
}

// timesPlus overwrites z by z·x + y.
func (l *loop) timesPlus(z, x, y value) value { return l.fused(l.fmadd213, z, x, y) }

// plusProduct overwrites z by z + x·y.
func (l *loop) plusProduct(z, x, y value) value { return l.fused(l.fmadd231, z, x, y) }

// minusProduct overwrites z by z − x·y.
func (l *loop) minusProduct(z, x, y value) value { return l.fused(l.fnmadd231, z, x, y) }

// A predicate is the immediate operand of a comparison.
type predicate uint8

const (
	equal    predicate = 0x00
	notEqual predicate = 0x04 // true of NaN
	less     predicate = 0x11
	notLess  predicate = 0x15 // true of NaN
	greater  predicate = 0x1e
)

// choose returns yes where x p y holds and no elsewhere. A nil no is zero.
func (l *loop) choose(x value, p predicate, y, yes, no value) value {
	return l.each(func(u int, dst Op) {
		mask := dst
		if l.opmasks {
			mask = K()
		}
		l.cmp(U8(p), y[u], x[u], mask)
		switch {
		case l.opmasks && no == nil:
			l.movZeroing(yes[u], mask, dst)
		case l.opmasks:
			l.mov(no[u], dst)
			l.mov(yes[u], mask, dst)
		case no == nil:
			l.and(mask, yes[u], dst)
		default:
			l.blend(mask, yes[u], no[u], dst)
		}
	})
}
