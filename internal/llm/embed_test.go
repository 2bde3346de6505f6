package llm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func startEmbedder(t *testing.T, d modelsim.Dialect) (*modelsim.Server, *Embedder) {
	m := modelsim.Start(modelsim.Options{Dialect: d, Key: testKey, EmbeddingWindow: 100})
	t.Cleanup(m.Close)
	model := Model{Options: Options{URL: m.URL, Key: testKey, Model: "vectors"}, ProviderKey: "llm.embeddings", ModelKey: "llm.embeddings"}
	if d == modelsim.GigaChat {
		model.Protocol, model.AuthURL = GigaChat, m.URL+modelsim.AuthPath
	}
	e := NewRouter(Plan{Models: map[string]Model{"e": model}}, nil, nil).Embedder("e", 4, 0)
	e.member().client.pauses = nil
	return m, e
}

func TestEmbed(t *testing.T) {
	texts := []string{"", "key " + testKey, strings.Repeat("длинный ", 1000)}
	for i := range 7 {
		texts = append(texts, fmt.Sprint("text ", i))
	}
	for _, d := range append(modelsim.Dialects(), modelsim.GigaChat) {
		t.Run(string(d), func(t *testing.T) {
			m, e := startEmbedder(t, d)
			vectors, err := e.Embed(t.Context(), texts)
			if err != nil || len(vectors) != len(texts) {
				t.Fatalf("%d vectors, %v", len(vectors), err)
			}
			for i := 2; i < len(texts); i++ {
				want := modelsim.Vector(texts[i])
				if normalise(want); dot(want, vectors[i]) < 0.99 || dot(vectors[i], vectors[i]) > 1.01 {
					t.Errorf("vector %d is not its text's, or not of length 1", i)
				}
			}
			for _, batch := range m.Embedded() {
				if len(batch) > 4 || slices.ContainsFunc(batch, func(s string) bool { return strings.Contains(s, testKey) || len(s) > 4000 }) {
					t.Errorf("sent %.60q", batch)
				}
			}
		})
	}
}

func TestEmbeddingsOutOfOrder(t *testing.T) {
	m, e := startEmbedder(t, modelsim.OpenAI)
	m.Faults.Add(faults.Fault{Status: 200, Body: `{"data":[{"index":1,"embedding":[0,2]},{"index":0,"embedding":[3,0]}]}`})
	if vectors, err := e.Embed(t.Context(), []string{"a", "b"}); fmt.Sprint(vectors) != "[[1 0] [0 1]]" {
		t.Errorf("got %v, %v", vectors, err)
	}
}

func TestBadEmbeddings(t *testing.T) {
	for mention, fault := range map[string]faults.Fault{
		"1 usable embeddings for 2": {Status: 200, Body: `{"data":[{"embedding":[1]}]}`},
		"llm.embeddings.model":      {Status: 200, Body: `{"data":[{"embedding":[1]},{"embedding":[0]}]}`},
		"one size":                  {Status: 200, Body: `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`},
		"llm.embeddings.url":        {Status: 200, Body: "<html>"},
		"llm.embeddings.key":        {Status: 401},
		"too long":                  {Status: 413},
	} {
		m, e := startEmbedder(t, modelsim.OpenAI)
		m.Faults.Add(fault)
		_, err := e.Embed(t.Context(), []string{"a", "b"})
		wantError(t, err, nil, mention)
	}
}
