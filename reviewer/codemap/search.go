package codemap

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
)

const (
	maxQueryTerms = 64
	// Each ranking gives at least this many chunks to the fusion.
	fusionDepth = 30
)

// A Hit is a chunk that a search has found.
type Hit struct {
	Path        string
	First, Last int
	// Title names the symbols in it.
	Title, Text string
}

func (h Hit) String() string {
	return fmt.Sprintf("%s:%d-%d %s\n%s", h.Path, h.First, h.Last, h.Title, h.Text)
}

// A spot is a chunk in its file.
type spot struct {
	file *file
	*chunk
}

// Search returns the n chunks that best answer a query, which may be prose or code.
// It ranks by keywords and, as far as there are vectors, by meaning.
func (m *Map) Search(ctx context.Context, query string, n int) []Hit {
	query, depth := m.mapper.Redact(query), max(n, fusionDepth)
	byKeywords := make(chan []spot, 1)
	go func() { byKeywords <- m.byKeywords(query, depth) }()
	spots := best(fuse(m.byMeaning(ctx, query, depth), <-byKeywords), n)
	var files []*file
	for _, s := range spots {
		if !slices.Contains(files, s.file) {
			files = append(files, s.file)
		}
	}
	texts, err := m.redacted(ctx, files)
	if err != nil {
		m.note("A search could not read what it had found: %v.", err)
		return nil
	}
	hits := make([]Hit, len(spots))
	for i, s := range spots {
		hits[i] = Hit{s.file.path, s.First, s.Last, s.Title, s.text(texts[s.file])}
	}
	return hits
}

// fuse is reciprocal rank fusion, with its customary constant.
func fuse(rankings ...[]spot) map[spot]float64 {
	scores := map[spot]float64{}
	for _, ranking := range rankings {
		for rank, s := range ranking {
			scores[s] += 1 / float64(60+rank)
		}
	}
	return scores
}

func best(scores map[spot]float64, n int) []spot {
	spots := slices.SortedFunc(maps.Keys(scores), func(a, b spot) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.file.path, b.file.path), a.First-b.First)
	})
	return spots[:max(0, min(n, len(spots)))]
}

// byKeywords is BM25, with its customary constants. A word in the path counts for every chunk of the file.
func (m *Map) byKeywords(query string, n int) []spot {
	const k1, b = 1.2, 0.75
	words := termsOf(query)
	words = words[:min(len(words), maxQueryTerms)]
	type match struct {
		spot
		word, count int
	}
	var matches []match // those of one chunk stand together
	var chunks, length float64
	holders, inPath := make([]float64, len(words)), make([]int, len(words))
	for _, f := range m.files {
		pathTerms := termsOf(f.path)
		for w, word := range words {
			inPath[w] = pathTerms.count(word &^ countMask)
		}
		for i := range f.Chunks {
			c := &f.Chunks[i]
			chunks, length = chunks+1, length+float64(len(c.Terms))
			for w, word := range words {
				if count := c.Terms.count(word&^countMask) + inPath[w]; count > 0 {
					matches = append(matches, match{spot{f, c}, w, count})
					holders[w]++
				}
			}
		}
	}
	rarity := make([]float64, len(words))
	for w, held := range holders {
		rarity[w] = math.Log(1 + (chunks-held+0.5)/(held+0.5))
	}
	scores := map[spot]float64{}
	var score, floor float64 // no chunk below the floor can be among the best
	for i, hit := range matches {
		count := float64(hit.count)
		score += rarity[hit.word] * count * (k1 + 1) / (count + k1*(1-b+b*float64(len(hit.Terms))*chunks/max(length, 1)))
		if i+1 < len(matches) && matches[i+1].spot == hit.spot {
			continue
		}
		if score > floor {
			if scores[hit.spot] = score; len(scores)%(4*n) == 0 {
				floor = scores[best(scores, n)[n-1]]
			}
		}
		score = 0
	}
	return best(scores, n)
}
