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

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A View is how the members see a table. It never changes.
type View struct {
	Inputs  *encoder.Encoder
	Targets []scale.Target // nil for classes
	Shares  []float64      // of each class among the training rows; nil for numbers

	Offsets []float64 // for counts, as in lik.HeadConfig; their Targets change nothing
	Trend   *Trend    // nil if no input is a time
}

// Encoding returns the view for training, with rows of the given width.
func (v *View) Encoding(width, targets int) rows.Encoding[float32] {
	var scratch pool.Free[encoder.Row]
	return rows.Encoding[float32]{Inputs: width, Targets: targets, EncodeRow: func(x, y []float32, raw rows.Row, rawY []float64) {
		row := scratch.Get()
		defer scratch.Put(row)
		v.Inputs.Read(row, raw)
		encoder.Write(v.Inputs, x, row)
		y[0] = float32(rawY[0])
		for j, t := range v.Targets {
			z, _ := t.Encode(rawY[j])
			if v.Offsets != nil {
				z = rawY[j]
			}
			y[j] = float32(z)
		}
	}}
}

// width returns the room that any encoded row fits in.
func (v *View) width() int { return v.Inputs.Width(v.Inputs.Len()) }

// A Member is a trained network and the random numbers that it predicts with.
type Member struct {
	*rff.Model[float32]

	// Frequencies holds the ε of one Ω after another. Only a resampled Ω has
	// several, and each then takes an equal share of the draws.
	Frequencies []float32
	Draws       [][]float32 // a result of rff.NewDraws for each Ω
}

// maxFrequencies bounds the draws of a resampled Ω, in numbers stored.
const maxFrequencies = 1 << 21

// NewMember gives m about the given number of draws.
func NewMember(m *rff.Model[float32], draws int, key uint64) Member {
	member, copies := Member{Model: m, Frequencies: m.Eps}, 1
	if m.Omega == rff.Resampled {
		copies = max(2, min(draws/4, max(4, maxFrequencies/m.EpsSize))&^1)
		member.Frequencies = make([]float32, copies*m.EpsSize)
		rng.Normal(member.Frequencies, rng.Key(key))
		for i := 1; i < copies; i += 2 { // opposite pairs cancel what is linear in the noise
			simd.Kernels[float32]().Scale(member.Frequencies[i*m.EpsSize:][:m.EpsSize], member.Frequencies[(i-1)*m.EpsSize:], -1)
		}
	}
	for i := range copies {
		member.Draws = append(member.Draws, rff.NewDraws[float32](m.Layout, max(2, draws/copies&^1), rng.Key(key, uint64(i))))
	}
	return member
}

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

// predictors returns a predictor for each Ω of each member, computing in T.
func predictors[T microkernel.Float](members []Member) (all []*rff.Predictor[T]) {
	for _, member := range members {
		m := rff.Convert[T](member.Model)
		for i, draws := range member.Draws {
			m.Eps = rff.ConvertSlice[T](member.Frequencies[i*m.EpsSize:][:m.EpsSize])
			all = append(all, rff.NewPredictor(simd.Kernels[T](), m, rff.ConvertSlice[T](draws)))
		}
	}
	return all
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
		// A stride near the golden section deals the quantiles out evenly.
		stride := int(0.618*float64(e.components)) | 1
		for gcd(stride, e.components) != 1 {
			stride += 2
		}
		for c := range e.components {
			share := (float64(c*stride%e.components) + 0.5) / float64(e.components)
			e.tails = append(e.tails, math.Sqrt2*math.Erfinv(2*share-1))
		}
	})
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
