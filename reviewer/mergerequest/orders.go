package mergerequest

import (
	"context"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/lazy"
)

// What a line of a note can order. All but BreakGlass start with a mention of the bot.
const (
	Review     = "review"
	Publish    = "publish"
	Dismiss    = "dismiss"
	BreakGlass = "break glass"
)

// An Order is a note that tells the bot to do something.
type Order struct {
	*gitlab.Note
	Args string
}

// Orders returns the notes with one kind of order, oldest first, whoever wrote them.
func (v *View) Orders(kind string) (orders []Order) {
	for _, note := range v.notes() {
		for _, line := range ownLines(note.Body) {
			if args, ordered := parseOrder(line, v.Me.Username, kind); ordered {
				orders = append(orders, Order{note, args})
			}
		}
	}
	return orders
}

// LastOrder returns the latest order of a kind from someone with at least a role, or nil.
func (v *View) LastOrder(ctx context.Context, kind string, least gitlab.Role) (*Order, error) {
	for _, order := range slices.Backward(v.Orders(kind)) {
		if allowed, err := v.Has(ctx, order.Note, least); allowed || err != nil {
			return &order, err
		}
	}
	return nil, nil
}

func parseOrder(line, bot, kind string) (args string, ordered bool) {
	words := strings.Fields(strings.Trim(line, "`"))
	is := func(word string) bool {
		return len(words) > 0 && strings.EqualFold(strings.TrimRight(words[0], ".,:!"), word)
	}
	if is("@" + bot) {
		words = words[1:]
	} else if kind != BreakGlass {
		return "", false
	}
	if is("please") {
		words = words[1:]
	}
	var last string
	for word := range strings.FieldsSeq(kind) {
		if !is(word) {
			return "", false
		}
		last, words = words[0], words[1:]
	}
	args = strings.Join(words, " ")
	if kind != BreakGlass {
		return args, true
	}
	// "Break glass is for emergencies" breaks none: a reason follows a stop or a dash.
	reason := strings.TrimLeft(args, "-–— ")
	return reason, (args == "" || reason != args || !strings.EqualFold(last, "glass")) && !strings.HasSuffix(args, "?")
}

// ownLines returns the lines of a note that are neither quoted nor code.
func ownLines(body string) (lines []string) {
	var fence string
	for line := range strings.Lines(body) {
		text := strings.TrimSpace(line)
		opening := text[:min(len(text), 3)]
		switch {
		case fence != "":
			if opening == fence {
				fence = ""
			}
		case opening == "```" || opening == "~~~" || text == ">>>":
			fence = opening
		case text != "" && text[0] != '>' && !strings.HasPrefix(line, "    ") && line[0] != '\t':
			lines = append(lines, text)
		}
	}
	return lines
}

// dismissal fits "Won't fix." and "I won't fix this, because…", but not "this won't fix the leak".
var dismissal = lazy.Regexp(`(?i)^(?:@\S+ +|(?:ok|okay|thanks|yes|no|true|right|known|i|we)\W+)*[*_"` + "`" + `]*` +
	`(?:won['’]?t[ -]?(?:fix|do)|will not fix|acknowledged?|ack)(?: (?:this|it|that)(?: one)?)?[*_"` + "`" + `]*` +
	`(?:$|[.,:;!]| +(?:[-–—(]|(?:because|since|as|for now|here|now|in this)\b))`)

// Dismisses reports whether a note says that a finding stays as it is.
func Dismisses(note *gitlab.Note) bool {
	lines := ownLines(note.Body)
	return len(lines) > 0 && !strings.HasSuffix(lines[0], "?") && dismissal().MatchString(lines[0])
}

// Mentions reports whether a note speaks to the bot.
func (v *View) Mentions(note *gitlab.Note) bool {
	return slices.ContainsFunc(strings.Fields(strings.Join(ownLines(note.Body), " ")), func(word string) bool {
		return strings.EqualFold(strings.TrimRight(word, ".,:!?"), "@"+v.Me.Username)
	})
}
