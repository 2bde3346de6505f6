// Package spelling finds what someone probably meant to type.
package spelling

import (
	"math"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the candidates closest to word, and whether it is
// close enough for word to be a slip of the fingers.
func Nearest(word string, candidates []string) (nearest string, typo bool) {
	least := math.MaxInt
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, candidate); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest, least <= 2 && least <= len(word)/2
}
