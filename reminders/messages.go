package reminders

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
	"pitcrew/reminders/rules"
)

const (
	maxTitle = 100
	// maxListed keeps a list within one post, and maxButtons its buttons on one line.
	maxListed  = 25
	maxButtons = 4
)

// request asks for review, and later says how that stands.
func (p *publisher) request() chat.Message {
	rec := p.rec
	var author, conflicts string
	if rec.Author.ID != 0 {
		author = "By " + markdown.Code(rec.Author.Username)
	}
	if rec.Conflicts && rec.State == gitlab.Opened {
		conflicts = "has conflicts"
	}
	lines := []string{"**" + rec.headline() + ":** " + rec.subject(), facts(author, rec.size(), rec.pipeline(), conflicts, rec.tally())}
	var reviewers []string
	for _, reviewer := range rec.Reviewers {
		name := markdown.Code(reviewer.Username)
		if reviewer.Answer != rules.NoAnswer {
			name += " (" + string(reviewer.Answer) + ")"
		} else if rec.awaits(reviewer) {
			name = p.tag(reviewer.Person)
		}
		reviewers = append(reviewers, name)
	}
	if len(reviewers) > 0 {
		lines = append(lines, "Reviewers: "+strings.Join(reviewers, ", "))
	} else if rec.Ready() && !rec.Approved() {
		lines = append(lines, "No reviewer yet. Who takes it?")
	}
	if p.project.problem != "" && rec.Ready() {
		lines = append(lines, "I cannot apply the project's settings, and keep to the earlier ones. "+markdown.Prose(wording.Clip(p.project.problem, 300)))
	}
	return chat.Message{Text: strings.Join(lines, "\n")}
}

// awaits reports whether a reviewer's answer is still wanted.
func (rec record) awaits(reviewer rules.Reviewer) bool {
	return reviewer.Answer == rules.NoAnswer && rec.Ready() && (!rec.Approved() || rec.TurnOf(reviewer.ID) != nil)
}

// tag mentions someone, or says why not.
func (p *publisher) tag(person rules.Person) string {
	switch c, name := p.people[person.ID], markdown.Code(person.Username); {
	case c.available():
		return "@" + c.user.Username
	case !c.reads:
		return name + " (no access)"
	case c.away != nil:
		return name + " (" + c.away.String() + ")"
	default:
		return name + " (not found in Mattermost)"
	}
}

func (p *publisher) approval() chat.Message {
	var voters []string
	for _, vote := range p.rec.Votes {
		voters = append(voters, markdown.Code(vote.Username))
	}
	next := "It is yours to merge."
	switch turn, status := p.rec.TurnOf(p.rec.Author.ID), p.rec.Pipeline.Status; {
	case turn != nil && turn.Task != rules.Merge:
		next = "Before it is merged, " + string(turn.Task) + "."
	case turn == nil && len(p.rec.Turns) > 0:
		next = markdown.Code(p.rec.Turns[0].Username) + " has requested changes, and is yet to look again."
	case p.rec.AutoMerge:
		next = "It is set to merge by itself."
	case status != "" && !gitlab.Finished(status):
		next = "It is yours to merge once the pipeline has passed."
	}
	return chat.Message{Text: fmt.Sprintf("**Approved:** %s\n%s, from %s. %s", p.rec.subject(), p.rec.tally(), strings.Join(voters, ", "), next)}
}

func (p *publisher) stuck() chat.Message {
	var waits []string
	pings := 0
	for _, turn := range p.rec.Turns {
		waits, pings = append(waits, p.tag(turn.Person)+" to "+string(turn.Task)), max(pings, turn.Pings)
	}
	return chat.Message{Text: fmt.Sprintf("**Stuck:** %s\n%s\nIt waits for %s, and %s did not help. Can someone take it over, or close it? I leave it alone until it changes.",
		p.rec.subject(), facts(p.rec.age(p.rec.RaisedAt), p.rec.size(), p.rec.tally()), strings.Join(waits, " and "), wording.Count(pings, "reminder"))}
}

// list shows what waits for a person. others is how much more does.
func (r *Reminders) list(person int64, listed []record, others int, now time.Time) chat.Message {
	waiting, verb := len(listed), "wait"
	switch waiting {
	case 1:
		verb = "waits"
	case maxListed: // the others are left out for want of room, and not because they can wait
		waiting += others
	}
	lines := []string{fmt.Sprintf("**%s %s for you**", wording.Count(waiting, "merge request"), verb)}
	var buttons []chat.Button
	for i, rec := range listed {
		task := rec.TurnOf(person).Task
		var hint string
		if task == rules.ApproveAgain {
			hint = "a push has voided your vote: take it back and give it again"
		}
		lines = append(lines, fmt.Sprintf("%d. **%s** %s", i+1, wording.Capital(string(task)),
			facts(rec.subject(), rec.age(now), rec.size(), rec.tally(), hint)))
		label := fmt.Sprint("Snooze ", path.Base(rec.Project), "!", rec.IID)
		if slices.ContainsFunc(buttons, func(b chat.Button) bool { return b.Label == label }) {
			label = "Snooze " + rec.name()
		}
		if i < maxButtons {
			buttons = append(buttons, chat.Button{Label: label, Command: "snooze " + rec.name()})
		}
	}
	if others > 0 {
		lines = append(lines, fmt.Sprintf("\nAnd %d more. %s lists your %d oldest at any time.", others, r.Chat.Typed("reviews"), maxListed))
	}
	if len(listed) > 1 {
		buttons = append(buttons, chat.Button{Label: "Snooze all", Command: "snooze all"})
	}
	lines = append(lines, "\nYou can also send me `away until DATE`, `reminders at 10:30` or `reminders off`.")
	return chat.Message{Text: strings.Join(lines, "\n"), Buttons: buttons}
}

func (rec record) headline() string {
	switch {
	case rec.State == gitlab.Merged:
		return "Merged"
	case rec.State == gitlab.Closed:
		return "Closed"
	case rec.Draft:
		return "Back in draft"
	case rec.Answered(rules.RequestedChanges):
		return "Changes requested"
	case rec.Approved():
		return "Approved"
	}
	return "Review wanted"
}

func (rec record) name() string { return fmt.Sprint(rec.Project, "!", rec.IID) }

func (rec record) subject() string {
	return markdown.Link(markdown.Code(rec.name()), rec.URL) + " " + markdown.Text(wording.Clip(rec.Title, maxTitle))
}

func (rec record) size() string {
	switch rec.Files {
	case "":
		return ""
	case "1":
		return "1 file"
	}
	return markdown.Text(rec.Files) + " files"
}

func (rec record) pipeline() string {
	if rec.Pipeline.ID == 0 {
		return "no pipeline"
	}
	word := map[string]string{
		gitlab.Success: "passed", gitlab.Failed: "failed", gitlab.Canceled: "canceled", gitlab.Skipped: "skipped", "manual": "waits for a manual job",
	}[rec.Pipeline.Status]
	return markdown.Link("pipeline "+cmp.Or(word, "running"), rec.Pipeline.URL)
}

func (rec record) tally() string {
	if len(rec.Votes) > rec.Quorum {
		return wording.Count(len(rec.Votes), "vote")
	}
	return fmt.Sprint(len(rec.Votes), " of ", wording.Count(rec.Quorum, "vote"))
}

func (rec record) age(now time.Time) string {
	switch hours := int(now.Sub(rec.ReadyAt).Hours()); {
	case hours < 1:
		return "new"
	case hours < 24:
		return wording.Count(hours, "hour") + " old"
	default:
		return wording.Count(hours/24, "day") + " old"
	}
}

func facts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
