package codemap

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/sim/need"
)

// TestRealEmbeddings reports what a real model finds beside keyword ranking.
func TestRealEmbeddings(t *testing.T) {
	address := need.Optional(t, "PITCREW_TEST_EMBEDDINGS_URL")
	var trial struct {
		Corpus  []string
		Queries map[string]map[string][]string
	}
	check(yaml.Unmarshal(must(os.ReadFile("testdata/queries.yml")), &trial))
	corpus, root := files{}, goSource(t)
	for _, name := range trial.Corpus {
		corpus[name] = string(must(os.ReadFile(filepath.Join(root, name))))
	}
	mapper := cached(t)
	mapper.Embedder = embedder(address, os.Getenv("PITCREW_TEST_EMBEDDINGS_MODEL"))
	m := newProject(t, corpus).build(mapper)
	m.Wait(t.Context())
	t.Logf("%d files, %d chunks", len(m.files), len(m.meaning.spots))

	for kind, queries := range trial.Queries {
		var first, topFive [3]int
		for _, query := range slices.Sorted(maps.Keys(queries)) {
			keywords, meaning := m.byKeywords(query, fusionDepth), m.byMeaning(t.Context(), query, fusionDepth)
			var ranks [3]int
			for i, ranking := range [][]spot{keywords, meaning, best(fuse(meaning, keywords), fusionDepth)} {
				ranks[i] = 1 + slices.IndexFunc(ranking, func(s spot) bool { return answers(s, queries[query]) })
				if ranks[i] == 1 {
					first[i]++
				}
				if 1 <= ranks[i] && ranks[i] <= 5 {
					topFive[i]++
				}
			}
			t.Logf("  %2d %s", ranks, query)
		}
		t.Logf("%d queries %s, by keywords, meaning and both: first %d, in the top five %d", len(queries), kind, first, topFive)
	}
	if notes := m.Notes(); len(notes) > 0 {
		t.Error(notes)
	}
}

// answers reports whether a chunk holds a part of one of the symbols.
func answers(s spot, wanted []string) bool {
	for _, symbol := range s.file.Symbols {
		if slices.Contains(wanted, symbol.FullName()) && symbol.First <= s.Last && s.First <= symbol.Last {
			return true
		}
	}
	return false
}
