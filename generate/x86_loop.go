package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86Pass is the [pass] of a target.
type x86Pass struct {
	*target
	index  reg.Register
	slices map[string]reg.Register
	last   *tail // nil unless this is the partial vector at the end
	sums   []value
}

func (t *target) sweepRoutine(s sweep, body func(l *loop)) {
	t.routine(s.field, s.signature, func() {
		p := &x86Pass{target: t, index: GP64(), slices: map[string]reg.Register{}}
		for _, name := range s.slices {
			p.slices[name] = pointer(name)
		}
		for range s.sums {
			p.sums = append(p.sums, p.zeros(s.sumRegisters()))
		}
		if !s.matrix {
			p.sweep(Load(Param(s.slices[0]).Len(), GP64()), s.inFlight, body)
			p.returnSums()
			return
		}
		ld := t.stride("ld")
		t.repeat("row", integer("m"), 1, func() {
			p.sweep(integer("n"), s.inFlight, body)
			for _, name := range s.slices {
				ADDQ(ld, p.slices[name])
			}
		})
	})
}

func (p *x86Pass) loop(width int) *loop { return &loop{p.precision, p, width} }

// sweep applies body to the first n elements of the slices.
func (p *x86Pass) sweep(n reg.Register, inFlight int, body func(l *loop)) {
	XORQ(p.index, p.index)
	for _, width := range []int{inFlight, 1} {
		p.whole("vectors", n, width*p.lanes(), func() {
			body(p.loop(width))
			ADDQ(U8(width*p.lanes()), p.index)
		})
	}
	p.unless(JEQ, func() {
		last := p.newTail(n, p.virtual())
		p.last = &last
		body(p.loop(1))
	})
}

func (p *x86Pass) zeros(width int) value {
	return p.loop(width).each(func(int) register {
		r := p.virtual()
		p.xor(r, r, r)
		return r
	})
}

func (p *x86Pass) sum(i, u int) register { return p.sums[i][u%len(p.sums[i])] }

func (p *x86Pass) accumulate(i, u int, x register) {
	if p.last != nil {
		x = p.last.keep(x)
	}
	p.add(x, p.sum(i, u), p.sum(i, u))
}

func (p *x86Pass) returnSums() {
	for i, parts := range p.sums {
		sum := parts[0].(reg.VecVirtual)
		tmp := p.virtual()
		for _, part := range parts[1:] {
			p.add(part, sum, sum)
		}
		p.foldLanes(sum, tmp)
		VUNPCKHPD(sum.AsX(), sum.AsX(), tmp.AsX())
		p.add(tmp.AsX(), sum.AsX(), sum.AsX())
		if p.bits == 32 {
			VMOVSHDUP(sum.AsX(), tmp.AsX())
			p.add(tmp.AsX(), sum.AsX(), sum.AsX())
		}
		p.movScalar(sum.AsX(), address(ReturnIndex(i)))
	}
}

// result emits an instruction into a new register.
func (p *x86Pass) result(op instruction, sources ...Op) register {
	dst := p.virtual()
	op(append(sources, dst)...)
	return dst
}

func (p *x86Pass) element(slice string, u int) Mem {
	return Mem{Base: p.slices[slice], Index: p.index, Scale: uint8(p.size()), Disp: u * p.bytes}
}

func (p *x86Pass) load(slice string, u int) register     { return p.loadVector(p.element(slice, u)) }
func (p *x86Pass) store(slice string, u int, x register) { p.storeVector(x, p.element(slice, u)) }

func (p *x86Pass) loadVector(src Mem) register {
	if p.last == nil {
		return p.result(p.mov, src)
	}
	dst := p.virtual()
	p.last.load(src, dst)
	return dst
}

func (p *x86Pass) storeVector(src Op, dst Mem) {
	if p.last != nil {
		p.last.store(src, dst)
	} else {
		p.mov(src, dst)
	}
}

func (p *x86Pass) scalar(name string) register   { return p.result(p.broadcast, address(Param(name))) }
func (p *x86Pass) scalar32(name string) register { return p.result(VBROADCASTSS, address(Param(name))) }
func (p *x86Pass) word(bits uint64) register     { return p.result(p.broadcast, p.constant(bits)) }
func (p *x86Pass) word32(bits uint32) register {
	return p.result(VPBROADCASTD, p.constant(uint64(bits)))
}

func (p *x86Pass) counter(offset string, width int) value {
	first := GP64()
	x := XMM()
	MOVL(address(Param(offset)), first.As32())
	ADDQ(p.index, first)
	VMOVD(first.As32(), x)
	start := p.result(VPBROADCASTD, x)
	return p.loop(width).each(func(u int) register {
		return p.result(VPADDD, p.data("iota").Offset(4*u*p.lanes()), start)
	})
}

func (p *x86Pass) binary(op binary, x, y register) register {
	instructions := map[binary]instruction{
		add: p.add, subtract: p.sub, multiply: p.mul, divide: p.div, minimum: p.min, maximum: p.max,
		and: p.and, notAnd: p.andNot, or: p.or, xor: p.xor,
		addInteger: p.addInt, add32: VPADDD, multiply32: VPMULLD, xor32: p.xorInt,
	}
	return p.result(instructions[op], y, x)
}

func (p *x86Pass) unary(op unary, x register) register {
	if op == fromInt32 && p.precision == double {
		whole := x.(reg.VecVirtual)
		x = map[int]reg.Register{32: whole.AsX(), 64: whole.AsY()}[p.bytes] // its lower half
	}
	instructions := map[unary]instruction{duplicate: p.mov, squareRoot: p.sqrt, fromInt32: p.fromInt32}
	return p.result(instructions[op], x)
}

func (p *x86Pass) shift(op shift, x register, n int) register {
	instructions := map[shift]instruction{shiftLeft: p.shiftL, shiftRight: p.shiftR, shiftRight32: VPSRLD}
	return p.result(instructions[op], U8(n), x)
}

func (p *x86Pass) fused(op fused, z, x, y register) register {
	instructions := map[fused]instruction{multiplyAdd: p.fmadd213, addProduct: p.fmadd231, subtractProduct: p.fnmadd231}
	instructions[op](y, x, z)
	return z
}

// comparisons are the immediate operands of VCMPPS and VCMPPD.
var comparisons = map[predicate]U8{equal: 0x00, less: 0x11, notLess: 0x15, greater: 0x1e}

func (p *x86Pass) choose(x register, holds predicate, y, yes, no register) register {
	dst := p.virtual()
	var mask Op = dst
	if p.opmasks {
		mask = K()
	}
	p.cmp(comparisons[holds], y, x, mask)
	switch {
	case p.opmasks && no == nil:
		p.movZeroing(yes, mask, dst)
	case p.opmasks:
		p.mov(no, dst)
		p.mov(yes, mask, dst)
	case no == nil:
		p.and(mask, yes, dst)
	default:
		p.blend(mask, yes, no, dst)
	}
	return dst
}
