package quantile

import (
	"slices"
	"testing"
)

func TestOf(t *testing.T) {
	got := []float64{Median([]int{}), Median([]int{7}), Median([]int{9, 1, 3}), Median([]int{4, 1, 2, 9}), Of([]int{0, 100}, 0.95), Of([]int{2, 1}, 1)}
	if want := []float64{0, 7, 3, 3, 95, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
