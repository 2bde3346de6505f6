package modelsim

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Dimensions is the size of the simulator's embeddings.
const Dimensions = 256

// Embedded returns the texts of each embeddings request so far, refused ones included.
func (s *Server) Embedded() [][]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.embedded)
}

var word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|[\pL\pN]+`)

// Vector is the simulator's embedding: a count of words. Texts that share words are
// near each other, and meaning plays no part.
func Vector(text string) []float32 {
	vector := make([]float32, Dimensions)
	vector[0] = 0.01 // no text is without a direction
	for _, w := range word.FindAllString(text, -1) {
		vector[crc32.ChecksumIEEE([]byte(strings.ToLower(w)))%Dimensions]++
	}
	return vector
}

func (s *Server) serveEmbeddings(w http.ResponseWriter, r *http.Request) {
	var wire struct {
		Model string
		Input []string
	}
	var refused *refusal
	if err := json.NewDecoder(r.Body).Decode(&wire); err != nil {
		refused = badRequest("", "", "%v", err)
	}
	s.mu.Lock()
	s.embedded = append(s.embedded, wire.Input)
	s.mu.Unlock()

	leave, crowded := s.enter()
	req := Request{Model: wire.Model, Header: r.Header}
	refused = cmp.Or(crowded, refused, s.checkKey(req), s.checkModel(req), s.checkInput(wire.Input))
	leave()
	if refused != nil {
		write(w, refused.status, s.opts.Dialect.errorBody(refused))
		return
	}
	body, data, total := object{"object": "list", "model": wire.Model}, []object{}, 0
	for i, text := range wire.Input {
		text = head(text, s.embeddingWindow()*bytesPerToken) // only Ollama lets a longer one through
		item := object{"object": "embedding", "index": i, "embedding": Vector(text)}
		if total += tokens(text); s.opts.Dialect == GigaChat {
			item["usage"] = object{"prompt_tokens": tokens(text)}
		} else {
			body["usage"] = object{"prompt_tokens": total, "total_tokens": total}
		}
		data = append(data, item)
	}
	body["data"] = data
	write(w, http.StatusOK, body)
}

func (s *Server) embeddingWindow() int {
	if s.opts.Dialect == OpenAI {
		return cmp.Or(s.opts.EmbeddingWindow, 8192)
	}
	return cmp.Or(s.opts.EmbeddingWindow, 512)
}

func (s *Server) checkInput(input []string) *refusal {
	dialect, window := s.opts.Dialect, s.embeddingWindow()
	long := slices.IndexFunc(input, func(text string) bool { return tokens(text) > window })
	switch {
	case len(input) == 0, dialect == OpenAI && (slices.Contains(input, "") || len(input) > 2048):
		return badRequest("input", "", "'$.input' is invalid.")
	case dialect == OpenAI && tokens(strings.Join(input, "")) > 300_000:
		return badRequest("", "max_tokens_per_request", "Requested too many tokens, max 300000 tokens per request")
	case long < 0, dialect == Ollama:
		return nil
	case dialect == GigaChat:
		return tooManyTokens(long, tokens(input[long]), window)
	case dialect == LlamaCpp:
		r := badRequest("", "", "input (%d tokens) is too large to process. increase the physical batch size (current batch size: %d)", tokens(input[long]), window)
		r.status, r.kind = http.StatusInternalServerError, "server_error"
		return r
	}
	return badRequest("", "", "This model's maximum context length is %d tokens, however you requested %d tokens.", window, tokens(input[long]))
}
