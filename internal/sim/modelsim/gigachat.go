package modelsim

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
)

const personalScope = "GIGACHAT_API_PERS"

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	id, badID := uuid.Parse(r.Header.Get("RqUID"))
	key, basic := strings.CutPrefix(r.Header.Get("Authorization"), "Basic ")
	switch {
	case badID != nil || id.Version() != 4:
		w.WriteHeader(http.StatusBadRequest)
	case !basic || s.opts.Key != "" && key != s.opts.Key:
		write(w, http.StatusUnauthorized, object{"code": 6, "message": "credentials doesn't match db data"})
	case r.PostFormValue("scope") != s.opts.Scope:
		write(w, http.StatusBadRequest, object{"code": 7, "message": "scope from db not fully includes consumed scope"})
	default:
		token, expiry := rand.Text(), time.Now().Add(s.opts.TokenLife)
		s.mu.Lock()
		s.tokens[token] = expiry
		s.mu.Unlock()
		write(w, http.StatusOK, object{"access_token": token, "expires_at": expiry.UnixMilli()})
	}
}

// RevokeTokens ends all of GigaChat's tokens before their time.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Server) checkToken(token string) *refusal {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().After(s.tokens[token]) {
		return &refusal{status: http.StatusUnauthorized, message: "Token has expired"}
	}
	return nil
}

// enter counts a request against GigaChat's limit on those at a time.
func (s *Server) enter() (leave func(), refused *refusal) {
	allowed := int64(10)
	if s.opts.Scope == personalScope {
		allowed = 1
	}
	if s.busy.Add(1) > allowed && s.opts.Dialect == GigaChat {
		refused = &refusal{status: http.StatusTooManyRequests, message: "Too Many Requests"}
	}
	return sync.OnceFunc(func() { s.busy.Add(-1) }), refused
}

func tooManyTokens(index, got, limit int) *refusal {
	return &refusal{status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf("Tokens limit exceeded for index %d: %d (max %d)", index, got, limit)}
}

func invalid(problem string) *refusal {
	return &refusal{status: http.StatusUnprocessableEntity, message: "Invalid params: " + problem}
}

// decodeGigaChat knows nothing of OpenAI's tools. A call has no id, so its name serves as one.
func decodeGigaChat(body []byte) (Request, *refusal) {
	var wire struct {
		Model    string
		Messages []struct {
			Role, Content, Name string
			Call                *struct {
				Name      string
				Arguments json.RawMessage
			} `json:"function_call"`
		}
		Temperature *float64
		MaxTokens   int `json:"max_tokens"`
		Stream      bool
		Functions   []Tool
		Format      struct {
			Type   string
			Schema json.RawMessage
			Strict bool
		} `json:"response_format"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, badRequest("", "", "%v", err)
	}
	req := Request{
		Model: wire.Model, Temperature: wire.Temperature, MaxTokens: wire.MaxTokens, Stream: wire.Stream,
		Tools: wire.Functions, Format: wire.Format.Type, Schema: wire.Format.Schema, Strict: wire.Format.Strict,
	}
	for i, m := range wire.Messages {
		message := Message{Role: m.Role, Text: m.Content}
		switch {
		case !slices.Contains([]string{"system", "user", "assistant", "function"}, m.Role):
			return req, invalid("unknown role " + m.Role)
		case m.Role == "system" && i > 0:
			return req, invalid("system message must be the first message")
		case m.Role == "function" && !isObject([]byte(m.Content)):
			return req, invalid("function content must be a JSON object")
		case m.Role == "function":
			message.Role, message.CallID = "tool", m.Name
		case m.Call != nil && !isObject(m.Call.Arguments):
			return req, invalid("function arguments must be an object")
		case m.Call != nil:
			message.Calls = []Call{{m.Call.Name, m.Call.Name, string(m.Call.Arguments)}}
		}
		req.Messages = append(req.Messages, message)
	}
	if req.Format != "" && req.Format != "text" && (req.Format != "json_schema" || req.Schema == nil) {
		return req, invalid("response_format needs the type json_schema and a schema")
	}
	for _, function := range req.Tools {
		var parameters narrowSchema
		if json.Unmarshal(function.Parameters, &parameters) != nil || !parameters.valid() {
			return req, invalid("bad parameters of the function " + function.Name)
		}
	}
	return req, nil
}

func isObject(data []byte) bool {
	var fields object
	return json.Unmarshal(data, &fields) == nil && fields != nil
}

// narrowSchema is what GigaChat takes. A reference or a union has no single type.
type narrowSchema struct {
	Type, Format string
	Properties   map[string]narrowSchema
	Items        *narrowSchema
}

func (s narrowSchema) valid() bool {
	for _, property := range s.Properties {
		if !property.valid() {
			return false
		}
	}
	return s.Type != "" && (s.Type != "object" || s.Properties != nil) && (s.Items == nil || s.Items.valid()) &&
		slices.Contains([]string{"", "date", "date-time", "time"}, s.Format)
}
