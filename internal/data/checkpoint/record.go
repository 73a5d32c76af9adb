package checkpoint

import (
	"fmt"
	"time"
)

// A Record is a run's entry in a checkpoint.
type Record struct {
	Name     string   `json:"name"`
	Identity Identity `json:"identity"`
	Position Position `json:"position"`
}

// A Position is how far a run has come.
type Position struct {
	Step      int           `json:"step"`
	Elapsed   time.Duration `json:"elapsed_ns"`
	Loss      float64       `json:"loss"` // smoothed, per row
	Fraction  float64       `json:"fraction"`
	FirstLoss float64       `json:"first_loss"` // of step 0, by which a resumed run knows its objective
}

// Done reports whether the run has ended.
func (p Position) Done() bool { return p.Fraction == 1 }

// An Identity is what must not change between a run and its resumption. The
// length of a time budget may, since a model shares out the time that is left.
type Identity struct {
	Ranks     int     `json:"ranks"`
	Data      uint64  `json:"data,string"`
	Seed      uint64  `json:"seed,string"`
	Batch     int     `json:"batch"`
	Steps     int     `json:"steps"`
	Timed     bool    `json:"timed"`
	Rate      float64 `json:"rate"`
	Schedule  string  `json:"schedule"`
	Optimizer string  `json:"optimizer"`
	Type      string  `json:"type"`
	Params    int     `json:"params"`
	Groups    string  `json:"groups"`
	Settings  string  `json:"settings"`
}

// differsFrom describes how a saved identity differs from the current one, if it does.
func (id Identity) differsFrom(now Identity) string {
	for _, f := range []struct {
		name     string
		was, now any
	}{
		{"a process count of", id.Ranks, now.Ranks},
		{"seed", id.Seed, now.Seed},
		{"batch size", id.Batch, now.Batch},
		{"a step budget of", id.Steps, now.Steps},
		{"learning rate", id.Rate, now.Rate},
		{"schedule", id.Schedule, now.Schedule},
		{"optimizer", id.Optimizer, now.Optimizer},
	} {
		if f.was != f.now {
			return fmt.Sprintf("%s %v, not %v", f.name, f.was, f.now)
		}
	}
	switch {
	case id.Data != now.Data:
		return "other data"
	case id.Timed && !now.Timed:
		return "a time budget"
	case !id.Timed && now.Timed:
		return "no time budget"
	case id != now:
		return OtherModel
	}
	return ""
}

// OtherModel names a difference that no setting shows.
const OtherModel = "another model"
