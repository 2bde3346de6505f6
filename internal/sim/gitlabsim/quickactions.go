package gitlabsim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Command is a quick action that GitLab recognised and took out of a text. It
// has its effect only if its user has the rights.
type Command struct {
	Name, Argument string // the name in lower case, without "/"
	User           *User
}

// commandNames are those known on a merge request. The simulator records them
// all, and carries out those that touch something it models.
const commandNames = ` approve unapprove merge close reopen draft ready title target_branch submit_review
	label labels unlabel remove_label relabel assign unassign reassign award react
	assign_reviewer reviewer request_review unassign_reviewer remove_reviewer reassign_reviewer
	cc copy_metadata done todo subscribe unsubscribe lock unlock rebase milestone remove_milestone
	estimate estimate_time remove_estimate remove_time_estimate spend spent spend_time remove_time_spent
	internal_note run_pipeline ship shrug tableflip `

func parseCommand(line string) (command Command, known bool) {
	name, argument, _ := strings.Cut(line, " ")
	name, slash := strings.CutPrefix(strings.ToLower(name), "/")
	return Command{Name: name, Argument: strings.TrimSpace(argument)}, slash && slices.Contains(strings.Fields(commandNames), name)
}

func (m *MergeRequest) run(by *User, commands []Command) {
	for _, c := range commands {
		c.User = by
		m.commands = append(m.commands, c)
		if comment(m.Project, by) && (c.Name == "award" || c.Name == "react") && c.Argument != "" {
			m.award(by, c.Argument, nil)
		}
		if m.editableBy(by) {
			m.runAsEditor(c)
		}
		if develop(m.Project, by) {
			m.runAsDeveloper(c)
		}
	}
}

func (m *MergeRequest) runAsEditor(c Command) {
	m.edit(c.User, func(a *attributes) {
		switch c.Name {
		case "close":
			a.transition(Opened, Closed)
		case "reopen":
			a.transition(Closed, Opened)
		case "draft", "ready":
			a.setDraft(c.Name == "draft")
		case "title":
			a.title = cmp.Or(c.Argument, a.title)
		case "target_branch":
			if m.Project.repo.branches[c.Argument] != nil {
				a.target = c.Argument
			}
		}
	})
}

func (m *MergeRequest) runAsDeveloper(c Command) {
	by := c.User
	switch c.Name {
	case "approve":
		m.approve(by)
	case "unapprove":
		m.unapprove(by)
	case "merge":
		if m.Project.updateBranch(by, m.target) && m.mergeStatus() == "mergeable" {
			m.merge(by)
		}
	case "submit_review":
		m.publishDrafts(by)
		switch c.Argument {
		case "approve":
			m.approve(by)
		case RequestedChanges:
			m.review(by, RequestedChanges)
		default:
			m.review(by, Reviewed)
		}
	case "request_review":
		for _, u := range m.named(c) {
			if m.reviews[u] != nil {
				m.requestAgain(by, u)
			}
		}
	}
	m.edit(by, func(a *attributes) {
		switch c.Name {
		case "label", "labels":
			a.labels = slices.Concat(a.labels, namedLabels(c))
		case "relabel":
			a.labels = namedLabels(c)
		case "unlabel", "remove_label":
			a.labels = remove(c, a.labels, namedLabels(c))
		case "assign":
			a.assignees = slices.Concat(m.named(c), a.assignees)
		case "reassign":
			a.assignees = m.named(c)
		case "unassign":
			a.assignees = remove(c, a.assignees, m.named(c))
		case "assign_reviewer", "reviewer", "request_review":
			a.reviewers = slices.Concat(without(m.named(c), a.reviewers), a.reviewers)
		case "reassign_reviewer":
			a.reviewers = m.named(c)
		case "unassign_reviewer", "remove_reviewer":
			a.reviewers = remove(c, a.reviewers, m.named(c))
		}
	})
}

// remove drops the named items, or all of them if the command names none.
func remove[T comparable](c Command, items, named []T) []T {
	if c.Argument == "" {
		return nil
	}
	return without(items, named)
}

// named finds the people in a command's argument who can see the merge request.
func (m *MergeRequest) named(c Command) []*User {
	users := each(strings.Fields(strings.ReplaceAll(c.Argument, ",", " ")), func(word string) *User {
		if word == "me" {
			return c.User
		}
		return m.Project.s.userNamed(strings.TrimPrefix(word, "@"))
	})
	return filter(users, func(u *User) bool { return u != nil && readCode(m.Project, u) })
}

var labelReference = regexp.MustCompile(`~"[^"]+"|~[^\s,]+`)

func namedLabels(c Command) []string {
	return each(labelReference.FindAllString(c.Argument, -1), func(ref string) string { return strings.Trim(ref, `~"`) })
}
