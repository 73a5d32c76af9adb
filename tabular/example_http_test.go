package tabular_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/tabular"
)

// predictor answers a JSON list of rows with the mean and two quantiles of each.
func predictor(model *tabular.Model) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var rows []map[string]any
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&rows); err != nil {
			http.Error(w, "send a JSON list of objects", http.StatusBadRequest)
			return
		}
		answers, err := model.PredictRows(r.Context(), rows, tabular.RowsConfig{Quantiles: []float64{0.1, 0.9}})
		var bad *tabular.InputError
		switch {
		case errors.As(err, &bad):
			http.Error(w, bad.Error(), http.StatusUnprocessableEntity)
			return
		case err != nil:
			http.Error(w, "no prediction", http.StatusInternalServerError)
			return
		}
		reply := make([]map[string]float64, len(answers))
		for i, a := range answers {
			e := a.Estimates[0]
			reply[i] = map[string]float64{"mean": math.Round(e.Mean), "low": math.Round(e.Quantiles[0]), "high": math.Round(e.Quantiles[1])}
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(reply); err != nil {
			log.Print(err)
		}
	}
}

// A service trains on values in memory, and tells its callers' faults from its own.
func Example_httpHandler() {
	ctx := context.Background()
	src := tabular.Source{Columns: []string{"area", "price"}}
	for area := 30.0; area <= 120; area += 2.5 {
		src.Values = append(src.Values, []any{area, 8.5 + area/4}, []any{area, 11.5 + area/4})
	}
	data, err := tabular.Read(ctx, src, tabular.ReadConfig{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := tabular.Fit(ctx, data, tabular.Config{GP: &gp.Config{Method: gp.Exact{}}})
	if err := errors.Join(err, data.Close()); err != nil {
		log.Fatal(err)
	}

	handler := predictor(model)
	for _, body := range []string{`[{"area": 60}, {"area": 100}]`, `[{"area": 60}, {"rooms": 3}]`} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body)))
		fmt.Print(response.Code, " ", response.Body)
	}
	// Output:
	// 200 [{"high":27,"low":23,"mean":25},{"high":37,"low":33,"mean":35}]
	// 422 row 2: there is no value for "area", and the model does not know "rooms"
}
