package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
)

// A Curve records the loss during the latest stage of training.
// The zero value is empty.
type Curve struct {
	stage  string
	points plotter.XYs
	gap    float64 // least number of steps between points
	ended  bool
}

const maxCurvePoints = 1000

// Add records the loss at a step. A new stage starts the curve afresh, since
// losses of different stages cannot be compared. An earlier step is that of
// another member, and ends it.
func (c *Curve) Add(stage string, step int, loss float64) {
	if stage != c.stage {
		*c = Curve{stage: stage}
	}
	n := len(c.points)
	c.ended = c.ended || n > 0 && float64(step) < c.points[n-1].X
	if c.ended || math.IsNaN(loss) || math.IsInf(loss, 0) || n > 0 && float64(step) <= c.points[n-1].X+c.gap {
		return
	}
	if n == maxCurvePoints {
		for i := range n / 2 {
			c.points[i] = c.points[2*i]
		}
		c.points = c.points[:n/2]
		c.gap = (float64(step) - c.points[0].X) / maxCurvePoints
	}
	c.points = append(c.points, plotter.XY{X: float64(step), Y: loss})
}

func (c *Curve) panel() *plot.Plot {
	p := newPanel("Learning curve", "step", "training loss per row")
	p.Add(line(c.points, blue))

	// The first steps' loss may be huge, and would flatten all the rest.
	losses := make([]float64, len(c.points))
	for i, point := range c.points {
		losses[i] = point.Y
	}
	slices.Sort(losses)
	if usual := losses[len(losses)*9/10]; usual > p.Y.Min {
		p.Y.Max = min(p.Y.Max, usual+2*(usual-p.Y.Min))
	}
	return p
}
