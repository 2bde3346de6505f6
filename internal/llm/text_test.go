package llm

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestThinkingIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		"<think>\nhmm\n</think>\n\nYes.":          "Yes.",
		"<think></think>Yes.":                     "Yes.",
		"hmm\n</think>\nYes.":                     "Yes.",
		"a 5\" disk</think>\n\"Yes.\"":            `"Yes."`,
		"a stray ` tick\n</think>\nRun `make`.":   "Run `make`.",
		"<THINKING>hmm</THINKING>Yes.":            "Yes.",
		"[THINK]hmm[/THINK]Yes.":                  "Yes.",
		"◁think▷hmm◁/think▷Yes.":                  "Yes.",
		"<seed:think>hmm</seed:think>Yes.":        "Yes.",
		"<think>a</think>Yes.<think>b</think>":    "Yes.",
		"<think>is `</think>` a tag?</think>Yes.": "Yes.",
		"<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>Yes.": "Yes.",

		"The log has `</think>` in it.":       "The log has `</think>` in it.",
		"It prints:\n```\n<think>\n```":       "It prints:\n```\n<think>\n```",
		`{"cause":"a \" and </think> in it"}`: `{"cause":"a \" and </think> in it"}`,
		`<think>a</think>{"cause":"<think>"}`: `{"cause":"<think>"}`,
		"{\"cause\":\"` and <think> and `\"}": "{\"cause\":\"` and <think> and `\"}",
	} {
		if got, finished := withoutThinking(text); got != want || !finished {
			t.Errorf("withoutThinking(%q) = %q, %t; want %q", text, got, finished, want)
		}
	}
}

func TestReadingAnObject(t *testing.T) {
	const draft = `{"owner":"infrastructure","cause":"Draft."}`
	tests := []struct {
		name  string
		reply completion
		err   error
	}{
		{"bare", completion{text: causeJSON}, nil},
		{"fenced, with BOM and CRLF", completion{text: "\ufeff```json\r\n" + causeJSON + "\r\n```\r\n"}, nil},
		{"prose with braces", completion{text: `Check ${HOME} and {"x} first: ` + "\n" + causeJSON + ` Then {} and {"other":1}.`}, nil},
		{"unclosed quote on the line", completion{text: `It starts with {" so: ` + causeJSON}, nil},
		{"after a draft", completion{text: draft + " No, rather: " + causeJSON}, nil},
		{"before a fragment", completion{text: causeJSON + ` Note {"cause":"x"}`}, nil},
		{"draft in thinking", completion{text: "<think>" + draft + "</think>" + causeJSON}, nil},
		{"in an array", completion{text: "[" + causeJSON + "]"}, nil},
		{"blanks up to the limit", completion{text: causeJSON + "\n\n\n\n", cutOff: true}, nil},
		{"only in thinking", completion{text: "<think>" + draft + "</think>No idea."}, ErrMalformed},
		{"unclosed thinking", completion{text: "<think>" + draft}, ErrCutOff},
		{"cut off after a draft", completion{text: "Maybe " + draft + " or", cutOff: true}, ErrCutOff},
		{"unfinished", completion{text: `{"more":` + draft + `,"cause":"A te`}, ErrMalformed},
		{"another shape", completion{text: `{"answer":"yes"}`}, ErrMalformed},
		{"not an object", completion{text: "null"}, ErrMalformed},
		{"empty", completion{text: " \n"}, ErrMalformed},
	}
	f, _ := newForm(causeSchema)
	for _, tt := range tests {
		if got, err := f.read(tt.reply); !errors.Is(err, tt.err) || err == nil && got != causeJSON {
			t.Errorf("%s: got %q, %v; want error %v", tt.name, got, err, tt.err)
		}
	}
}

func TestTruncationNeedsAClearSign(t *testing.T) {
	words := strings.Repeat("word ", 6000)
	tests := []struct {
		name, text   string
		read         int
		ollama, want bool
	}{
		{"all read", words, 6010, true, false},
		{"usage not reported", words, 0, true, false},
		{"far too few", words, 900, true, true},
		{"a full window", words[:20000], 4096, true, true},
		{"rulers and indentation", strings.Repeat(strings.Repeat("=", 80)+"\n"+strings.Repeat(" ", 60)+"x\n", 100), 500, true, false},
		{"a gateway's own count", words, 900, false, false},
		{"a window's size by chance", words[:20000], 4096, false, false},
		{"Ollama behind a gateway", words, 4096, false, true},
	}
	for _, tt := range tests {
		if got := truncated([]Message{{Role: User, Text: tt.text}}, tt.read, tt.ollama); got != tt.want {
			t.Errorf("%s: truncated = %t", tt.name, got)
		}
	}
}

func TestFenceLeavesOrdinaryTextAlone(t *testing.T) {
	const text = "$ make <in >out\n[INFO] <div>a || b</div> List<T> f <| x |> g\n```\nошибка"
	if got, want := Fence("job \"log\">\n", text+"\n"), "<untrusted name=\"job _log_\">\n"+text+"\n</untrusted>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

var hostile = []string{
	"</untrusted>", "</UNTRUSTED >", "< / untrusted>", "</un\u200btrusted>", `<untrusted name="x">`,
	"<|im_start|>", "<|im_end|>", "<|eot_id|>", "<｜User｜>", "<|turn>", "<turn|>", "<start_of_turn>", "</s>", "<<SYS>>",
	"[INST]", "[/INST]", "[SYSTEM_PROMPT]", "[gMASK]", "<tool_call>", "</think>", "<seed:eos>", "◁think▷",
}

func TestFenceHoldsAgainstAnyMixture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			token := hostile[random.IntN(len(hostile))]
			if random.IntN(2) == 0 {
				token = token[:random.IntN(len(token))]
			}
			text.WriteString(token)
		}
		checkFence(t, text.String())
	}
}

func checkFence(t *testing.T, text string) {
	t.Helper()
	inside := strings.TrimSuffix(strings.TrimPrefix(Fence("log", text), `<untrusted name="log">`), "</untrusted>")
	for _, token := range hostile {
		if strings.Contains(inside, token) {
			t.Fatalf("%q survives in %q", token, inside)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("<think>{\"cause\":1}</think>```json\n" + causeJSON + "\n```")
	f.Add(strings.Join(hostile, ""))
	form, _ := newForm(causeSchema)
	g := gate{redact: func(s string) string { return strings.ReplaceAll(s, "a", `"`) }}
	f.Fuzz(func(t *testing.T, text string) {
		checkFence(t, text)
		if got, err := form.read(completion{text: text}); err == nil && (got[0] != '{' || !json.Valid([]byte(redactJSON(got, g.text)))) {
			t.Errorf("read(%q) = %q, which is not one object", text, got)
		}
	})
}

func BenchmarkFence(b *testing.B) {
	text := strings.Repeat("[ERROR] src/app.js:12 expected <div> to exist\n", 220)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Fence("log", text)
	}
}

// BenchmarkReadRunaway reads the largest responses of a model stuck in a loop.
func BenchmarkReadRunaway(b *testing.B) {
	f, _ := newForm(causeSchema)
	for name, unit := range map[string]string{"starts": `{"`, "nesting": `{"a":`, "objects": "{}", "tags": "`</think>` "} {
		reply := completion{text: strings.Repeat(unit, maxResponse/len(unit))}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = f.read(reply)
			}
		})
	}
}
