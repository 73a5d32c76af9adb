package dgp

import (
	"math"
	"time"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// limits bound the work around the training: the samples that a fit starts from, and the
// rows that it is checked on. Only a tight budget or an unusual shape reaches them.
type limits struct {
	Room          float64 `json:"room"`            // bytes, as in rows.Allowance
	SampleBytes   float64 `json:"sample_bytes"`    // of any sample of rows
	EffectWork    float64 `json:"effect_work"`     // as effectWork, but even if few rows are left
	SweepRows     float64 `json:"sweep_rows"`      // to which many-level effects are refitted
	HeldOutValues float64 `json:"held_out_values"` // held-out rows times outputs, over all folds
	Report        float64 `json:"report"`          // the share of their usual work that the report's figures get
}

// noLimits are those of a checkpoint of format 1.
var noLimits = limits{Room: math.MaxFloat64, SampleBytes: mostSampleBytes, EffectWork: math.MaxFloat64, HeldOutValues: math.MaxFloat64, Report: 1}

const mostSampleBytes = 32 << 20

// setLimits gives t the limits that suit its budgets, or those that p holds. It is collective.
func (t *trainer) setLimits(data *rows.Source, memory int64, p *plan.Plan) (err error) {
	t.limits = noLimits
	if p == nil {
		return nil
	}
	if memory > 0 {
		memory = max(memory, rows.LeastCap)
	}
	room := []float64{data.Allowance(memory, t.Time, t.Threads).Room()}
	if err := data.Broadcast(room, 0); err != nil {
		return err
	}
	seconds := math.Inf(1)
	if t.Time > 0 {
		seconds = max(t.Time.Seconds(), 0.5)
	}
	// Each takes a fair part of the room, and a tenth or two of the time.
	const effectBytes, heldOutBytes = 48, 8 * mostValidationDraws
	t.limits, err = plan.Decide(p, "limits", limits{
		Room:          room[0],
		SampleBytes:   min(mostSampleBytes, room[0]/8, seconds*(4<<20)),
		EffectWork:    min(room[0]/2/effectBytes, seconds*(1<<19)),
		SweepRows:     min(math.MaxInt32, seconds*(1<<15)),
		HeldOutValues: min(1<<19, room[0]/3/heldOutBytes, seconds*(1<<15)),
		Report:        min(1, seconds/4),
	})
	if err == nil && !(min(t.Room, t.SampleBytes, t.EffectWork, t.HeldOutValues, t.Report) > 0) {
		return plan.ErrDamaged
	}
	return err
}

// late reports whether the time budget is spent.
func (t *trainer) late() bool { return t.Time > 0 && time.Since(t.start) > t.Time }
