package chat

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
)

// A Command is one row of the table that serves mentions, direct messages, the
// slash command, buttons and help.
type Command struct {
	// Name is one or more lower-case words; the longest name that fits wins.
	Name string
	// Args and Help are shown by help, as "GROUP/PROJECT [BRANCH]" and one sentence.
	Args, Help string
	// Run must be quick, and safe to repeat with the same Request.Key.
	Run func(context.Context, Request) (Reply, error)
}

// A Request is one use of a command, however it arrived.
type Request struct {
	// Key names this use, for the effects that it has.
	Key    string `json:"key"`
	UserID string `json:"user_id"`
	// Place is where it was asked. The bot can post there.
	Place Place `json:"place"`
	// Direct is set where Place is the asker's conversation with the bot.
	Direct bool `json:"direct,omitempty"`
	// Args is what followed the command's name. It is foreign text, and not stored.
	Args string `json:"-"`
}

// A Reply is a command's short answer; with no Text there is none. Presses and
// slash commands show it to the asker alone.
type Reply struct {
	Text string
	// Private sends the reply to a typed command by direct message.
	Private bool
}

// Say returns a reply that others may read.
func Say(format string, args ...any) Reply {
	return Reply{Text: fmt.Sprintf(format, args...)}
}

// Whisper returns a reply for the asker alone.
func Whisper(format string, args ...any) Reply {
	return Reply{Text: fmt.Sprintf(format, args...), Private: true}
}

// ErrUsage is returned by a command whose arguments do not fit. The text may be a
// sentence that only starts like the command: "retry will not help, will it?"
var ErrUsage = errors.New("the arguments do not fit the command")

// ShortID returns a name for key that is short enough to type in a command.
func ShortID(key string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(key)))
}

// IsShortID reports whether word has the form of one.
func IsShortID(word string) bool {
	return len(word) == 12 && strings.Trim(word, "0123456789abcdef") == ""
}
