package llm

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

var eventStream = http.Header{"Content-Type": {"text/event-stream; charset=utf-8"}}

func events(data ...string) string {
	return "data: " + strings.Join(data, "\r\n\r\ndata:") + "\r\n\r\n"
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func TestWaysToStreamCalls(t *testing.T) {
	want := []Call{{Name: "a", Arguments: `{"n":1}`}, {Name: "b", Arguments: `{"n":2}`}}
	for name, pieces := range map[string][]string{
		"interleaved": {
			`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\""}}`, `{"index":1,"id":"y","function":{"name":"b"}}`,
			`{"index":0,"function":{"arguments":":1}"}}`, `{"index":1,"id":"y","function":{"name":"b","arguments":"{\"n\":2}"}}`,
		},
		"one index for all":   {`{"index":0,"id":"x","function":{"name":"a","arguments":"{\"n\":1}"}}`, `{"index":0,"id":"y","function":{"name":"b","arguments":"{\"n\":2}"}}`},
		"no index, in object": {`{"function":{"name":"a","arguments":{"n":1}}}`, `{"function":{"name":"b","arguments":{"n":2}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			var data []string
			for _, piece := range pieces {
				data = append(data, delta(`"tool_calls":[`+piece+`]`))
			}
			m, c := start(t, modelsim.Options{}, Options{})
			m.Faults.Add(faults.Fault{Status: 200, Header: eventStream, Body: events(append(data, "[DONE]")...)})
			answer := mustAsk(t, c, withTools())
			for i := range answer.Calls {
				answer.Calls[i].ID = ""
			}
			if diff := cmp.Diff(want, answer.Calls); diff != "" || answer.Usage.Spent() == 0 {
				t.Errorf("usage %+v, calls: %s", answer.Usage, diff)
			}
		})
	}
}

func TestBrokenStreams(t *testing.T) {
	half := delta(`"content":"Half"`)
	for _, tt := range []struct {
		name, body string
		kind       error
		mention    string
	}{
		{"ends early", events(half), ErrUnavailable, "unexpected EOF"},
		{"error event", events(half, `{"error":{"message":"out of memory"}}`, "[DONE]"), ErrUnavailable, "out of memory"},
		{"flat overflow", events(`{"object":"error","message":"longer than the model's context length","code":400}`), ErrOverflow, "context window"},
		{"error field", `error: {"code":500,"message":"slot lost"}` + "\n\n", ErrUnavailable, "slot lost"},
		{"endless line", "data: " + strings.Repeat("x", maxResponse), ErrMalformed, "4 MiB"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			m, c := start(t, modelsim.Options{}, Options{})
			m.Faults.Add(faults.Fault{Status: 200, Header: eventStream, Body: tt.body})
			_, err := c.Ask(t.Context(), prompt("log", nil))
			wantError(t, err, tt.kind, tt.mention)
		})
	}
}

func TestServerThatRefusesToStream(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		m, c := start(t, modelsim.Options{Dialect: d}, Options{})
		m.Faults.Add(faults.Fault{Times: 1, Status: 500, Body: `{"error":{"message":"Cannot use tools with stream"}}`})
		m.Play(modelsim.Use("read_file", "path", "a").And("read_file", "path", "b"))
		if answer := mustAsk(t, c, withTools()); len(answer.Calls) != 2 || answer.Calls[1].Arguments != `{"path":"b"}` || m.Requests()[0].Stream {
			t.Errorf("answer = %+v to %s", answer, m.Requests()[0].Body)
		}
	})
}

func TestStalledOrSlow(t *testing.T) {
	long := counting(1230) // 79 pieces
	try := func(name string, opts Options, reply modelsim.Reply, check func(*testing.T, Answer, error)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, c := start(t, modelsim.Options{Dialect: modelsim.VLLM}, opts)
			m.Play(reply)
			answer, err := c.Ask(t.Context(), prompt("log", nil))
			check(t, answer, err)
		})
	}
	try("keep-alives do not hide a stall", Options{Silence: 100 * time.Millisecond}, modelsim.Reply{Text: long, Stall: true}, func(t *testing.T, answer Answer, err error) {
		if wantError(t, err, ErrStalled, "llm.stall_timeout"); answer.Usage.Completion == 0 {
			t.Error("what was written is not counted")
		}
	})
	try("thinking is no stall", Options{Silence: time.Second}, modelsim.Reply{Reasoning: long, Text: "Yes.", Pace: 20 * time.Millisecond}, func(t *testing.T, answer Answer, err error) {
		if err != nil || answer.Text != "Yes." {
			t.Errorf("got %q, %v", answer.Text, err)
		}
	})
	try("a late start is no stall", Options{Silence: time.Second}, modelsim.Reply{Text: "Yes.", Pace: 1500 * time.Millisecond}, func(t *testing.T, _ Answer, err error) {
		if err != nil {
			t.Error(err)
		}
	})
	try("no word before the timeout", Options{Timeout: 100 * time.Millisecond}, modelsim.Reply{Text: long, Pace: time.Hour}, func(t *testing.T, _ Answer, err error) {
		wantError(t, err, ErrStalled, "llm.timeout")
	})
	try("still writing at the timeout", Options{Timeout: 2 * time.Second}, modelsim.Reply{Text: long, Pace: 50 * time.Millisecond}, func(t *testing.T, _ Answer, err error) {
		if wantError(t, err, errSlow, "faster model"); errors.Is(err, ErrStalled) {
			t.Error("a slow model counts as stalled")
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(events(delta(`"content":[{"text":"a"}],"tool_calls":[{"index":3,"function":{"name":"a"}}]`), `{"usage":{"prompt_tokens":1,"precached_prompt_tokens":-5}}`, "[DONE]"))
	s := newServer(Options{})
	f.Fuzz(func(t *testing.T, body string) {
		var r reply
		_ = r.read(s, &http.Response{StatusCode: http.StatusOK, Header: eventStream, Body: io.NopCloser(strings.NewReader(body))}, func() {})
		if u := r.completion(s.gate).usage; u.Cached < 0 || u.Cached > u.Prompt || u.Completion < 0 {
			t.Errorf("usage = %+v", u)
		}
	})
}
