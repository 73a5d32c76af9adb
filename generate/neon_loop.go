package main

import "github.com/arcgp/arcgp/generate/arm64"

// neonPass is the [pass] of the arm64 back end. NEON has no masked loads, so the
// elements after the last whole vector go one at a time, in the first lane.
type neonPass struct {
	*neon
	bytes   int // of a load or a store
	index   arm64.R
	slices  map[string]arm64.R // each at the first vector in flight
	scalars map[string]arm64.V
	loaded  map[arm64.V]uint64 // half of the constant in a register
	sums    [][]arm64.V
}

// newPass spreads arguments of type T, which then stay in registers.
func (n *neon) newPass(scalars ...string) *neonPass {
	p := &neonPass{neon: n, scalars: map[string]arm64.V{}, loaded: map[arm64.V]uint64{}}
	for _, name := range scalars {
		p.scalars[name] = n.Spread(n.shape, n.element(name))
	}
	return p
}

func (p *neonPass) loop(width int) *loop { return &loop{p.precision, p, width} }

func (n *neon) sweepRoutine(s sweep, body func(l *loop)) {
	n.routine(s.field, s.signature, func() {
		p := n.newPass(s.scalars...)
		p.sums = n.zeros(s.sums, s.sumRegisters())
		if !s.matrix {
			p.sweep(s, n.Constant(0), n.argument("MOVD", n.param(s.slices[0]).Len()), body)
			p.returnSums()
			return
		}
		row, ld := n.Constant(0), n.stride("ld")
		n.Repeat("row", n.integer("m"), 1, func() {
			p.sweep(s, row, n.integer("n"), body)
			n.Add(row, ld)
		})
	})
}

// sweep applies body to count elements of the slices, from a byte offset on.
func (p *neonPass) sweep(s sweep, offset, count arm64.R, body func(l *loop)) {
	p.index = p.Constant(0)
	p.slices = map[string]arm64.R{}
	for _, name := range s.slices {
		p.slices[name] = p.Sum(p.pointer(name), offset)
	}
	for _, bytes := range []int{s.inFlight * arm64.VectorBytes, arm64.VectorBytes, p.size()} {
		p.bytes = min(bytes, arm64.VectorBytes)
		p.Whole("elements", count, bytes/p.size(), func() {
			body(p.loop(arm64.Vectors(bytes)))
			for _, name := range s.slices {
				p.AddConstant(p.slices[name], bytes)
			}
			p.AddConstant(p.index, bytes/p.size())
		})
	}
}

func (p *neonPass) load(slice string, u int) register {
	d := arm64.NewV()
	p.Load(d, p.bytes, p.slices[slice], u*arm64.VectorBytes)
	return d
}

func (p *neonPass) store(slice string, u int, x register) {
	p.Store(x.(arm64.V), p.bytes, p.slices[slice], u*arm64.VectorBytes)
}

func (p *neonPass) sum(i, u int) register { return p.sums[i][u%len(p.sums[i])] }

func (p *neonPass) accumulate(i, u int, x register) {
	sum, term := p.sum(i, u).(arm64.V), x.(arm64.V)
	if p.bytes < arm64.VectorBytes {
		term = p.Low(term, p.bytes)
	}
	p.Binary(arm64.FADD, p.shape, sum, sum, term)
}

func (p *neonPass) returnSums() {
	for i, parts := range p.sums {
		sum := parts[0]
		for _, part := range parts[1:] {
			sum = p.result(arm64.FADD, sum, part)
		}
		for range log2(p.lanes()) {
			sum = p.result(arm64.FADDP, sum, sum)
		}
		p.StoreFrame(sum, p.size(), address(p.frame.Results().At(i)).Asm())
	}
}

func (p *neonPass) scalar(name string) register { return p.scalars[name] }

func (p *neonPass) scalar32(name string) register {
	return p.Spread(arm64.S4, p.LoadFrame(4, address(p.param(name)).Asm()))
}

