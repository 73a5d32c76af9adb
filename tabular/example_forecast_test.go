package tabular_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"github.com/arcgp/arcgp/tabular"
)

// The default model finds a date's weekly and yearly cycles and its trend by itself.
// Order has it calibrated on later rows, as a forecast needs.
func Example_forecast() {
	ctx := context.Background()
	random := rand.New(rand.NewPCG(1, 2))
	day := func(i int) time.Time { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC) }
	history := tabular.Source{Columns: []string{"day", "sales"}}
	for i := range 140 {
		sales := 100 + 2*random.NormFloat64()
		if day(i).Weekday() == time.Saturday {
			sales += 50
		}
		history.Values = append(history.Values, []any{day(i), sales})
	}
	data, err := tabular.Read(ctx, history, tabular.ReadConfig{Order: "day"})
	if err != nil {
		log.Fatal(err)
	}
	model, err := tabular.Fit(ctx, data, tabular.Config{})
	if err := errors.Join(err, data.Close()); err != nil {
		log.Fatal(err)
	}

	ahead := []time.Time{day(144), day(145)}
	values := []map[string]any{{"day": ahead[0]}, {"day": ahead[1]}}
	answers, err := model.PredictRows(ctx, values, tabular.RowsConfig{Quantiles: []float64{0.1, 0.9}})
	if err != nil {
		log.Fatal(err)
	}
	for i, a := range answers {
		q := a.Estimates[0].Quantiles
		fmt.Println(ahead[i].Weekday(), "from", 10*math.Floor(q[0]/10), "to", 10*math.Ceil(q[1]/10))
	}
	// Output:
	// Friday from 90 to 110
	// Saturday from 140 to 160
}
