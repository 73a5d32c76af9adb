package ensemble

import (
	"math"
	"sync"
)

// A target that is never negative has an atom at zero, where its mixture would
// otherwise go on below. So that this moves neither the mean nor the variance, each
// component near zero gives way to the normal distribution that has the
// component's two moments once it is censored there.

// The range of a component's mean above the floor, in its standard deviations,
// over which it is changed. A lower mean is raised.
const leastHeight, mostHeight = 0.02, 4

// A censoring is the normal distribution that, censored at zero, has a standard
// deviation of 1 and some mean.
type censoring struct {
	location float32 // its mean over its standard deviation
	invSD    float32
}

const censoringSteps = 256

// censorings are for heights whose roots are evenly spaced, up to mostHeight.
var censorings = sync.OnceValue(func() (table *[censoringSteps + 1]censoring) {
	table = new([censoringSteps + 1]censoring)
	for i := range table {
		share := float64(i) / censoringSteps
		height := max(mostHeight*share*share, leastHeight/2)
		lo, hi := -6.0, mostHeight+1.0
		var sd float64
		for range 50 {
			location := (lo + hi) / 2
			var mean float64
			mean, sd = censoredMoments(location)
			if mean < height*sd {
				lo = location
			} else {
				hi = location
			}
		}
		table[i] = censoring{float32(lo), float32(sd)}
	}
	return table
})

// censoredMoments returns the mean and the standard deviation of max(0, location + ε).
func censoredMoments(location float64) (mean, sd float64) {
	cdf := math.Erfc(-location/math.Sqrt2) / 2
	pdf := math.Exp(-location*location/2) / math.Sqrt(2*math.Pi)
	mean = location*cdf + pdf
	square := (location*location+1)*cdf + location*pdf
	return mean, math.Sqrt(square - mean*mean)
}

// censor readies the components to be censored at floor.
func (m *mixture) censor(floor float32) {
	copy(m.raised, m.mean)
	copy(m.moved, m.mean)
	m.mean, m.location = m.raised, m.moved
	table := censorings()
	for c, invSD := range m.invSD {
		height := (m.mean[c] - floor) * invSD
		if !(height < mostHeight) {
			continue
		}
		if height < leastHeight {
			height = leastHeight
			m.mean[c] = floor + leastHeight/invSD
		}
		at := float32(math.Sqrt(float64(height/mostHeight))) * censoringSteps
		i := min(int(at), censoringSteps-1)
		below, above := table[i], table[i+1]
		share := at - float32(i)
		m.invSD[c] *= below.invSD + share*(above.invSD-below.invSD)
		location := below.location + share*(above.location-below.location)
		m.location[c] = floor + location/m.invSD[c]
	}
}
