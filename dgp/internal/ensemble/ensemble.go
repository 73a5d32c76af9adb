// Package ensemble predicts from trained random-feature networks, in the user's
// units.
//
// Each member takes a row through its hidden layers once for each of its fixed
// draws. For numbers, each draw ends in a Gaussian, and the prediction is their
// equal mixture. For classes, each ends in probabilities, which are averaged.
package ensemble

import (
	"math"
	"slices"
	"sync"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// An Ensemble is a fitted model. Its exported fields must not change once it
// has been used, and it is then safe for concurrent use.
type Ensemble struct {
	*View
	Members     []Member      // all with one likelihood
	Calibration []Calibration // for each target, or one for the classes

	// Reach weighs each input's distance from its training range, which widens
	// the prediction. Nil leaves predictions as the members give them.
	Reach []float64

	// Gaps holds Influence.Gaps for each number that is an input, or is nil.
	Gaps [][]float64

	once       sync.Once
	predictors []*rff.Predictor[float32]
	components int         // draws of all members
	noise      [][]float32 // by target and component, before calibration
	tails      []float64   // a normal quantile for each component
	blocks     pool.Free[block]

	noiseOnce sync.Once
	noises    []noise

	exactOnce sync.Once
	exact     []*rff.Predictor[float64] // for gradients
}

// New returns the uncalibrated ensemble of the members.
func New(v *View, members []Member) *Ensemble {
	return &Ensemble{View: v, Members: members, Calibration: make([]Calibration, max(1, len(v.Targets)))}
}

// Likelihood returns the members' likelihood.
func (e *Ensemble) Likelihood() *lik.Family { return e.Members[0].Likelihood }

// RowWork returns about the multiply-adds that predicting one row takes.
func (e *Ensemble) RowWork() (work float64) {
	const forwardOnly = 3 // a training step costs so many times as much
	for _, m := range e.Members {
		work += float64(len(m.Draws)) * m.Work(m.drawsPerOmega()) / forwardOnly
	}
	return work
}

// ready builds what every prediction shares.
func (e *Ensemble) ready() {
	e.once.Do(func() {
		e.predictors = predictors[float32](e.Members)
		e.noise = make([][]float32, len(e.Targets))
		for _, p := range e.predictors {
			e.components += p.Draws
			for j := range e.noise {
				variance := float32(1)
				if p.Noise.Len() > 0 {
					variance = float32(math.Exp(float64(p.Params[p.NoiseParam(0, j)])))
				}
				e.noise[j] = append(e.noise[j], slices.Repeat([]float32{variance}, p.Draws)...)
			}
		}
		e.tails = dealtQuantiles(e.components)
	})
}

// dealtQuantiles returns n quantiles of the standard normal, in an order that gives
// every run of them a fair spread. A stride near the golden section does that.
func dealtQuantiles(n int) []float64 {
	stride := int(0.618*float64(n)) | 1
	for gcd(stride, n) != 1 {
		stride += 2
	}
	quantiles := make([]float64, n)
	for i := range quantiles {
		share := (float64(i*stride%n) + 0.5) / float64(n)
		quantiles[i] = math.Sqrt2 * math.Erfinv(2*share-1)
	}
	return quantiles
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// forward fills dst, whose Rows are set, from the encoded rows x.
func forward[T microkernel.Float](dst *rff.Moments[T], predictors []*rff.Predictor[T], x []T) {
	offset := 0
	for _, p := range predictors {
		p.Forward(dst, offset, x, len(x)/dst.Rows)
		offset += p.Draws
	}
}

func newMoments[T microkernel.Float](outputs, rows, draws int) rff.Moments[T] {
	n := outputs * rows * draws
	return rff.Moments[T]{Mean: make([]T, n), Variance: make([]T, n), Rows: rows, Draws: draws}
}
