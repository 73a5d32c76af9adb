package main

import (
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instruction = func(...Op)

// An isa is what the routines need to know of an instruction set.
type isa struct {
	name        string
	bytes       int  // in a vector
	registers   int  // vector registers
	opmasks     bool // whether it has mask registers
	tileVectors int  // across Gemm's register tile
	interleave  int  // vectors in flight in an element-wise loop

	// prefetchDepth is the least k at which Gemm's tile prefetches its part of c.
	// With AVX-512 on Sapphire Rapids that gains 20% at 200×100×8.
	prefetchDepth int

	width   reg.Spec
	virtual func() reg.VecVirtual
	xorInt  instruction
}

var isas = map[string]isa{
	"avx2": {
		name: "AVX2", bytes: 32, registers: 16,
		tileVectors: 2, interleave: 2, prefetchDepth: 48,
		width: reg.S256, virtual: YMM, xorInt: three(VPXOR),
	},
	"avx512": {
		name: "AVX512", bytes: 64, registers: 32, opmasks: true,
		tileVectors: 4, interleave: 4, prefetchDepth: 2,
		width: reg.S512, virtual: ZMM, xorInt: VPXORD,
	},
}

// An elem is the instructions that depend on the element type.
type elem struct {
	mov, movScalar, maskMov, broadcast instruction
	add, sub, mul, div, sqrt, min, max instruction
	fmadd213, fmadd231, fnmadd231      instruction
	fnmadd213, fmadd231Zeroing         instruction
	and, andNot, or, xor, cmp          instruction
	blend, movZeroing                  instruction
	unpackLow, unpackHigh              instruction
	addInt, greaterInt, shiftL, shiftR instruction
	fromInt32, testLanes               instruction
}

var f32 = elem{
	mov: VMOVUPS, movScalar: VMOVSS, maskMov: three(VMASKMOVPS), broadcast: VBROADCASTSS,
	add: VADDPS, sub: VSUBPS, mul: VMULPS, div: VDIVPS, sqrt: VSQRTPS, min: VMINPS, max: VMAXPS,
	fmadd213: VFMADD213PS, fmadd231: VFMADD231PS, fnmadd231: VFNMADD231PS, fmadd231Zeroing: four(VFMADD231PS_Z),
	fnmadd213: VFNMADD213PS,
	and:       VANDPS, andNot: VANDNPS, or: VORPS, xor: VXORPS, cmp: VCMPPS,
	blend: four(VBLENDVPS), movZeroing: three(VMOVUPS_Z),
	unpackLow: VUNPCKLPS, unpackHigh: VUNPCKHPS,
	addInt: VPADDD, greaterInt: VPCMPGTD, shiftL: VPSLLD, shiftR: VPSRLD,
	fromInt32: VCVTDQ2PS, testLanes: VPTESTMD,
}

var f64 = elem{
	mov: VMOVUPD, movScalar: VMOVSD, maskMov: three(VMASKMOVPD), broadcast: VBROADCASTSD,
	add: VADDPD, sub: VSUBPD, mul: VMULPD, div: VDIVPD, sqrt: VSQRTPD, min: VMINPD, max: VMAXPD,
	fmadd213: VFMADD213PD, fmadd231: VFMADD231PD, fnmadd231: VFNMADD231PD, fmadd231Zeroing: four(VFMADD231PD_Z),
	fnmadd213: VFNMADD213PD,
	and:       VANDPD, andNot: VANDNPD, or: VORPD, xor: VXORPD, cmp: VCMPPD,
	blend: four(VBLENDVPD), movZeroing: three(VMOVUPD_Z),
	unpackLow: VUNPCKLPD, unpackHigh: VUNPCKHPD,
	addInt: VPADDQ, greaterInt: VPCMPGTQ, shiftL: VPSLLQ, shiftR: VPSRLQ,
	fromInt32: VCVTDQ2PD, testLanes: VPTESTMQ,
}

func three(f func(a, b, c Op)) instruction   { return func(o ...Op) { f(o[0], o[1], o[2]) } }
func four(f func(a, b, c, d Op)) instruction { return func(o ...Op) { f(o[0], o[1], o[2], o[3]) } }

// A target is an x86 instruction set and an element type.
type target struct {
	isa
	elem
	table

	labels    int            // labels made in the current routine
	constants map[uint64]int // position of each bit pattern in the constant table
}

func (t *target) lanes() int { return t.bytes / t.size() }

// routine emits a function whose signature has T for the element type.
func (t *target) routine(field, signature string, body func()) {
	t.routines = append(t.routines, field)
	t.labels = 0
	TEXT(t.symbol(field), NOSPLIT, "func"+t.typed(signature))
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
}

// physical returns vector register i at the given width.
func physical(i int, width reg.Spec) reg.VecPhysical {
	return reg.Vector.Lookup(reg.Index(i), width).(reg.VecPhysical)
}

// A file hands out the vector registers in turn. Tiles that fill the register
// file are allocated by hand, so that one register too many is an error here
// rather than an illegal instruction later.
type file struct {
	t    *target
	used int
}

func (f *file) take(n int) []reg.VecPhysical {
	regs := make([]reg.VecPhysical, n)
	for i := range regs {
		if f.used == f.t.registers {
			log.Fatalf("%s is out of vector registers", f.t.symbol(f.t.routines[len(f.t.routines)-1]))
		}
		regs[i] = physical(f.used, f.t.width)
		f.used++
	}
	return regs
}

// grid takes rows×cols registers.
func (f *file) grid(rows, cols int) [][]reg.VecPhysical {
	g := make([][]reg.VecPhysical, rows)
	for i := range g {
		g[i] = f.take(cols)
	}
	return g
}

// zero clears every register of a grid.
func (t *target) zero(g ...[]reg.VecPhysical) {
	for _, row := range g {
		for _, r := range row {
			t.xor(r, r, r)
		}
	}
}

// A vector is a vector register, physical or virtual.
type vector interface {
	reg.Register
	reg.Vec
}

// foldLanes adds the 128-bit parts of v together into its lowest part.
func (t *target) foldLanes(v, tmp vector) {
	if t.bytes == 64 {
		VEXTRACTF64X4(U8(1), v, tmp.AsY())
		t.add(tmp.AsY(), v.AsY(), v.AsY())
		VEXTRACTF32X4(U8(1), v.AsY(), tmp.AsX())
	} else {
		VEXTRACTF128(U8(1), v, tmp.AsX())
	}
	t.add(tmp.AsX(), v.AsX(), v.AsX())
}
