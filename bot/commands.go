package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"pitcrew/internal/chat"
	"pitcrew/internal/spelling"
	"pitcrew/parsers/markdown"
)

// errNoCommand says that a text is none of the table's commands, as far as it fits.
var errNoCommand = errors.New("not a command")

// run runs the command that text names. With errNoCommand, the reply says what would
// have been understood.
func (b *bot) run(ctx context.Context, request chat.Request, text string) (chat.Reply, error) {
	command, args, found := b.lookUp(text)
	if !found {
		return b.unknown(text), errNoCommand
	}
	request.Args = args
	reply, err := command.Run(ctx, request)
	if errors.Is(err, chat.ErrUsage) {
		return chat.Say("Use %s. %s", b.chat.Typed(usage(command)), command.Help), errNoCommand
	}
	return reply, err
}

// lookUp returns the command with the longest name that text starts with.
func (b *bot) lookUp(text string) (best chat.Command, args string, found bool) {
	for _, command := range b.commands {
		if rest, fits := cutWords(text, command.Name); fits && len(command.Name) > len(best.Name) {
			best, args, found = command, rest, true
		}
	}
	return best, args, found
}

// cutWords returns what follows name in text, whatever the spacing and letter case.
// A closing mark may end the command: "help!" is help, but "retry?" is a question.
func cutWords(text, name string) (rest string, fits bool) {
	rest = strings.Trim(strings.TrimSpace(text), "`")
	for want := range strings.FieldsSeq(name) {
		word := rest
		if end := strings.IndexFunc(rest, unicode.IsSpace); end >= 0 {
			word = rest[:end]
		}
		if !strings.EqualFold(strings.TrimRight(word, ".!:"), want) {
			return "", false
		}
		rest = strings.TrimSpace(rest[len(word):])
	}
	if strings.EqualFold(strings.Trim(rest, ".!"), "please") {
		rest = ""
	}
	return rest, true
}

func (b *bot) unknown(text string) chat.Reply {
	if meant, typo := b.mistyped(text); typo {
		return chat.Say("Did you mean %s?", b.chat.Typed(usage(meant)))
	}
	return chat.Say("Paste the link of a failed job on %s and I will explain it. %s lists what else I do.",
		markdown.Code(string(b.config.GitLab.URL)), b.chat.Typed("help"))
}

// mistyped returns the command whose name text nearly starts with.
func (b *bot) mistyped(text string) (chat.Command, bool) {
	var names []string
	for _, command := range b.commands {
		names = append(names, command.Name)
	}
	first, _, _ := strings.Cut(strings.ToLower(text), " ")
	name, typo := spelling.Nearest(first, names)
	command, _, _ := b.lookUp(name)
	return command, typo
}

func (b *bot) help(_ context.Context, request chat.Request) (chat.Reply, error) {
	topic, _, found := b.lookUp(request.Args)
	if request.Args != "" && !found {
		return chat.Reply{}, chat.ErrUsage
	}
	var text strings.Builder
	if !found {
		fmt.Fprintf(&text, "Paste the link of a failed job and I say whose failure it is, and why. Mention me in that thread to ask more.\n\n"+
			"Commands work after %s, in a direct message, and after `/pitcrew` where that is set up:\n", b.chat.Typed(""))
	}
	for _, command := range b.commands {
		if strings.HasPrefix(command.Name, topic.Name) {
			fmt.Fprintf(&text, "- %s %s\n", markdown.Code(usage(command)), command.Help)
		}
	}
	return chat.Reply{Text: text.String()}, nil
}

func usage(command chat.Command) string {
	return strings.TrimSpace(command.Name + " " + command.Args)
}
