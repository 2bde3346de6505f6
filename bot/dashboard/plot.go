package dashboard

import (
	"fmt"
	"math"
	"slices"
)

// The plot's place in a chart's viewBox, which is 400 by 170.
const (
	left, right = 44.0, 394.0
	top, bottom = 8.0, 150.0

	gridLines = 4
	maxDates  = 7
)

// A chart is a headline and series, laid out by stacked or lines.
type chart struct {
	Title        string
	Figure, Unit string
	Series       []series
	// Hint says why there are no series, where that is not for want of data.
	Hint string

	Grid, Dates []mark
	// Columns say the values under the pointer.
	Columns []bar
}

// Empty reports whether there is nothing to draw.
func (c chart) Empty() bool { return len(c.Series) == 0 }

// A series has a value for each bar, or NaN where there is none.
type series struct {
	Label, Colour, Total string
	values               []float64

	Bars []bar
	// Line and Dots are SVG paths. A value gets a dot where no line reaches it.
	Line, Dots string
}

type bar struct {
	X, Y, Width, Height float32
	Text                string
}

// A mark is a label on an axis.
type mark struct {
	At   float32
	Text string
}

func (c chart) stacked(dates []string) chart {
	heights := make([]float64, len(dates))
	for _, s := range c.Series {
		for i, value := range s.values {
			heights[i] += value
		}
	}
	y := c.axes(dates, count, math.Ceil(roundStep(slices.Max(heights)/gridLines)))
	clear(heights)
	width := (right - left) / float64(len(dates))
	for n, s := range c.Series {
		for i, value := range s.values {
			if heights[i] += value; value > 0 {
				c.Series[n].Bars = append(c.Series[n].Bars, newBar(left+width*(float64(i)+0.1), y(heights[i]), width*0.8, y(0)-y(value)))
			}
		}
	}
	return c
}

// lines takes a function that rounds the distance between grid lines up.
func (c chart) lines(dates []string, format func(float64) string, step func(float64) float64) chart {
	var highest float64
	for _, s := range c.Series {
		for _, value := range s.values {
			if value > highest { // which NaN is not
				highest = value
			}
		}
	}
	y := c.axes(dates, format, step(highest/gridLines))
	for n, s := range c.Series {
		missing := func(i int) bool { return i < 0 || i == len(s.values) || math.IsNaN(s.values[i]) }
		for i, value := range s.values {
			point := fmt.Sprintf("%.1f %.1f", middle(i, len(dates)), y(value))
			switch {
			case missing(i):
			case missing(i-1) && missing(i+1):
				c.Series[n].Dots += "M" + point + "h0"
			case missing(i - 1):
				c.Series[n].Line += "M" + point
			default:
				c.Series[n].Line += "L" + point
			}
		}
	}
	return c
}

// axes lays out what surrounds the series, and returns the height at which a value is drawn.
func (c *chart) axes(dates []string, format func(float64) string, step float64) (y func(float64) float64) {
	y = func(value float64) float64 { return bottom - (bottom-top)*value/(step*gridLines) }
	for i := range gridLines + 1 {
		c.Grid = append(c.Grid, mark{tenths(y(step * float64(i))), format(step * float64(i))})
	}
	every, width := (len(dates)+maxDates-1)/maxDates, (right-left)/float64(len(dates))
	for i, date := range dates {
		if (len(dates)-1-i)%every == every/2 {
			c.Dates = append(c.Dates, mark{tenths(middle(i, len(dates))), date})
		}
		column := newBar(left+width*float64(i), top, width, bottom-top)
		column.Text = date
		for _, s := range c.Series {
			if !math.IsNaN(s.values[i]) {
				column.Text += "\n" + s.Label + ": " + format(s.values[i])
			}
		}
		c.Columns = append(c.Columns, column)
	}
	return y
}

// spark draws values in a viewBox of 100 by 20.
func spark(values []float64) (bars []bar) {
	width, highest := 100/float64(len(values)), slices.Max(values)
	for i, value := range values {
		height := max(20*value/highest, 1)
		bars = append(bars, newBar(width*float64(i), 20-height, width*0.8, height))
	}
	return bars
}

func middle(i, of int) float64 { return left + (right-left)*(float64(i)+0.5)/float64(of) }

func newBar(x, y, width, height float64) bar {
	return bar{X: tenths(x), Y: tenths(y), Width: tenths(width), Height: tenths(height)}
}

func tenths(n float64) float32 { return float32(math.Round(n*10) / 10) }

// roundStep returns the first round number that is not below least.
func roundStep(least float64) float64 {
	if least <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

// timeStep is roundStep for milliseconds, which turn to minutes.
func timeStep(least float64) float64 {
	const minute = 60_000
	if least > minute/4 {
		return math.Ceil(2*roundStep(least/minute)) * minute / 2
	}
	return roundStep(least)
}

// shareStep makes an axis end at 100%.
func shareStep(float64) float64 { return 1.0 / gridLines }
