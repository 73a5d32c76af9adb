package main

import "testing"

func TestOnlyTheInnermostLoopIsTaken(t *testing.T) {
	routines := parse(`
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
