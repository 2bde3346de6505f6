package agent

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/llm"
)

// Sizes in bytes.
const (
	// maxOutput is the most that one call adds to the conversation.
	maxOutput = 32 << 10
	// outputRoom is how much output is kept in view, until a model shows that it has less room.
	outputRoom = 160 << 10
	// minOutput is the size below which an output is not worth trimming.
	minOutput = 400
	maxLine   = 500
)

//go:embed prompts/trimmed.txt
var trimmedPrompt string

// A conversation keeps all that was said, and the part of it that the model still sees.
//
// A prompt cache serves only an unchanged beginning. So old output is not trimmed a
// little at each step, but seldom and by half, and what is trimmed stays so.
type conversation struct {
	whole, shown []llm.Message
	room         int
}

func newConversation(messages []llm.Message) *conversation {
	return &conversation{whole: slices.Clone(messages), shown: slices.Clone(messages), room: outputRoom}
}

func (c *conversation) add(messages ...llm.Message) {
	c.whole, c.shown = append(c.whole, messages...), append(c.shown, messages...)
}

// remark adds to the last message, which is not yet sent. A message of its own
// would follow a tool's, and some chat templates refuse that.
func (c *conversation) remark(text string) {
	last := len(c.whole) - 1
	c.whole[last].Text += "\n\n" + text
	c.shown[last].Text += "\n\n" + text
}

// window returns the messages to send.
func (c *conversation) window() []llm.Message {
	if c.size() > c.room {
		c.trim(c.room / 2)
	}
	return slices.Clone(c.shown)
}

// shrink makes room after an overflow, and reports whether there was any to make.
func (c *conversation) shrink() bool {
	before := c.size()
	c.room = before * 3 / 4
	if c.trim(before / 2); c.size() < before {
		return true
	}
	// Only the newest output is left. Its ends stay, and with them its fence.
	for i := c.newest(); i < len(c.shown); i++ {
		if m := &c.shown[i]; trimmable(*m) {
			m.Text = clip(m.Text, len(m.Text)/2)
		}
	}
	return c.size() < before
}

// trim drops output from the oldest on, but none that the model has yet to see.
func (c *conversation) trim(target int) {
	excess := c.size() - target
	for i := range c.newest() {
		if m := &c.shown[i]; excess > 0 && trimmable(*m) {
			excess -= len(m.Text)
			m.Text = trimmedPrompt
		}
	}
}

// newest is where the results of the latest calls begin.
func (c *conversation) newest() int {
	i := len(c.shown)
	for i > 0 && c.shown[i-1].Role == llm.ToolResult {
		i--
	}
	return i
}

func (c *conversation) size() (bytes int) {
	for _, m := range c.shown {
		if trimmable(m) {
			bytes += len(m.Text)
		}
	}
	return bytes
}

func trimmable(m llm.Message) bool { return m.Role == llm.ToolResult && len(m.Text) > minOutput }

// clip keeps both ends of a long text: a command's verdict comes last.
func clip(text string, bytes int) string {
	if len(text) > bytes {
		text = fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", text[:bytes/2], len(text)-bytes, text[len(text)-bytes/2:])
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func clipLine(line string) string {
	if len(line) <= maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:maxLine], "") + "[…]"
}
