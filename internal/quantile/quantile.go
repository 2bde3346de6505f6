// Package quantile sums up a set of measurements.
package quantile

import (
	"math"
	"slices"
)

// Of returns the value below which the share q of values lies, or 0 if there are none.
// It sorts values.
func Of[T ~int | ~int64 | ~float64](values []T, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	whole, fraction := math.Modf(q * float64(len(values)-1))
	below, above := values[int(whole)], values[min(int(whole)+1, len(values)-1)]
	return float64(below) + fraction*float64(above-below)
}

// Median is the quantile of one half.
func Median[T ~int | ~int64 | ~float64](values []T) float64 { return Of(values, 0.5) }
