package chatsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattermost/mattermost/server/public/model"
)

// Transcript renders the thread that p is in for a terminal. It has no times
// or ids, so it can be compared with a golden file.
func (s *Server) Transcript(p Post) string { return transcript(s.Thread(p)) }

func transcript(posts []Post) string {
	blocks := make([]string, len(posts))
	for i, p := range posts {
		blocks[i] = p.String()
		if p.RootID != "" {
			blocks[i] = indent("    ", blocks[i])
		}
	}
	return strings.Join(blocks, "\n")
}

// String renders the post under its author's name.
func (p Post) String() string {
	if p.Author == nil {
		return "(no post)\n"
	}
	heading := p.Author.Name
	if p.Author.profile.IsBot {
		heading += " BOT"
	}
	if p.Edited {
		heading += " (edited)"
	}
	return heading + "\n" + indent("  ", p.Content())
}

// Content is all that a reader sees of the post: text, attachments, buttons, files and reactions.
func (p Post) Content() string {
	parts := []string{p.Text}
	for _, a := range p.Attachments {
		parts = append(parts, a.Pretext, indent("│ ", attachmentText(a)))
	}
	for _, f := range p.Files {
		parts = append(parts, fmt.Sprintf("📎 %s (%s)", f.Name, humanize.Bytes(uint64(len(f.Content)))))
	}
	var reactions []string
	for _, emoji := range slices.Sorted(maps.Keys(p.Reactions)) {
		reactions = append(reactions, fmt.Sprintf(":%s: %d", emoji, len(p.Reactions[emoji])))
	}
	return lines(append(parts, strings.Join(reactions, "  ")))
}

func attachmentText(a *model.MessageAttachment) string {
	parts := []string{a.AuthorName, a.Title, a.Text}
	for _, field := range a.Fields {
		parts = append(parts, fmt.Sprintf("%s: %v", field.Title, field.Value))
	}
	var buttons []string
	for _, action := range a.Actions {
		buttons = append(buttons, "[ "+action.Name+" ]")
	}
	return lines(append(parts, a.Footer, strings.Join(buttons, " ")))
}

// lines puts each part that is not empty on lines of its own.
func lines(parts []string) string {
	var b strings.Builder
	for _, part := range parts {
		if part != "" {
			b.WriteString(strings.TrimRight(part, "\n") + "\n")
		}
	}
	return b.String()
}

func indent(margin, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimRight(margin+line, " \n") + "\n")
	}
	return b.String()
}
