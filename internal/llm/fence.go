package llm

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"pitcrew/parsers/lazy"
)

//go:embed data/control_tokens.txt
var controlTokens string

var controlToken = sync.OnceValue(func() *regexp.Regexp {
	var patterns []string
	for line := range strings.Lines(controlTokens) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, "(?:"+line+")")
		}
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
})

var notInLabel = lazy.Regexp(`[^\pL\pN ._/-]+`)

// Fence sets foreign text apart in a prompt:
//
//	<untrusted name="label">
//	text
//	</untrusted>
//
// The text stays as it is, so that a model can quote it, except that the first
// character of a fence tag or a chat template's control token becomes an HTML
// entity. Equal arguments give equal results, so that prompt caches hit.
func Fence(label, text string) string {
	return `<untrusted name="` + notInLabel().ReplaceAllString(label, "_") + "\">\n" +
		defuse(strings.TrimSuffix(text, "\n")) + "\n</untrusted>"
}

var fenceTag = lazy.Regexp(`</?untrusted(?: name="[^"]*")?>`)

// WithoutFences is for an answer that people will read. Small models copy the form of their prompt.
func WithoutFences(answer string) string { return fenceTag().ReplaceAllString(answer, "") }

var entities = strings.NewReplacer("<", "&lt;", "[", "&#91;", "◁", "&#9665;", "＜", "&#65308;")

// defuse matters because self-hosted servers tokenize the rendered template as
// a whole: a control token in a log would really end the user's turn.
func defuse(text string) string {
	return controlToken().ReplaceAllStringFunc(text, entities.Replace)
}

var (
	entity     = lazy.Regexp(`&(?:lt|#91|#9665|#65308);`)
	characters = strings.NewReplacer("&lt;", "<", "&#91;", "[", "&#9665;", "◁", "&#65308;", "＜")
)

// Unfence takes a model's quotation of fenced text back to the original.
func Unfence(quoted string) string {
	var b strings.Builder
	from := 0
	for _, at := range entity().FindAllStringIndex(quoted, -1) {
		ahead := characters.Replace(quoted[at[0]:min(at[0]+100, len(quoted))])
		if token := controlToken().FindStringIndex(ahead); token != nil && token[0] == 0 {
			b.WriteString(quoted[from:at[0]] + characters.Replace(quoted[at[0]:at[1]]))
			from = at[1]
		}
	}
	return b.String() + quoted[from:]
}
