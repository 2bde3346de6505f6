package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"pitcrew/internal/transport"
	"pitcrew/parsers/lazy"
	"pitcrew/parsers/wording"
)

// A rejection is a response that holds no completion. It is not redacted, so it
// leaves the package only through explain.
type rejection struct {
	status     int
	message    string // the server's own sentence, if it has one
	clues      string // the message with the error's type, code and parameter
	retryAfter time.Duration
	withTools  bool // the request offered some
}

func (r *rejection) Error() string { return fmt.Sprintf("HTTP %d", r.status) }

// errorBody covers the nested, flat and bare-string errors of the servers, and
// the "detail" of the web framework under vLLM and SGLang.
type errorBody struct {
	Error, Message, Detail, Type, Code, Param json.RawMessage
}

func newRejection(response *http.Response, body []byte) *rejection {
	r := &rejection{status: response.StatusCode, retryAfter: transport.RetryAfter(response.Header, time.Now())}
	var e errorBody
	if json.Unmarshal(body, &e) == nil {
		_ = json.Unmarshal(slices.Clone(e.Error), &e) // lifts a nested error; any other stays put
		r.message = cmp.Or(plain(e.Message), plain(e.Detail), plain(e.Error))
	} else if text := strings.TrimSpace(string(body)); r.status >= 400 && !strings.HasPrefix(text, "<") {
		r.message = text
	}
	r.clues = strings.ToLower(strings.Join([]string{plain(e.Type), plain(e.Code), plain(e.Param), wording.Clip(r.message, 500)}, " "))

	// Some gateways have sent 200 by the time the model fails.
	if code, _ := strconv.Atoi(plain(e.Code)); r.status == http.StatusOK && code >= 400 && code < 600 {
		r.status = code
	}
	return r
}

// plain returns a JSON string's value, and any other JSON as it is written.
func plain(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

type cause int

const (
	causeNotAChatServer cause = iota
	causeRedirect
	causeKey
	causeForbidden
	causeQuota
	causeBusy
	causeOverflow
	causeLimitTooHigh
	causeTokenField
	causeTemperature
	causeStream
	causeNoTools
	causeFormat
	causeFilter
	causeModel
	causeBadRequest
	causeBroken
)

// Servers agree on neither status nor code, so their words have to be read.
var (
	saysOverflow     = lazy.Regexp(`context[ _](?:length|size|window)|maximum model length|max_model_len|maximum allowed length|(?:prompt|input) is too long|too many (?:input )?tokens|too large to process`)
	saysStream       = lazy.Regexp(`\bstream(?:ing|_options)?\b`)
	saysQuota        = lazy.Regexp(`insufficient_quota|billing_hard_limit`)
	saysLimitTooHigh = lazy.Regexp(`max_(?:completion_)?tokens.*(?:too large|at most|less than|exceed|<=|range)`)
	saysTokenField   = lazy.Regexp(`max_(?:completion_)?tokens`)
	saysFormat       = lazy.Regexp(`response_format|json[ _](?:schema|object|mode)|grammar|guided|structured output`)
	saysNoTools      = lazy.Regexp(`--jinja|reasoning_effort|tool-call-parser|auto-tool-choice|(?:not|n't|no endpoints found that) support\w* (?:tool|function)|` +
		`(?:tools?|tool[ _](?:use|choice|calling|calls)|function[ _]calling|functions)\W* (?:is |are )?(?:not |un)(?:supported|enabled|allowed)|(?:unsupported|unrecognized|unknown) [\w ]*\W+tools\b`)
	saysFilter  = lazy.Regexp(`content_filter|content_policy`)
	saysNoModel = lazy.Regexp(`model_not_found|(?:invalid|unknown|no such) model|model.*(?:not found|not exist)`)
)

func (r *rejection) cause() cause {
	switch status := r.status; {
	case status >= 300 && status < 400:
		return causeRedirect
	case status == http.StatusUnauthorized:
		return causeKey
	case status == http.StatusForbidden:
		return causeForbidden
	case status == http.StatusPaymentRequired, saysQuota().MatchString(r.clues):
		return causeQuota
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return causeBusy
	case status == http.StatusRequestEntityTooLarge, saysOverflow().MatchString(r.clues):
		return causeOverflow
	case saysLimitTooHigh().MatchString(r.clues):
		return causeLimitTooHigh
	case saysStream().MatchString(r.clues) && (status < 500 || strings.Contains(r.clues, "tools")):
		return causeStream
	case r.withTools && saysNoTools().MatchString(r.clues):
		return causeNoTools
	case saysFormat().MatchString(r.clues):
		return causeFormat
	case status >= 500, status == http.StatusRequestTimeout:
		return causeBroken
	case saysTokenField().MatchString(r.clues):
		return causeTokenField
	case strings.Contains(r.clues, "temperature"):
		return causeTemperature
	case saysFilter().MatchString(r.clues):
		return causeFilter
	case saysNoModel().MatchString(r.clues):
		return causeModel
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return causeBadRequest
	}
	return causeNotAChatServer
}

// explain words the rejection for the operator.
func (r *rejection) explain(g gate) *failure {
	cause, said := r.cause(), r.Error()
	// A complaint about a key tends to repeat a part of it.
	if r.message != "" && cause != causeKey && cause != causeForbidden {
		said += ": " + g.quote(r.message)
	}
	switch cause {
	case causeRedirect:
		return fail(nil, "the model server redirects elsewhere (%s); set llm.url to the final address", said)
	case causeKey:
		return fail(nil, "the model server did not accept the key (%s); check llm.key", said)
	case causeForbidden:
		return fail(nil, "the model server denied access (%s); check that llm.key may use llm.model", said)
	case causeQuota:
		return fail(errNotServed, "the model account is out of credit (%s); top it up or change llm.key", said)
	case causeBusy, causeBroken:
		state := "failed"
		if cause == causeBusy {
			state = "is busy"
		}
		if r.retryAfter >= time.Second {
			state += " and asks to wait " + r.retryAfter.Round(time.Second).String()
		}
		f := fail(ErrUnavailable, "the model server %s (%s); try later, or check the server at llm.url", state, said)
		f.retryAfter = r.retryAfter
		return f
	case causeOverflow:
		return fail(ErrOverflow, "%v (%s); %s", ErrOverflow, said, overflowRemedy)
	case causeLimitTooHigh:
		return fail(errLimitTooHigh, "%v (%s); lower llm.max_tokens", errLimitTooHigh, said)
	case causeTokenField:
		return fail(nil, "the model server refused the token limit (%s); check llm.token_limit_field", said)
	case causeNoTools:
		return fail(ErrNoTools, "%v (%s); %s", ErrNoTools, said, ToolsRemedy)
	case causeFilter:
		return fail(ErrRefused, "the server's content filter refused the prompt (%s); try another llm.model", said)
	case causeModel:
		return fail(errNotServed, "the model server does not have that model (%s); check llm.model", said)
	case causeNotAChatServer:
		return fail(nil, "the reply is not that of a model server (%s); check llm.url", said)
	default:
		return fail(nil, "the model server refused the request (%s); check llm.model and llm.url", said)
	}
}
