package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxClasses   = 12 // in the confusion matrix
	maxClassName = 14
)

// reliability compares the probability given to the predicted class with how
// often that class was right.
func (o *Outcomes) reliability() *plot.Plot {
	points := make(plotter.XYs, len(o.sample))
	for i, row := range o.sample {
		points[i].X = row.confidence
		if row.correct {
			points[i].Y = 1
		}
	}
	points = groupMeans(points)
	p := newPanel("Calibration", "probability of the predicted class", "share of such rows that were right")
	p.Add(line(points, blue), dots(points, blue, 2.5))
	p.Add(diagonal(min(p.X.Min, p.Y.Min, 0.5), 1))
	return p
}

func (o *Outcomes) confusion() *plot.Plot {
	m := matrix{counts: o.counts, totals: make([]int, len(o.classes))}
	for pair, n := range o.counts {
		m.totals[pair[0]] += n
	}
	for class := range o.classes {
		m.classes = append(m.classes, class)
	}
	title := fmt.Sprintf("Confusion matrix of %d rows", o.rows)
	if len(m.classes) > maxClasses {
		slices.SortStableFunc(m.classes, func(a, b int) int { return cmp.Compare(m.totals[b], m.totals[a]) })
		m.classes = m.classes[:maxClasses]
		slices.Sort(m.classes)
		title = fmt.Sprintf("Confusion among the %d commonest of %d classes", maxClasses, len(o.classes))
	}

	name := label(o.targets[0], maxName)
	p := newPanel(title, "predicted "+name, "actual "+name)
	var across, down plot.ConstantTicks
	for i, class := range m.classes {
		text := label(o.classes[class], maxClassName)
		across = append(across, plot.Tick{Value: float64(i), Label: text})
		down = append(down, plot.Tick{Value: -float64(i), Label: text})
		if p.X.Tick.Label.Width(text)*vg.Length(len(m.classes)) > panelWidth*2/3 {
			p.X.Tick.Label.Rotation = math.Pi / 2
			p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = draw.XRight, draw.YCenter
		}
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
	edge := float64(len(m.classes)) - 0.5
	p.X.Min, p.X.Max = -0.5, edge
	p.Y.Min, p.Y.Max = -edge, 0.5
	p.Add(m)
	return p
}

// A matrix draws counts, each shaded by its share of the actual class.
type matrix struct {
	classes []int // those shown
	counts  map[[2]int]int
	totals  []int // by actual class
}

// Plot implements plot.Plotter.
func (m matrix) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(-y)} }
	for i, actual := range m.classes {
		for j, predicted := range m.classes {
			n := m.counts[[2]int{actual, predicted}]
			depth := math.Sqrt(float64(n) / float64(max(m.totals[actual], 1))) // so that rare mistakes show
			tint := func(full uint8) uint8 { return uint8(255 - depth*float64(255-full)) }
			x, y := float64(j), float64(i)
			c.FillPolygon(color.NRGBA{R: tint(blue.R), G: tint(blue.G), B: tint(blue.B), A: 0xff},
				[]vg.Point{at(x-0.5, y-0.5), at(x+0.5, y-0.5), at(x+0.5, y+0.5), at(x-0.5, y+0.5)})
			style := textStyle(min(12, 80/vg.Length(len(m.classes))))
			if depth > 0.6 {
				style.Color = color.White
			}
			c.FillText(style, at(x, y), strconv.Itoa(n))
		}
	}
}
