package dgp

import (
	"cmp"
	"fmt"
	"math"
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
func (c *candidate) threadBytes(tableRows, members int) float64 {
	const perParameter = 26 // the gradient, the optimizer's state, and Ω in its several forms
	batch := float64(min(c.Batch, tableRows))
	layers := float64(len(c.Hidden) + 1)
	training := perParameter*c.Parameters() + 4*batch*(float64(c.Samples)*float64(c.Features)*layers+2*float64(c.width))
	return max(training, float64(members)*c.copies()*c.scratchBytes())
}

// scratchBytes estimates what one thread takes to predict with one draw of Ω.
func (c *candidate) scratchBytes() float64 {
	return 4 * rff.BlockRows * (2*float64(c.width) + 4*float64(c.Features) + 4*float64(c.Outputs()))
}

// blockBytes estimates what one thread takes to hold a block of rows as it has read them.
func (c *candidate) blockBytes() float64 {
	const perCell = 40 // with the slack that append leaves
	return perCell * rff.BlockRows * float64(len(c.view.Inputs.Numbers))
}

// mostDraws returns the draws for the members that there is room for, or those that they
// were sized for.
func (t *trainer) mostDraws(members []*run) int {
	const drawsPerCopy = 4
	r := members[0]
	copies := t.Room / 4 / (perCopy*r.Parameters() + sizedThreads*r.scratchBytes())
	return int(drawsPerCopy * min(max(copies, sizedCopies*float64(len(members))), math.MaxInt16))
}

// A member is sized for sizedCopies draws of a resampled Ω. Each takes perCopy bytes for a
// parameter: it is held as noise and as weights, and once more while the mixture is checked.
const sizedCopies, perCopy = 4, 16

// copies returns the draws of Ω that a member is sized for.
func (c *candidate) copies() float64 {
	if c.Omega == rff.Resampled {
		return sizedCopies
	}
	return 1
}

// bytes estimates the peak memory of a fit of so many members, on the given threads.
func (c *candidate) bytes(tableRows, members, threads int) float64 {
	kept := c.Parameters() * (perRun + perCopy*c.copies())
	return kept*float64(members) + float64(threads)*c.threadBytes(tableRows, members)
}

// perRun is the bytes that a trained run keeps for each parameter.
const perRun = 14

// raceFolds returns on how many folds there is room to race candidates of c's size. A race
// keeps every run until its members are trained.
func (f *fitter) raceFolds(c *candidate, members int) int {
	const entries = 12 // of all rounds together
	free := f.Room - sizedThreads*c.threadBytes(f.rows, 1)
	runs := free/(perRun*c.Parameters()) - float64(members)
	return int(min(runs/entries, mostMembers))
}

// judgingThreads returns how many of the mixtures there is room to predict with at once.
func (t *trainer) judgingThreads(mixtures [][]*run) int {
	const lingering = 3 // a pool keeps a finished mixture's scratch for two more collections
	var most float64
	for _, runs := range mixtures {
		var bytes float64
		for _, r := range runs {
			bytes += r.copies() * (perCopy*r.Parameters() + r.scratchBytes())
		}
		most = max(most, bytes)
	}
	return t.threadsWithin(t.Room/2, lingering*most)
}

// threadsWithin returns how many of t's threads fit in room, at so many bytes each, but at least one.
func (t *trainer) threadsWithin(room, each float64) int {
	return int(max(min(room/each, float64(pool.Workers(t.Threads))), 1))
}

// sizedThreads is the number for which a model is sized, since the real one must not matter.
const sizedThreads = 2

// shrink cuts the candidates' features to suit the room, and returns the most members that
// then do. Settings of the user's stand.
func (f *fitter) shrink(candidates []candidate) (members int, err error) {
	const fewFeatures, fewestFeatures, step = 32, 16, 8
	widest := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.Features, b.Features) }).Features
	s := size{Members: cmp.Or(f.config.Ensemble, mostMembers), Features: widest}
	tooLarge := func(c candidate) bool {
		c.Features = min(c.Features, s.Features)
		return c.bytes(f.rows, s.Members, sizedThreads) > f.Room || f.raceFolds(&c, s.Members) < 1
	}
	for slices.ContainsFunc(candidates, tooLarge) {
		fewerMembers := f.config.Ensemble == 0 && s.Members > 1
		fewerFeatures := f.config.Features == 0 && s.Features > fewestFeatures
		fewMembers := s.Members <= 2 || s.Members <= leastMembers && s.Features > fewFeatures
		if !fewerMembers && !fewerFeatures {
			break
		}
		if fewerFeatures && (!fewerMembers || fewMembers) {
			s.Features = max(s.Features-step, fewestFeatures)
		} else {
			s.Members = max(s.Members-2, 1)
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
func (f *fitter) affordable(c *candidate, members int) error {
	const training, kept = 32, 12 // bytes for each parameter, at the very least
	stash := 4 * float64(min(c.Batch, f.rows)) * float64(c.Samples) * float64(c.Features) * float64(len(c.Hidden)+1)
	need := c.Parameters()*float64(training+kept*cmp.Or(f.config.Ensemble, 1)) + stash
	limit := f.data.Budget().ModelCap(0)
	if f.config.Memory >= rows.LeastCap && f.plan != nil && f.config.fixesSize() {
		need = c.bytes(f.rows, members, 1)
		limit = f.config.Memory
	}
	if need > float64(limit) || c.Parameters() > ensemble.MaxParameters {
		return fault.OverMemory(need, limit, "method %s needs about %s of memory, and the limit (%s) is %s; use fewer features, narrower layers or a smaller ensemble",
			method, words.Bytes(need), fault.Memory, words.Bytes(float64(limit)))
	}
	free := f.Room - c.bytes(f.rows, members, 0)
	f.Threads = f.threadsWithin(free, c.threadBytes(f.rows, members)+c.blockBytes())
	return nil
}

// fixesSize reports whether c sets anything that a fit's memory grows with.
func (c *Config) fixesSize() bool {
	return c.Preset == Paper || c.Hidden != nil || max(c.Features, c.Samples, c.Ensemble, c.Training.Batch) > 0
}
