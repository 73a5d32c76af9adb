package family

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/fmap"
)

// The arc-cosine functions of Cho and Saul: the covariances of an infinitely wide
// layer of steps, rectifiers or their squares. Their frequencies are normal.
var (
	ArcCos0 = arcCos(0, Family{Name: "arccos0", Map: fmap.Step, AtZero: 1})
	ArcCos1 = arcCos(1, Family{Name: "arccos", Alias: "arccos1", Map: fmap.ReLU, AtZero: 1})
	ArcCos2 = arcCos(2, Family{Name: "arccos2", Map: fmap.Square, AtZero: 3})
)

// arcCos completes f as the function of the given order.
func arcCos(order int, f Family) *Family {
	f.Geometry = Spherical
	f.Factor = 1
	f.Degree = float64(order)
	f.Profile = func(p Pairs) { arcCosine(order, &p) }
	f.Far = math.Inf(1)
	f.Activation = func(a float64) (value, slope float64) { return rectifiedPower(a, float64(order)) }
	return &f
}

// rectifiedPower is √2·aᵖ above 0, and 0 elsewhere.
func rectifiedPower(a, p float64) (value, slope float64) {
	if a <= 0 {
		return 0, 0
	}
	value = math.Sqrt2 * math.Pow(a, p)
	return value, p * value / a
}

// arcCosine is J/π. It takes the angle from the chords |u − v| and |u + v|,
// since its cosine holds only half the digits near 0 and π.
func arcCosine(order int, p *Pairs) {
	for j, minus := range p.G {
		plus := 4 - minus
		if plus < 4*cancelled {
			plus = distance2(p.U, p.Others.Row(j), 0.5)
		}
		a, b := math.Sqrt(minus), math.Sqrt(plus)
		sin := a * b / 2
		cos := (plus - minus) / 4
		j0 := 2 * math.Atan2(b, a) // π less the angle
		var value, byCosine float64
		switch order {
		case 0:
			value = j0
			if sin*sin > kink {
				byCosine = 1 / sin
			}
		case 1:
			value = sin + j0*cos
			byCosine = j0
		default:
			value = 3*sin*cos + j0*(1+2*cos*cos)
			byCosine = 4 * (sin + j0*cos)
		}
		p.G[j] = value * (1 / math.Pi)
		if p.Slope != nil {
			p.Slope[j] = byCosine * (-0.5 / math.Pi)
		}
	}
}
