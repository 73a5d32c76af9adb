package svi

import "time"

// batchShare returns a rank's part of a batch, in proportion to the rows that it
// holds. The parts add up to the batch, except that none is empty.
func batchShare(batch int, counts []int, rank int) int {
	var before, total int64
	for r, n := range counts {
		if r < rank {
			before += int64(n)
		}
		total += int64(n)
	}
	b := min(int64(batch), total)
	return int(max(1, b*(before+int64(counts[rank]))/total-b*before/total))
}

// An outcome is what a step yields besides its gradient.
type outcome struct {
	loss     float64
	elapsed  time.Duration
	fraction float64 // of the run, once the step is taken
	err      error   // why the gradient cannot be used
	stop     error   // why no further step should be taken
}

// The fields of an outcome travel ahead of the gradient, so that a step costs a
// single exchange.
const (
	messageLoss = iota
	messageElapsed
	messageFraction
	messageFailures
	messageStops
	messageHeader
)

// combine sums the gradient and the loss over the ranks, and gives all of them
// rank 0's clock and any rank's reason to stop.
func (r *run[T]) combine(o outcome) outcome {
	source := r.source
	if source.Ranks() == 1 {
		return o
	}
	m := r.message
	clear(m[:messageHeader])
	m[messageLoss] = o.loss
	if source.Rank() == 0 {
		m[messageElapsed] = float64(o.elapsed)
		m[messageFraction] = o.fraction
	}
	if o.err != nil {
		m[messageFailures] = 1
	}
	if o.stop != nil {
		m[messageStops] = 1
	}
	convert(m[messageHeader:], r.grad)
	if err := source.Sum(m); err != nil {
		return outcome{err: err}
	}
	convert(r.grad, m[messageHeader:])
	o.loss = m[messageLoss]
	o.elapsed = time.Duration(m[messageElapsed])
	o.fraction = m[messageFraction]
	if m[messageFailures] > 0 {
		o.err = source.Agree(o.err)
	} else if m[messageStops] > 0 {
		o.stop = source.Agree(o.stop)
	}
	return o
}
