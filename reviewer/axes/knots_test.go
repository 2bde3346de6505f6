package axes_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pitcrew/reviewer/axes"
)

// knot is a document whose few schemas refer to each other in every way, loops included.
func knot(random *rand.Rand) string {
	const schemas = 4
	var schema func(depth int) string
	schema = func(depth int) string {
		if depth > 0 && random.IntN(3) > 0 || depth > 2 {
			return fmt.Sprintf("{$ref: '#/components/schemas/S%d'}", random.IntN(schemas))
		}
		var parts []string
		for _, form := range []string{"allOf: [@, @]", "oneOf: [@, @]", "anyOf: [@]", "not: @", "items: @", "properties: {a: @, b: @}", "additionalProperties: @", "type: object", "required: [a]"} {
			if random.IntN(4) == 0 {
				for strings.Contains(form, "@") {
					form = strings.Replace(form, "@", schema(depth+1), 1)
				}
				parts = append(parts, form)
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	text := edit(order, schema(1))
	for i := range schemas {
		text += fmt.Sprintf("    S%d: %s\n", i, schema(0))
	}
	return text
}

// Merging the allOf of these overflows the stack.
func TestSchemasThatReferToEachOtherAreCompared(t *testing.T) {
	for seed := range uint64(3) {
		base := knot(rand.New(rand.NewPCG(seed, 0)))
		if got, _ := axes.APIContract(t.Context(), revisions{"base": api(base), "head": api(base + "# a remark\n")}, "base", "head"); got.Verdict != axes.Pass {
			t.Errorf("seed %d: a comment gives %q", seed, got)
		}
	}
}
