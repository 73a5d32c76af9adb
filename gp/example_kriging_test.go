package gp_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

// Kriging a field from measurements whose noise is known: every third is precise.
func Example_kriging() {
	const n = 150
	random := rand.New(rand.NewPCG(1, 2))
	field := func(east, north float64) float64 { return 20 + 5*math.Sin(east/200)*math.Cos(north/200) }
	places, values := mat.NewDense(n, 2, nil), mat.NewDense(n, 1, nil)
	noiseSD := make([]float64, n)
	for i := range n {
		east, north := 1000*random.Float64(), 1000*random.Float64()
		noiseSD[i] = []float64{0.1, 1, 1}[i%3]
		places.SetRow(i, []float64{east, north})
		values.Set(i, 0, field(east, north)+noiseSD[i]*random.NormFloat64())
	}

	kernel, err := gp.ParseKernel("matern52(ard=off)") // one length scale in all directions
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	data := svi.InMemory(places, values).Annotate(svi.Annotations{NoiseSD: noiseSD})
	m, err := gp.Fit(ctx, data, gp.Config{Kernel: kernel})
	if err != nil {
		log.Fatal(err)
	}

	// LatentSD is that of the field. SD is that of a new measurement, here one of sd 1.
	p, err := m.WithNoiseSD([]float64{1}).Predict(ctx, mat.NewDense(1, 2, []float64{300, 600}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the field is %.0f, and the model says %.0f\n", field(300, 600), p.Mean.At(0, 0))
	fmt.Printf("latent sd %.1f, sd %.1f\n", p.LatentSD.At(0, 0), p.SD.At(0, 0))
	// Output:
	// the field is 15, and the model says 15
	// latent sd 0.1, sd 1.0
}
