package ensemble

import (
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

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

// NewMember gives m about the given number of draws. They come in opposite pairs,
// which cancel what is linear in the noise.
func NewMember(m *rff.Model[float32], draws int, key uint64) Member {
	member := Member{Model: m, Frequencies: m.Eps}
	omegas := 1
	if m.Omega == rff.Resampled {
		room := max(4, maxFrequencies/m.EpsSize)
		omegas = wholePairs(min(draws/4, room))
		member.Frequencies = make([]float32, omegas*m.EpsSize)
		rng.Normal(member.Frequencies, rng.Key(key))
		for i := 1; i < omegas; i += 2 {
			simd.Kernels[float32]().Scale(member.frequencies(i), member.frequencies(i-1), -1)
		}
	}
	each := wholePairs(draws / omegas)
	for i := range omegas {
		member.Draws = append(member.Draws, rff.NewDraws[float32](m.Layout, each, rng.Key(key, uint64(i))))
	}
	return member
}

// wholePairs rounds n down to an even number, but to no less than 2.
func wholePairs(n int) int { return max(2, n-n%2) }

// frequencies returns the ε of the member's Ω number i.
func (m *Member) frequencies(i int) []float32 { return m.Frequencies[i*m.EpsSize:][:m.EpsSize] }

func (m *Member) drawsPerOmega() int { return len(m.Draws[0]) / m.Planes() }

// predictors returns a predictor for each Ω of each member, computing in T.
func predictors[T microkernel.Float](members []Member) (all []*rff.Predictor[T]) {
	for _, member := range members {
		m := rff.Convert[T](member.Model)
		for i, draws := range member.Draws {
			m.Eps = rff.ConvertSlice[T](member.frequencies(i))
			all = append(all, rff.NewPredictor(simd.Kernels[T](), m, rff.ConvertSlice[T](draws)))
		}
	}
	return all
}
