package vecmath_test

import (
	"fmt"

	"github.com/arcgp/arcgp/blas/vecmath"
)

func Example() {
	x := []float32{0, 1, 2}
	vecmath.Exp(x, x)
	fmt.Printf("%.4f\n", x)
	// Output: [1.0000 2.7183 7.3891]
}
