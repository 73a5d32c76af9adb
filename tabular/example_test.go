package tabular_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/tabular"
)

// load reads the model of some made-up rents that this command trained:
//
//	arcgp train rents.csv --method exact -o rents.npz
func load() *tabular.Model {
	file, err := os.Open("testdata/rents.npz")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	model, err := tabular.Load(file)
	if err != nil {
		panic(err)
	}
	return model
}

// A service loads a model that the command trained, and shares it among all the
// goroutines that answer requests.
func ExampleModel_PredictRow() {
	model := load()
	requests := []map[string]any{
		{"district": "centre", "area": 50, "let on": "2024-06-01"},
		{"district": "suburb", "area": "100", "let on": time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)},
		{"district": "harbour", "area": 60.0, "let on": nil},
	}
	answers := make([]string, len(requests))
	var group sync.WaitGroup
	for i, values := range requests {
		group.Go(func() {
			row, err := model.PredictRow(context.Background(), values)
			if err != nil {
				answers[i] = err.Error()
				return
			}
			rent := row.Estimates[0]
			answers[i] = fmt.Sprint(rent.Target, " of about ", 50*math.Round(rent.Mean/50), " ", row.Notices)
		})
	}
	group.Wait()
	fmt.Println(strings.Join(answers, "\n"))
	// Output:
	// rent of about 1000 []
	// rent of about 1100 []
	// rent of about 900 [imputed 1 missing value in 1 row, in "let on"]
}

// Predict writes CSV to a writer, or hands blocks of rows to a function.
func ExampleModel_Predict() {
	flats := "Listing;Area;District;Let on\nA;49,5;centre;13.06.2024\nB;80;suburb;01.07.2024\n"
	err := load().Predict(context.Background(), nil, tabular.Source{Reader: strings.NewReader(flats)}, tabular.PredictConfig{
		Keep: []string{"listing"},
		Each: func(b *tabular.Block) error {
			for i, kept := range b.Kept {
				fmt.Println(kept[0], 50*math.Round(b.Mean.At(i, 0)/50))
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// A 1000
	// B 900
}

func ExampleFit() {
	ctx := context.Background()
	data, err := tabular.Read(ctx, tabular.File("testdata/rents.csv"), tabular.ReadConfig{
		Targets: []string{"rent"},
		Notice:  func(text string) { fmt.Println(text) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer data.Close()

	model, err := tabular.Fit(ctx, data, tabular.Config{GP: &gp.Config{Method: gp.Exact{}}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("least relevant:", model.Relevance()[2].Name)
	// Output:
	// left out "listing": values that hardly repeat, as in an ID or free text (--categories keeps it)
	// least relevant: let on
}
