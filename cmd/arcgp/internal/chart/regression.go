package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxIntervals = 300
	maxBandDots  = 1000
	maxName      = 32 // characters of a column's name on an axis
)

func (o *Outcomes) predictedAgainstActual(target int) *plot.Plot {
	name := label(o.targets[target], maxName)
	rows := o.scored[target]
	if rows == 0 {
		return newPanel("No row has "+name, "", "")
	}
	title := fmt.Sprintf("95%% intervals hold %.1f%% of %d rows", 100*float64(o.covered[target])/float64(rows), rows)
	p := newPanel(title, "actual "+name, "predicted "+name)
	var held, missed plotter.XYs
	for _, row := range o.having(target, maxIntervals) {
		e := row.values[target]
		p.Add(line(plotter.XYs{{X: e.actual, Y: e.lower}, {X: e.actual, Y: e.upper}}, paleBlue))
		point := plotter.XY{X: e.actual, Y: e.mean}
		if e.lower <= e.actual && e.actual <= e.upper {
			held = append(held, point)
		} else {
			missed = append(missed, point)
		}
	}
	p.Add(diagonal(p.X.Min, p.X.Max), dots(held, blue, 1.8))
	if missed != nil {
		d := dots(missed, orange, 1.8)
		p.Add(d)
		p.Legend.Add("interval misses", d)
		p.Legend.TextStyle.Font = sans(9)
	}
	return p
}

// calibration compares the predicted spread with the errors, among rows of like
// spread. Unlike a plot of z-scores, it does not take predictions to be normal.
func (o *Outcomes) calibration(target int) *plot.Plot {
	points := o.errorsBySD(target)
	var high float64
	for _, point := range points {
		high = max(high, point.X, point.Y)
	}
	p := newPanel("Calibration of "+label(o.targets[target], maxName), "predicted sd", "RMSE of rows with that sd")
	p.Add(diagonal(0, 1.1*high), dots(points, blue, 3))
	return p
}

// errorsBySD returns the root mean squares of the sd and of the error, for groups of rows.
func (o *Outcomes) errorsBySD(target int) plotter.XYs {
	rows := o.having(target, maxSample)
	unit := math.SmallestNonzeroFloat64 // in which no square overflows
	for _, row := range rows {
		e := row.values[target]
		unit = max(unit, e.sd, math.Abs(e.actual/2-e.mean/2))
	}
	squares := make(plotter.XYs, len(rows))
	for i, row := range rows {
		e := row.values[target]
		sd, miss := e.sd/unit, e.actual/unit-e.mean/unit
		squares[i] = plotter.XY{X: sd * sd, Y: miss * miss}
	}
	points := groupMeans(squares)
	for i, square := range points {
		points[i] = plotter.XY{X: unit * math.Sqrt(square.X), Y: unit * math.Sqrt(square.Y)}
	}
	return points
}

// groupMeans sorts points by X and returns the means of up to ten groups of
// equal size, each large enough for its mean to say something.
func groupMeans(points plotter.XYs) plotter.XYs {
	const most, leastSize = 10, 25
	slices.SortStableFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
	means := make(plotter.XYs, min(max(len(points)/leastSize, 1), most))
	for g := range means {
		group := points[g*len(points)/len(means) : (g+1)*len(points)/len(means)]
		for _, point := range group {
			means[g].X += point.X / float64(len(group))
			means[g].Y += point.Y / float64(len(group))
		}
	}
	return means
}

// A Band is the prediction of a model with one input, along that input.
type Band struct {
	Input string
	Time  bool // the input is in seconds since 1970, or since midnight

	mean, lower, upper [maxTargets]plotter.XYs
}

// Add takes the prediction of a target at x, which must rise from call to call.
func (b *Band) Add(target int, x, mean, lower, upper float64) {
	if target < maxTargets {
		b.mean[target] = append(b.mean[target], plotter.XY{X: x, Y: mean})
		b.lower[target] = append(b.lower[target], plotter.XY{X: x, Y: lower})
		b.upper[target] = append(b.upper[target], plotter.XY{X: x, Y: upper})
	}
}

func (b *Band) panel(o *Outcomes, target int) *plot.Plot {
	p := newPanel("Fit and 95% band", label(b.Input, maxName), label(o.targets[target], maxName))
	if b.Time {
		p.X.Tick.Marker = plot.TickerFunc(timeTicks)
	}
	var rows plotter.XYs
	for _, row := range o.having(target, maxBandDots) {
		rows = append(rows, plotter.XY{X: row.input, Y: row.values[target].actual})
	}
	outline := slices.Clone(b.upper[target])
	slices.Reverse(outline)
	band := &plotter.Polygon{XYs: []plotter.XYs{append(outline, b.lower[target]...)}, Color: paleBlue, LineStyle: draw.LineStyle{Color: paleBlue}}
	p.Add(band, dots(rows, grey, 1.4), line(b.mean[target], blue))
	return p
}

func timeTicks(low, high float64) []plot.Tick {
	const day = 24 * 60 * 60
	layout := time.DateOnly
	switch {
	case low > -day && high < 2*day: // times of day
		layout = time.TimeOnly
	case high-low < 4*day:
		layout = time.DateTime
	}
	var ticks []plot.Tick
	for _, share := range []float64{0.1, 0.5, 0.9} {
		v := low + share*(high-low)
		ticks = append(ticks, plot.Tick{Value: v, Label: time.Unix(int64(v), 0).UTC().Format(layout)})
	}
	return ticks
}