func (p *neonPass) word(bits uint64) register {
	return p.repeated(pick(p.precision, bits<<32|bits, bits))
}

func (p *neonPass) word32(bits uint32) register { return p.repeated(uint64(bits)<<32 | uint64(bits)) }

// repeated loads a constant whose halves are alike.
func (p *neonPass) repeated(half uint64) arm64.V {
	d := p.constant([2]uint64{half, half})
	p.loaded[d] = half
	return d
}

func (p *neonPass) counter(offset string, width int) value {
	start := arm64.NewV()
	p.Emit("VDUP %s, %s.S4", p.Sum(p.argument("MOVWU", p.param(offset)), p.index), start)
	return p.loop(width).each(func(u int) register {
		i := uint64(u * p.lanes())
		return p.binary(add32, start, p.constant([2]uint64{(i+1)<<32 | i, (i+3)<<32 | (i + 2)}))
	})
}

var neonBinary = map[binary]arm64.Op{
	add: arm64.FADD, subtract: arm64.FSUB, multiply: arm64.FMUL, divide: arm64.FDIV, minimum: arm64.FMIN, maximum: arm64.FMAX,
	and: arm64.AND, notAnd: arm64.BIC, or: arm64.ORR, xor: arm64.EOR,
	addInteger: arm64.ADD, add32: arm64.ADD, multiply32: arm64.MUL, xor32: arm64.EOR,
}

func (p *neonPass) binary(op binary, x, y register) register {
	d, shape := arm64.NewV(), p.shape
	if op == add32 || op == multiply32 {
		shape = arm64.S4
	}
	if op == notAnd {
		x, y = y, x
	}
	p.Binary(neonBinary[op], shape, d, x.(arm64.V), y.(arm64.V))
	return d
}

func (p *neonPass) unary(op unary, x register) register {
	d, src := arm64.NewV(), x.(arm64.V)
	switch op {
	case duplicate:
		if half, ok := p.loaded[src]; ok { // unlike a move, a load takes no vector unit
			return p.constant([2]uint64{half, half})
		}
		p.Move(d, src)
	case squareRoot:
		p.Unary(arm64.FSQRT, p.shape, d, src)
	case fromInt32:
		if p.precision == double {
			p.Widen(d, src)
			src = d
		}
		p.Unary(arm64.SCVTF, p.shape, d, src)
	}
	return d
}

func (p *neonPass) shift(op shift, x register, n int) register {
	d, shape := arm64.NewV(), p.shape
	if op == shiftRight32 {
		shape = arm64.S4
	}
	names := map[shift]string{shiftLeft: "VSHL", shiftRight: "VUSHR", shiftRight32: "VUSHR"}
	p.Emit("%s $%d, %s.%s, %s.%s", names[op], n, x, shape, d, shape)
	return d
}

func (p *neonPass) fused(op fused, z, x, y register) register {
	if op == multiplyAdd { // FMLA overwrites the addend
		return p.fused(addProduct, p.unary(duplicate, y), z, x)
	}
	ops := map[fused]arm64.Op{addProduct: arm64.FMLA, subtractProduct: arm64.FMLS}
	p.Binary(ops[op], p.shape, z.(arm64.V), x.(arm64.V), y.(arm64.V))
	return z
}

func (p *neonPass) choose(x register, holds predicate, y, yes, no register) register {
	var mask arm64.V
	switch holds {
	case equal:
		mask = p.result(arm64.FCMEQ, x.(arm64.V), y.(arm64.V))
	case greater:
		mask = p.result(arm64.FCMGT, x.(arm64.V), y.(arm64.V))
	case less, notLess:
		mask = p.result(arm64.FCMGT, y.(arm64.V), x.(arm64.V))
	}
	if holds == notLess {
		yes, no = no, yes
	}
	switch {
	case no == nil:
		return p.binary(and, mask, yes)
	case yes == nil:
		return p.binary(notAnd, mask, no)
	}
	p.Binary(arm64.BSL, p.shape, mask, yes.(arm64.V), no.(arm64.V))
	return mask
}
