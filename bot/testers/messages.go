package testers

import (
	"fmt"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

const (
	changesShown = 15
	namesShown   = 5
)

// message is what one reader sees of a summons; the channel is a reader with no ID.
func (t *Testers) message(s summons, reader person) chat.Message {
	lead := "**Please test** " + s.subject(reader.MayRead)
	if s.Summoner != nil {
		lead += ", for " + markdown.Code(s.Summoner.Username)
	}
	if reader.ID == "" {
		lead = mentions(s.Called) + " " + lead + "."
	} else {
		lead += "." + t.threadLink(s)
	}
	details := "Not everyone here may read the project, so those who may have the changes by direct message."
	if reader.MayRead {
		details = s.Brief.text(s.Target.SHA)
	} else if reader.ID != "" {
		details = "I cannot show you the changes, since I know of no access of yours to the project. " + t.People.LinkHint()
	}
	parts := []string{lead, details}
	if len(s.Remarks) > 0 && reader.ID == "" {
		parts = append(parts, strings.Join(s.Remarks, " "))
	}
	return chat.Message{
		Text: strings.Join(append(parts, s.state()), "\n\n"),
		Buttons: []chat.Button{
			{Label: "I'll take it", Command: "testers take " + s.ID},
			{Label: "Passed", Command: "testers passed " + s.ID},
			{Label: "Found problems", Command: "testers problems " + s.ID},
		},
	}
}

func (s summons) subject(mayRead bool) string {
	if !mayRead {
		return markdown.Code(s.Project)
	}
	return fmt.Sprintf("%s at %s (`%.8s`)", markdown.Code(s.Project), markdown.Code(s.Target.Ref), s.Target.SHA)
}

func (b brief) text(sha string) string {
	var lines []string
	switch {
	case len(b.Changes) > 0 && b.Since != "":
		lines = append(lines, markdown.Link("New", b.CompareURL)+" since "+b.Since+":")
	case len(b.Changes) > 0:
		lines = append(lines, "The latest changes:")
	}
	for _, c := range b.Changes[:min(len(b.Changes), changesShown)] {
		lines = append(lines, "- "+markdown.Link(markdown.Code(c.Name), c.URL)+" "+markdown.Text(c.Title))
	}
	if more := len(b.Changes) - changesShown; more > 0 && !b.Cut {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	} else if b.Cut && b.Since != "" {
		lines = append(lines, "- and more")
	}
	lines = append(lines, "")
	if where := markdown.Code(b.Environment); where != "" {
		if b.EnvironmentURL != "" {
			where = markdown.Link(where, b.EnvironmentURL)
		}
		if b.Runs != sha {
			where += fmt.Sprintf(", which runs `%.8s` and **not this commit**", b.Runs)
		}
		lines = append(lines, "Environment: "+where+".")
	}
	if b.PipelineURL != "" {
		lines = append(lines, "The "+markdown.Link("pipeline", b.PipelineURL)+" "+gitlab.StatusPhrase(b.PipelineStatus)+".")
	}
	if len(b.Unread) > 0 {
		lines = append(lines, "I could not read "+strings.Join(b.Unread, " or ")+" from GitLab.")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// state leads with the worst news.
func (s summons) state() string {
	var sentences []string
	for _, kind := range []struct {
		mark
		label string
	}{{problems, "**Problems found** by "}, {passed, "**Passed** by "}, {taken, "**Taken** by "}} {
		var names []string
		for _, m := range s.Marks {
			if m.Mark == kind.mark {
				names = append(names, m.Username)
			}
		}
		if len(names) > 0 {
			sentences = append(sentences, kind.label+listOf(names)+".")
		}
	}
	if len(sentences) == 0 {
		return "Nobody has taken it yet."
	}
	return strings.Join(sentences, " ")
}

func markText(s summons, m marked) string {
	form := map[mark]string{taken: "%s is testing %s.", passed: "%s has tested %s: **passed**.", problems: "%s has **found problems** in %s."}[m.Mark]
	return fmt.Sprintf(form, markdown.Code(m.Username), s.subject(s.Open && !s.Summoner.Outside || s.Summoner.Outside && s.Summoner.MayRead))
}

func nudgeText(s summons) string {
	return "Nobody has taken " + markdown.Code(s.Project) + " yet. I will not ask again."
}

func (t *Testers) alreadySummoned(s summons) chat.Reply {
	return chat.Say("There is no new code since the last summons, so I have tagged nobody. %s%s", s.state(), t.threadLink(s))
}

func (t *Testers) threadLink(s summons) string {
	if s.Thread.RootID == "" {
		return ""
	}
	return " " + markdown.Link("Open the thread", t.Chat.Permalink(s.Thread.RootID))
}

func mentions(people []person) string {
	names := make([]string, len(people))
	for i, p := range people {
		names[i] = "@" + p.Username
	}
	return strings.Join(names, " ")
}

// listOf shows names without mentioning anyone.
func listOf(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), namesShown)] {
		shown = append(shown, markdown.Code(name))
	}
	if len(names) > namesShown {
		shown = append(shown, "others")
	}
	return strings.Join(shown, ", ")
}
