package main

import "testing"

func TestOnlyTheInnermostLoopIsTaken(t *testing.T) {
	routines := isas["avx512"].parse(`
0000000000401000 <github.com/arcgp/arcgp/asm.gemmF32AVX512.abi0>:
  401000:	vmulps %zmm0,%zmm1,%zmm2
  401006:	vbroadcastss 0x10(%rip),%zmm1        # 40101c <constant>
  40100c:	vfmadd231ps %zmm0,%zmm1,%zmm2
  401012:	jg     401006 <github.com/arcgp/arcgp/asm.gemmF32AVX512.abi0+0x6>
  401014:	je     401018 <github.com/arcgp/arcgp/asm.gemmF32AVX512.abi0+0x18>
  401016:	jne    401000 <github.com/arcgp/arcgp/asm.gemmF32AVX512.abi0>
  401018:	ret
`)
	if len(routines) != 1 || routines[0].name != "gemmF32AVX512" {
		t.Fatalf("routines: %v", routines)
	}
	const want = "top:\nvbroadcastss 0x10(%rip),%zmm1        \nvfmadd231ps %zmm0,%zmm1,%zmm2\njg top\n"
	if loops := routines[0].innerLoops(); len(loops) != 1 || loops[0].source() != want || loops[0].multiplications() != 1 {
		t.Errorf("loops: %v", loops)
	}
}

func TestALoopOfNEON(t *testing.T) {
	routines := isas["neon"].parse(`
000000000012cc10 <github.com/arcgp/arcgp/asm.gemmF32NEON.abi0>:
  12cc10:      	mov	x1, #0x8                // =8
  12cc14:      	fmla	v0.4s, v24.4s, v28.s[0]
  12cc18:      	subs	x1, x1, #0x1
  12cc1c:      	b.gt	0x12cc14 <github.com/arcgp/arcgp/asm.gemmF32NEON.abi0+0x4>
`)
	const want = "top:\nfmla\tv0.4s, v24.4s, v28.s[0]\nsubs\tx1, x1, #0x1\nb.gt top\n"
	if loops := routines[0].innerLoops(); len(loops) != 1 || loops[0].source() != want || loops[0].multiplications() != 1 {
		t.Errorf("loops: %v", loops)
	}
}
