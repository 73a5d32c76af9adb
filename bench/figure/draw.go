package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	panelWidth, panelHeight vg.Length = 190, 180
	gutter, legendHeight    vg.Length = 12, 28
)

// styles go with methods. The colours are Okabe and Ito's, which the colour-blind can tell apart.
var styles = []struct {
	colour color.Color
	glyph  draw.GlyphDrawer
	dashes []vg.Length
}{
	{color.RGBA{0xd5, 0x5e, 0x00, 0xff}, draw.CircleGlyph{}, nil},
	{color.RGBA{0xe6, 0x9f, 0x00, 0xff}, draw.RingGlyph{}, []vg.Length{1.5, 2}},
	{color.RGBA{0x00, 0x72, 0xb2, 0xff}, draw.BoxGlyph{}, nil},
	{color.RGBA{0x00, 0x9e, 0x73, 0xff}, draw.PyramidGlyph{}, nil},
	{color.Black, draw.CrossGlyph{}, []vg.Length{4, 3}},
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// series returns the line and the marks of method i.
func series(i int, points plotter.XYs) (*plotter.Line, *plotter.Scatter) {
	s := styles[i]
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: s.colour, Width: 1.3, Dashes: s.dashes}},
		&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: s.colour, Radius: 2.4, Shape: s.glyph}}
}

func drawFigure(path string, results []result) error {
	panels := make([][]*plot.Plot, 2)
	for _, p := range problems {
		label := "Error rate"
		if p.classes == 0 {
			label = "RMSE"
		}
		top := panel(results, p, label, func(r result) float64 { return r.err })
		bottom := panel(results, p, "MNLL", func(r result) float64 { return r.mnll })
		top.Title.Text = p.title
		top.Title.TextStyle.Font = sans(12)
		top.Title.Padding = 6
		bottom.X.Label.Text = "Training time (s)"
		panels[0] = append(panels[0], top)
		panels[1] = append(panels[1], bottom)
	}

	width := vg.Length(len(problems)) * panelWidth
	image := vgimg.NewWith(vgimg.UseWH(width, 2*panelHeight+legendHeight), vgimg.UseDPI(120))
	page := draw.New(image)
	tiles := draw.Tiles{
		Rows: 2, Cols: len(problems), PadX: gutter, PadY: gutter,
		PadLeft: gutter / 2, PadRight: gutter, PadTop: gutter / 2, PadBottom: legendHeight + gutter/2,
	}
	for i, row := range plot.Align(panels, tiles, page) {
		for j, canvas := range row {
			panels[i][j].Draw(canvas)
		}
	}
	for i, m := range methods {
		line, marks := series(i, nil)
		legend := plot.NewLegend()
		legend.Left = true
		legend.TextStyle.Font = sans(11)
		legend.ThumbnailWidth = 30
		legend.XOffs = panelWidth * (0.75 + 0.75*vg.Length(i))
		legend.YOffs = gutter / 2
		legend.Add(m.name, line, marks)
		legend.Draw(page)
	}

	var file bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

// panel plots one score against time. So that a poor start does not flatten the
// rest, the axis ends a little above the worst of the curves' last two points.
func panel(results []result, p problem, label string, score func(result) float64) *plot.Plot {
	panel := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 0xea}, color.Gray{Y: 0xea}
	panel.Add(grid)
	ceiling := math.Inf(-1)
	for i, m := range methods {
		var points plotter.XYs
		for _, r := range curve(results, p, m) {
			points = append(points, plotter.XY{X: r.seconds, Y: score(r)})
		}
		for _, point := range points[max(len(points)-2, 0):] {
			ceiling = max(ceiling, point.Y)
		}
		if len(points) > 0 {
			line, marks := series(i, points)
			panel.Add(line, marks)
		}
	}
	if panel.X.Min < panel.X.Max {
		panel.X.Scale = plot.LogScale{}
		panel.X.Tick.Marker = plot.TickerFunc(timeTicks)
		panel.X.Min, panel.X.Max = panel.X.Min/1.2, panel.X.Max*1.2
		span := ceiling - panel.Y.Min
		panel.Y.Min -= span / 20
		panel.Y.Max = min(panel.Y.Max, ceiling+span/2) + span/20
	}
	panel.Y.Label.Text = label
	for _, axis := range []*plot.Axis{&panel.X, &panel.Y} {
		axis.Label.TextStyle.Font = sans(10)
		axis.Tick.Label.Font = sans(9)
		axis.Tick.Length = 4
		axis.Padding = 0
	}
	return panel
}

// timeTicks marks 1 and 3 times the powers of ten.
func timeTicks(low, high float64) (ticks []plot.Tick) {
	for power := math.Pow(10, math.Floor(math.Log10(low))); power <= high; power *= 10 {
		for _, v := range []float64{power, 3 * power} {
			if low <= v && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%.4g", v)})
			}
		}
	}
	return ticks
}
