package dgp

import (
	"cmp"
	"sync"
	"time"

	"github.com/arcgp/arcgp/svi"
)

// A stageProgress follows the runs of a stage. It shares out the stage's time, and
// turns their progress into that of the whole fit.
type stageProgress struct {
	*trainer
	name  string
	share float64
	lanes int // runs under way at once

	sync.Mutex
	work, fraction []float64 // of each run
	total          float64
	lead           int // the run whose steps are reported, or −1 between two
}

func (t *trainer) newStageProgress(name string, share float64, runs []*run, lanes int) *stageProgress {
	s := &stageProgress{trainer: t, name: name, share: share, lanes: lanes, lead: -1, fraction: make([]float64, len(runs))}
	for _, r := range runs {
		n, _, _ := r.fold.train.Dims()
		s.work = append(s.work, r.stepWork(n)*float64(cmp.Or(r.Steps, 1)))
		s.total += s.work[len(s.work)-1]
	}
	return s
}

// allowance returns the time that run i, which starts now, may take: its share
// by work of what is left to its lane. Zero means no limit.
func (s *stageProgress) allowance(i int) time.Duration {
	if s.Time == 0 {
		return 0
	}
	var later float64
	for _, work := range s.work[i/s.lanes*s.lanes:] {
		later += work
	}
	left := float64(s.Time)*(s.done+s.share) - float64(time.Since(s.start))
	return max(1, time.Duration(left*min(1, s.work[i]*float64(s.lanes)/later)))
}

// post records how far run i has come. Progress follows one run to its end, and
// then the next that posts.
func (s *stageProgress) post(i int, p svi.Progress) {
	if s.Progress == nil {
		return
	}
	s.Lock()
	defer s.Unlock()
	s.fraction[i] = p.Fraction
	if s.lead >= 0 && s.lead != i {
		return
	}
	s.lead = i
	p.Stage = s.name
	p.Elapsed = time.Since(s.start)
	p.Fraction = s.done
	for i, fraction := range s.fraction {
		p.Fraction += s.share * fraction * s.work[i] / s.total
	}
	p.Fraction = min(p.Fraction, 1)
	s.last = p
	s.Progress(p)
}

// leave records that run i has ended, for whatever reason.
func (s *stageProgress) leave(i int) {
	s.Lock()
	defer s.Unlock()
	if s.lead == i {
		s.lead = -1
	}
}
