package dgp

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/svi"
)

// A cancellation after the last step is an error only if it leaves work undone.
func TestCancellationAfterTheLastStep(t *testing.T) {
	trains(t)
	train := noisy.draw(3, 2, 1) // too few to choose a model on, so there is one run
	fitBy := func(preset Preset) func(context.Context, svi.Config) (*Model, error) {
		return func(ctx context.Context, c svi.Config) (*Model, error) {
			return Fit(ctx, train.data(), Config{Preset: preset, Features: 8, Ensemble: 1, Training: c})
		}
	}
	base := fit(t, train, Config{Features: 8, Ensemble: 1, Training: svi.Config{Steps: 1}})
	for name, run := range map[string]func(context.Context, svi.Config) (*Model, error){
		"auto":     fitBy(Auto),
		"paper":    fitBy(Paper),
		"continue": func(ctx context.Context, c svi.Config) (*Model, error) { return base.Continue(ctx, train.data(), c) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			m, err := run(ctx, svi.Config{Steps: 1, Time: time.Nanosecond, Progress: func(svi.Progress) {
				if ctx.Err() == nil {
					cancel()
					time.Sleep(rows.Overtime * 6 / 5) // which leaves none of it
				}
			}})
			if m == nil || !errors.Is(err, context.Canceled) {
				t.Errorf("with no overtime left, got the error %v, and a model: %t", err, m != nil)
			}

			ctx, cancel = context.WithCancel(t.Context())
			defer cancel()
			m, err = run(ctx, svi.Config{Steps: 1, Progress: func(svi.Progress) { cancel() }})
			if m == nil {
				t.Fatal(err)
			}
			if notices := strings.Join(m.Report().Notices, "; "); (err != nil) != strings.Contains(notices, "no time") {
				t.Errorf("with all its overtime, got the error %v, and the notices %q", err, notices)
			}
		})
	}
}
