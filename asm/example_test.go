package asm_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/arcgp/arcgp/asm"
)

// A service can check at start-up that ARCGP_ISA is usable, and log the choice.
func ExampleISA() {
	name, err := asm.ISA()
	if err != nil {
		log.Fatal(err)
	}
	log.Println("arcgp runs on", name)
	fmt.Println(slices.Contains([]string{"go", "avx2", "avx512", "neon"}, name))
	// Output: true
}
