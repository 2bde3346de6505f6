package llm

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/sashabaranov/go-openai"
)

// maxResponse is several times the longest answer that any model gives.
const maxResponse = 4 << 20

// post sends one request. A response without an error has a choice.
func (o *openAI) post(ctx context.Context, req openai.ChatCompletionRequest, zeroTemperature bool) (openai.ChatCompletionResponse, error) {
	x := &exchange{endpoint: o, zeroTemperature: zeroTemperature}
	config := openai.DefaultConfig(o.opts.Key)
	config.BaseURL, config.HTTPClient = "", x

	response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, req)
	switch {
	case x.response == nil:
		return response, o.unreachable(err)
	case len(x.body) > maxResponse:
		return response, fail(ErrMalformed, "the model server sent more than %d MiB; check llm.url", maxResponse>>20)
	case err != nil || len(response.Choices) == 0:
		return response, newRejection(x.response, x.body)
	}
	return response, nil
}

func (o *openAI) unreachable(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the address, which may hold a credential
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail(nil, "the model server's certificate is not trusted (%s); check llm.url and ca_file", o.gate.quote(err.Error()))
	}
	return fail(ErrUnavailable, "cannot reach the model server (%s); check llm.url", o.gate.quote(err.Error()))
}

// An exchange is go-openai's HTTP client for one request. It adds two fields
// that the library cannot send: a temperature of 0, which it omits, and the
// model, by whose name it refuses requests that the server might take. It also
// bounds and keeps the response, as the library understands only nested errors.
type exchange struct {
	endpoint        *openAI
	zeroTemperature bool

	response *http.Response // nil unless one arrived in full
	body     []byte
}

func (x *exchange) Do(draft *http.Request) (*http.Response, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(draft.Body).Decode(&fields); err != nil {
		return nil, err
	}
	fields["model"], _ = json.Marshal(x.endpoint.opts.Model)
	if x.zeroTemperature {
		fields["temperature"] = json.RawMessage("0")
	}
	payload, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(draft.Context(), draft.Method, x.endpoint.address.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	req.Header = draft.Header

	response, err := x.endpoint.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if x.body, err = io.ReadAll(io.LimitReader(response.Body, maxResponse+1)); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(x.body))
	x.response = response
	return response, nil
}
