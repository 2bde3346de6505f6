package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"pitcrew/parsers/wording"
)

const (
	defaultBatch    = 32
	defaultMaxChars = 2000
	// minChars is the length below which a text cannot be what a server finds too long.
	minChars = 64
	// maxVectors holds the largest batch of the longest vectors.
	maxVectors = 64 << 20
)

// An Embedder turns texts into vectors. It is safe for concurrent use.
type Embedder struct {
	router          *Router
	name, model     string
	batch, maxChars int
}

// Embedder returns one for the plan's model of this name. It sends batch texts at a
// time, or 32, and at most maxChars characters of each, or 2000.
func (r *Router) Embedder(name string, batch, maxChars int) *Embedder {
	e := &Embedder{router: r, name: name, batch: cmp.Or(batch, defaultBatch), maxChars: cmp.Or(maxChars, defaultMaxChars)}
	if m := e.member(); m != nil {
		e.model = m.client.model
	}
	return e
}

func (e *Embedder) member() *member {
	e.router.mu.Lock()
	defer e.router.mu.Unlock()
	return e.router.members[e.name]
}

// Model returns the model's name. It never changes, so vectors can be stored under it.
func (e *Embedder) Model() string { return e.model }

// Embed returns a vector of length 1 for each text, in order. Texts are redacted, and
// one that is too long for the model is known by its beginning.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, e.batch) {
		m := e.member()
		if m == nil || m.client.model != e.model {
			return nil, fail(nil, "llm.embeddings.model has changed; restart Pitcrew to use it")
		}
		input := make([]string, len(batch))
		for i, text := range batch {
			input[i] = cmp.Or(wording.Clip(m.client.gate.text(text), e.maxChars), " ") // an empty one is refused
		}
		err := m.guard(ctx, true, func() error {
			more, err := m.client.embedFitting(ctx, input)
			vectors = append(vectors, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != len(vectors[0]) }) {
		return nil, fail(ErrMalformed, "the embeddings are not all of one size; check llm.embeddings.url")
	}
	return vectors, nil
}

// embedFitting halves a batch that is too long until it finds the text at fault, and
// then halves that: servers neither tell their limit nor agree on how to name the text.
func (c *Client) embedFitting(ctx context.Context, input []string) (vectors [][]float32, err error) {
	err = c.inTurn(ctx, func(ctx context.Context) error {
		for p := (patience{pauses: c.pauses}); ; {
			if vectors, err = c.embed(ctx, input); !p.wait(ctx, err) {
				return err
			}
		}
	})
	switch {
	case !errors.Is(err, ErrOverflow):
		return vectors, err
	case len(input) > 1:
		if vectors, err = c.embedFitting(ctx, input[:len(input)/2]); err != nil {
			return nil, err
		}
		rest, err := c.embedFitting(ctx, input[len(input)/2:])
		return append(vectors, rest...), err
	case len(input[0]) > minChars:
		return c.embedFitting(ctx, []string{strings.ToValidUTF8(input[0][:len(input[0])/2], "")})
	}
	return nil, fail(ErrOverflow, "the server finds even %d characters too long to embed; check llm.model", len(input[0]))
}

func (c *Client) embed(ctx context.Context, input []string) ([][]float32, error) {
	response, err := c.server.post(ctx, embeddingsPath, http.Header{}, openai.EmbeddingRequest{Model: openai.EmbeddingModel(c.model), Input: input})
	if err != nil {
		return nil, c.server.explain(err)
	}
	defer response.Body.Close()
	body, err := c.server.readAll(response, maxVectors)
	if err != nil {
		return nil, err
	}
	var list openai.EmbeddingResponse
	if json.Unmarshal(body, &list) != nil || len(list.Data) == 0 {
		return nil, c.server.explain(newRejection(response, body))
	}
	slices.SortStableFunc(list.Data, func(a, b openai.Embedding) int { return cmp.Compare(a.Index, b.Index) })
	var vectors [][]float32
	for _, item := range list.Data {
		if normalise(item.Embedding) {
			vectors = append(vectors, item.Embedding)
		}
	}
	if len(vectors) != len(input) || len(list.Data) != len(input) {
		return nil, fail(ErrMalformed, "the server gave %d usable embeddings for %d texts; check llm.model", len(vectors), len(input))
	}
	return vectors, nil
}

// normalise scales a vector to length 1, and reports whether it has a direction at all.
func normalise(vector []float32) bool {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := math.Sqrt(squares)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return length > 0
}
