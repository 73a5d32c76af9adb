package gp_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

func Example() {
	x, y := mat.NewDense(20, 1, nil), mat.NewDense(20, 1, nil)
	for i := range 20 {
		x.Set(i, 0, float64(i)/3)
		y.Set(i, 0, math.Sin(float64(i)/3))
	}
	ctx := context.Background()
	m, err := gp.Fit(ctx, svi.InMemory(x, y), gp.Config{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(ctx, mat.NewDense(2, 1, []float64{math.Pi / 6, 40}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("sin(π/6) is %.2f\n", p.Mean.At(0, 0))
	fmt.Println("far from the data:", p.Outside)
	// Output:
	// sin(π/6) is 0.50
	// far from the data: [false true]
}

func ExampleEP() {
	hours := mat.NewDense(8, 1, []float64{1, 2, 3, 4, 5, 6, 7, 8})
	passed := mat.NewDense(8, 1, []float64{0, 0, 0, 1, 0, 1, 1, 1})
	ctx := context.Background()
	m, err := gp.Fit(ctx, svi.InMemory(hours, passed), gp.Config{Method: gp.EP{}, Likelihood: gp.Probit()})
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(ctx, mat.NewDense(1, 1, []float64{7}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("chance of passing: %.1f\n", p.Probabilities.At(0, 1))
	// Output: chance of passing: 0.8
}

func ExampleLoad() {
	x, y := mat.NewDense(3, 1, []float64{1, 2, 3}), mat.NewDense(3, 1, []float64{2, 4, 7})
	m, err := gp.Fit(context.Background(), svi.InMemory(x, y), gp.Config{Kernel: gp.Sum(gp.RBF(), gp.Linear())})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		log.Fatal(err)
	}
	loaded, err := gp.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	r := loaded.Report()
	fmt.Println(r.Method, r.Kernel, r.Rows)
	// Output: exact rbf+linear 3
}
