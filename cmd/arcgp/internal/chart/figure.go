// Package chart draws how a model trained and how well it predicts, as one
// picture of several panels.
package chart

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Figure is a title over the panels that its other fields call for.
type Figure struct {
	Title    string
	Curve    *Curve
	Outcomes *Outcomes
	Band     *Band // drawn over the rows of Outcomes
}

// A Format is a kind of picture file.
type Format string

// The formats are named after their extensions.
const (
	PNG Format = ".png"
	SVG Format = ".svg"
)

// FormatOf returns the format that a file name asks for.
func FormatOf(path string) (Format, error) {
	f := Format(strings.ToLower(filepath.Ext(path)))
	if f != PNG && f != SVG {
		return "", fmt.Errorf("cannot plot to %s: the name must end in .png or .svg", path)
	}
	return f, nil
}

const (
	panelWidth  = 4.2 * vg.Inch
	panelHeight = 3.6 * vg.Inch
	titleHeight = 0.5 * vg.Inch
	gutter      = 0.2 * vg.Inch
	dotsPerInch = 120
	maxTargets  = 6 // further targets are left out of the picture
)

var (
	blue     = color.NRGBA{R: 0x1f, G: 0x5f, B: 0xa8, A: 0xff}
	paleBlue = color.NRGBA{R: 0xbc, G: 0xd4, B: 0xee, A: 0xff}
	orange   = color.NRGBA{R: 0xd9, G: 0x6b, B: 0x0b, A: 0xff}
	grey     = color.Gray{Y: 0x70}
	paleGrey = color.Gray{Y: 0xea}
)

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// Write draws the figure.
func (f *Figure) Write(w io.Writer, format Format) error {
	panels := f.panels()
	if len(panels) == 0 {
		return errors.New("there is nothing to plot")
	}
	tiles := draw.Tiles{
		Cols: min(len(panels), 3), PadX: gutter, PadY: gutter,
		PadLeft: gutter, PadRight: gutter, PadBottom: gutter / 2, PadTop: titleHeight,
	}
	if len(panels) == 4 {
		tiles.Cols = 2
	}
	tiles.Rows = (len(panels) + tiles.Cols - 1) / tiles.Cols
	width := vg.Length(tiles.Cols) * panelWidth
	height := vg.Length(tiles.Rows)*panelHeight + titleHeight

	var file vg.CanvasWriterTo = vgsvg.New(width, height)
	if format == PNG {
		file = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}
	}
	page := draw.New(file)
	page.SetColor(color.White)
	page.Fill(page.Path())
	page.FillText(textStyle(14), vg.Point{X: width / 2, Y: height - titleHeight/2}, label(f.Title, 42*tiles.Cols))
	for i, p := range panels {
		widen(&p.X)
		widen(&p.Y)
		p.Draw(tiles.At(page, i%tiles.Cols, i/tiles.Cols))
	}
	_, err := file.WriteTo(w)
	return err
}

func (f *Figure) panels() []*plot.Plot {
	var panels []*plot.Plot
	if f.Curve != nil && len(f.Curve.points) > 1 {
		panels = append(panels, f.Curve.panel())
	}
	o := f.Outcomes
	switch {
	case o == nil || o.rows == 0:
	case o.classes != nil:
		panels = append(panels, o.confusion(), o.reliability())
	default:
		for j := range min(len(o.targets), maxTargets) {
			if f.Band != nil {
				panels = append(panels, f.Band.panel(o, j))
			}
			panels = append(panels, o.predictedAgainstActual(j), o.calibration(j))
		}
	}
	return panels
}

func textStyle(size vg.Length) draw.TextStyle {
	return draw.TextStyle{
		Color: color.Black, Font: sans(size), Handler: plot.DefaultTextHandler,
		XAlign: draw.XCenter, YAlign: draw.YCenter,
	}
}

func newPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text = title
	p.X.Label.Text = x
	p.Y.Label.Text = y
	p.Title.TextStyle.Font = sans(11)
	p.Title.Padding = 6
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font = sans(10)
		axis.Label.Padding = 4
		axis.Tick.Label.Font = sans(9)
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
		axis.Tick.Length = 4
		axis.Color, axis.Tick.Color = grey, grey
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = paleGrey, paleGrey
	p.Add(grid)
	return p
}

// widen gives an axis a range that can be told apart from a point, as that of a
// constant target cannot.
func widen(a *plot.Axis) {
	if least := 1e-12 * math.Abs(a.Max); a.Max-a.Min < least {
		a.Min, a.Max = a.Min-least, a.Max+least
	}
}

// roundTicks marks a few multiples of 1, 2 or 5 times a power of ten, with no
// more digits than tell them apart, and fewer of them if they are long.
func roundTicks(low, high float64) []plot.Tick {
	size := max(math.Abs(low), math.Abs(high))
	wanted := 6.0
	if size > 1e5 || size < 1e-3 || size > 1e4*(high-low) {
		wanted = 3.5
	}
	least := high/wanted - low/wanted
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	step := unit
	for _, multiple := range []float64{2, 5, 10} {
		if step < least*0.8 {
			step = multiple * unit
		}
	}
	digits := max(int(math.Ceil(math.Log10(size/unit)))+1, 6)
	var ticks []plot.Tick
	for i := range 10 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, plot.Tick{Value: v, Label: fmt.Sprintf("%.*g", digits, v)})
		}
	}
	return ticks
}

// label makes the user's text fit a picture: one line of at most limit
// characters, none of which XML forbids. The SVG writer escapes the markup.
func label(s string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func line(points plotter.XYs, c color.Color) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: 1.4}}
}

func dots(points plotter.XYs, c color.Color, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}}
}

// diagonal is the line on which a perfect model's points would lie.
func diagonal(low, high float64) *plotter.Line {
	l := line(plotter.XYs{{X: low, Y: low}, {X: high, Y: high}}, grey)
	l.Width = 0.8
	l.Dashes = []vg.Length{4, 3}
	return l
}
