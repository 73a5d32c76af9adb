package dgp

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// An overtime limits the work that follows the training. That goes on for a while
// after the budget is spent or the fit is cancelled.
type overtime struct {
	*trainer
	data *rows.Source

	cancelled func() time.Time // when the fit was first seen to be
	short     bool             // some work was left out
	stop      error            // that of the fit's context, if it had ended when some work was stopped
}

// The shares of the overtime by which each kind of work must be done.
const forInfluences, forCalibration, forReport = 0.3, 0.9, 1.1

func (t *trainer) newOvertime(data *rows.Source) *overtime {
	return &overtime{trainer: t, data: data, cancelled: sync.OnceValue(time.Now)}
}

// run calls work with a context that lasts the given share of the overtime beyond the
// fit's end. It reports whether work got done on all ranks, and is collective, which work
// must not be.
func (o *overtime) run(ctx context.Context, share float64, work func(context.Context) error) (done bool, err error) {
	grace := time.Duration(share * float64(rows.Overtime))
	timed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	if o.Time > 0 {
		var release context.CancelFunc
		timed, release = context.WithDeadline(timed, o.start.Add(o.Time).Add(grace))
		defer release()
	}
	forget := context.AfterFunc(ctx, func() {
		time.AfterFunc(time.Until(o.cancelled().Add(grace)), cancel)
	})
	defer forget()

	cut := []float64{0} // the number of ranks whose work was cut short
	err = work(timed)
	var stop error
	if timed.Err() != nil {
		stop = ctx.Err() // even if work is done, since a search then settles for its best so far
		if err != nil {
			cut[0] = 1
			err = nil
		}
	}
	if err := o.data.Agree(err); err != nil {
		return false, err
	}
	o.stop = cmp.Or(o.stop, o.data.Agree(stop))
	err = o.data.Sum(cut)
	o.short = o.short || cut[0] > 0
	return cut[0] == 0, err
}

// notices tells of any work that was left out.
func (o *overtime) notices() []string {
	if !o.short {
		return nil
	}
	return []string{"there was no time for all the checks after training, so the report may lack scores or relevances"}
}
