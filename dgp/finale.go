package dgp

import (
	"context"
	"sync"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// A finale is the time for the work that follows the training. That goes on for a while
// after the budget is spent or the fit is cancelled.
type finale struct {
	*trainer
	data *rows.Source

	cancelled func() time.Time // when the fit was first seen to be
	short     bool             // some work was left out
}

// The shares of the overtime by which each kind of work must be done.
const forInfluences, forCalibration, forReport = 0.3, 0.9, 1.1

func (t *trainer) newFinale(data *rows.Source) *finale {
	return &finale{trainer: t, data: data, cancelled: sync.OnceValue(time.Now)}
}

// run calls work with a context that lasts the given share of the overtime beyond the
// fit's end. It reports whether work got done on all ranks, and is collective, which work
// must not be.
func (f *finale) run(ctx context.Context, share float64, work func(context.Context) error) (done bool, err error) {
	grace := time.Duration(share * float64(rows.Overtime))
	timed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	if f.Time > 0 {
		var release context.CancelFunc
		timed, release = context.WithDeadline(timed, f.start.Add(f.Time).Add(grace))
		defer release()
	}
	forget := context.AfterFunc(ctx, func() {
		time.AfterFunc(time.Until(f.cancelled().Add(grace)), cancel)
	})
	defer forget()

	cut := []float64{0}
	err = work(timed)
	if err != nil && timed.Err() != nil {
		cut[0], err = 1, nil
	}
	if err := f.data.Agree(err); err != nil {
		return false, err
	}
	err = f.data.Sum(cut)
	f.short = f.short || cut[0] > 0
	return cut[0] == 0, err
}

// notices tells of any work that was left out.
func (f *finale) notices() []string {
	if !f.short {
		return nil
	}
	return []string{"there was no time for all the checks after training, so the report may lack scores or relevances"}
}
