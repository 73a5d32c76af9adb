package dgp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// A size is the most members, and features in a layer, that the preset Auto may use.
type size struct {
	Members  int `json:"members"`
	Features int `json:"features"`
}

// threadBytes estimates what one thread takes to train or to predict with so many members.
func (r *candidate) threadBytes(tableRows, members int) float64 {
	const perParameter = 26 // the gradient, the optimizer's state, and Ω in its several forms
	batch := float64(min(r.Batch, tableRows))
	layers := float64(len(r.Hidden) + 1)
	training := perParameter*r.Parameters() + 4*batch*(float64(r.Samples)*float64(r.Features)*layers+2*float64(r.width))
	scratch := 4 * rff.BlockRows * (float64(r.width) + 4*float64(r.Features) + 4*float64(r.Outputs()))
	return max(training, float64(members)*r.copies()*scratch)
}

// copies returns about how many draws of Ω a large member predicts with.
func (r *candidate) copies() float64 {
	if r.Omega == rff.Resampled {
		return 4
	}
	return 1
}

// bytes estimates the peak memory of a fit of so many members, on the given threads.
func (r *candidate) bytes(tableRows, members, threads int) float64 {
	// Each draw of Ω is held as noise and as weights, and once more while the mixture is checked.
	const perParameter, perCopy = 14, 16
	kept := r.Parameters() * (perParameter + perCopy*r.copies())
	return kept*float64(members) + float64(threads)*r.threadBytes(tableRows, members)
}

// sizedThreads is the number for which a model is sized, since the real one must not matter.
const sizedThreads = 2

// shrink cuts the candidates' features to suit the room, and returns the most members that
// then do. Settings of the user's stand.
func (f *fitter) shrink(candidates []candidate) (members int, err error) {
	const fewFeatures, fewestFeatures, step = 32, 16, 8
	widest := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Features, b.Features) }).Features
	s := size{Members: cmp.Or(f.config.Ensemble, mostMembers), Features: widest}
	tooLarge := func(r candidate) bool {
		r.Features = min(r.Features, s.Features)
		return r.bytes(f.rows, s.Members, sizedThreads) > f.Room
	}
	for slices.ContainsFunc(candidates, tooLarge) {
		fewerMembers := f.config.Ensemble == 0 && s.Members > 1
		fewerFeatures := f.config.Features == 0 && s.Features > fewestFeatures
		fewMembers := s.Members <= 2 || s.Members <= leastMembers && s.Features > fewFeatures
		if fewerFeatures && (!fewerMembers || fewMembers) {
			s.Features = max(s.Features-step, fewestFeatures)
		} else if fewerMembers {
			s.Members = max(s.Members-2, 1)
		} else {
			break
		}
	}
	s, err = plan.Decide(f.plan, "size", s)
	if err == nil && min(s.Members, s.Features) < 1 {
		err = plan.ErrDamaged
	}
	if err != nil {
		return 0, err
	}
	if s.Features < widest {
		f.notices = append(f.notices, fmt.Sprintf("to suit the memory budget, the features were cut from %d to %d", widest, s.Features))
	}
	for i := range candidates {
		candidates[i].Features = min(candidates[i].Features, s.Features)
	}
	return s.Members, nil
}

// affordable refuses a candidate of which so many members would not fit in memory. Otherwise
// it lowers the threads to those that there is room for.
func (f *fitter) affordable(r *candidate, members int) error {
	const training, kept = 32, 12 // bytes for each parameter, at the very least
	stash := 4 * float64(min(r.Batch, f.rows)) * float64(r.Samples) * float64(r.Features) * float64(len(r.Hidden)+1)
	need := r.Parameters()*float64(training+kept*cmp.Or(f.config.Ensemble, 1)) + stash
	limit := f.data.Budget().ModelCap(0)
	if c := f.config; c.Memory >= rows.LeastCap && f.plan != nil && c.fixesSize() {
		need, limit = r.bytes(f.rows, members, 1), c.Memory
	}
	if need > float64(limit) || r.Parameters() > ensemble.MaxParameters {
		return fault.OverMemory(need, limit, "method %s needs about %s of memory, and the limit (%s) is %s; use fewer features, narrower layers or a smaller ensemble",
			method, words.Bytes(need), fault.Memory, words.Bytes(float64(limit)))
	}
	threads := (f.Room - r.bytes(f.rows, members, 0)) / r.threadBytes(f.rows, members)
	f.Threads = int(max(min(threads, float64(pool.Workers(f.Threads))), 1))
	return nil
}

// fixesSize reports whether c sets anything that a fit's memory grows with.
func (c *Config) fixesSize() bool {
	return c.Preset == Paper || c.Hidden != nil || max(c.Features, c.Samples, c.Ensemble, c.Training.Batch) > 0
}
