package llm

import (
	"strings"

	"pitcrew/parsers/lazy"
)

// maxThinkTags is far more than a model writes, and bounds the work on one that loops.
const maxThinkTags = 64

// The first group opens a block of thinking; the rest close one.
var thinkTag = lazy.Regexp(`(?i)(<(?:seed:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>)` +
	`|</(?:seed:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷|<\|channel\|>final[^{\n]{0,40}?<\|message\|>`)

// withoutThinking removes what a server with no reasoning parser leaves in the
// text. The template may have opened the block in the prompt, so a lone closing
// tag ends one too. Finished is false if a block never closes.
func withoutThinking(text string) (answer string, finished bool) {
	var kept strings.Builder
	from, thinking := 0, false
	for _, tag := range thinkTag().FindAllStringSubmatchIndex(text, maxThinkTags) {
		before, after, opens := text[from:tag[0]], text[tag[1]:], tag[2] >= 0
		switch {
		case thinking && (opens || strings.HasSuffix(before, "`") && !strings.HasSuffix(before, "```")):
			continue
		case thinking:
		case quoted(before, after):
			continue
		case opens:
			kept.WriteString(before)
		default:
			kept.Reset()
		}
		from, thinking = tag[1], opens
	}
	if thinking {
		return "", false
	}
	return strings.TrimSpace(kept.String() + text[from:]), true
}

var withoutEscapes = strings.NewReplacer(`\\`, "", `\"`, "")

// quoted reports whether the answer only mentions a tag, in code or in a string.
func quoted(before, after string) bool {
	encloses := func(mark string) bool {
		return strings.Count(before, mark)%2 == 1 && strings.Contains(after, mark)
	}
	if encloses("```") {
		return true
	}
	before = withoutEscapes.Replace(before[strings.LastIndexByte(before, '\n')+1:])
	after, _, _ = strings.Cut(after, "\n")
	return encloses("`") || encloses(`"`)
}
