package chat

import (
	"regexp"
	"strings"
)

func mentionOf(username string) *regexp.Regexp {
	// Mattermost drops closing dots and dashes, but "@pitcrew.two" is someone else.
	return regexp.MustCompile(`(?i)(^|[^\w@/])@` + regexp.QuoteMeta(username) + `[.:,_-]*($|[^\w.-])`)
}

// quoted is text that someone shows and does not say: code, and quotations.
var quoted = regexp.MustCompile("(?ms)^ {0,3}```.*?(^ {0,3}```|\\z)|`[^`\n]+`|^ {0,3}>[^\n]*")

// Addressed reports whether text mentions the bot, and returns it without the mention.
func (c *Client) Addressed(text string) (rest string, mentioned bool) {
	said := quoted.ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat(" ", len(s)) })
	at := c.mention.FindStringSubmatchIndex(said)
	if at == nil {
		return strings.TrimSpace(text), false
	}
	return strings.TrimSpace(text[:at[3]] + text[at[4]:]), true
}
