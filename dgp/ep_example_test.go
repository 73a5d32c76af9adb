package dgp_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/svi"
)

// A hidden layer can warp the input, and so fit a step that one smooth GP would blur.
func ExampleFitEP() {
	x, y := mat.NewDense(24, 1, nil), mat.NewDense(24, 1, nil)
	for i := range 24 {
		x.Set(i, 0, float64(i)-11.5)
		y.Set(i, 0, math.Copysign(1, x.At(i, 0)))
	}
	ctx := context.Background()
	config := dgp.EPConfig{Hidden: []int{1}, Inducing: 5, Training: svi.Config{Steps: 200}}
	model, err := dgp.FitEP(ctx, svi.InMemory(x, y), config)
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(ctx, mat.NewDense(2, 1, []float64{-4, 4}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %.0f\n", p.Mean.At(0, 0), p.Mean.At(1, 0))
	// Output: -1 1
}
