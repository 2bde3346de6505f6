package agent_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkSearch looks through 5,000 files of 8 KB, of which ten match.
func BenchmarkSearch(b *testing.B) {
	files := map[string]string{}
	for i := range 5000 {
		files[fmt.Sprintf("pkg%d/file%d.go", i/50, i)] = fmt.Sprintf("func handler%d() {\n", i) + strings.Repeat("\ttotal += price(item) * count // with tax\n", 200)
	}
	tr := newTree(b, files)
	for _, pattern := range []string{`handler123\d`, `(?i)handler123\d`} {
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				if found := tr.use("search", "pattern", pattern); strings.Count(found, "\n") != 10 {
					b.Fatal(found)
				}
			}
		})
	}
}
