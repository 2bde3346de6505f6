package fixer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

// inert makes foreign text fit for the store and for a post.
func (f *Fixer) inert(text string) string {
	return markdown.Text(wording.Clip(f.Redactor.Text(text), 500))
}

// reason words the error that has ended a fix.
func (f *Fixer) reason(err error) string {
	if why, refused := errors.AsType[refusal](err); refused {
		return string(why)
	}
	return "I met an error: " + f.inert(err.Error()) + "."
}

// message is the fix's one post.
func (r *record) message() chat.Message {
	b := r.Body.V
	job := markdown.Link(markdown.Code(r.Job), b.JobURL) + " on " + markdown.Code(b.Source)
	request := markdown.Link(fmt.Sprint("merge request ", r.MergeRequest), b.MergeRequestURL)
	var lines []string
	switch r.Outcome {
	case fixed:
		lines = []string{fmt.Sprintf("**Fixed:** %s is yours to review and merge into %s.", request, markdown.Code(b.Target)), b.Proof}
		lines = append(lines, r.forReaders(append(b.Changes, b.Notes...))...)
	case draft:
		lines = []string{fmt.Sprintf("**A fix, not proven in CI:** %s stays a Draft, since %s does not run for it.", request, markdown.Code(r.Job))}
		lines = append(lines, r.forReaders(append([]string{b.Sandbox}, append(b.Changes, b.Notes...)...))...)
	case cancelled:
		lines = []string{strings.TrimSpace("**Cancelled:** the fix of " + job + ". " + b.Reason)}
	case failed:
		lines = []string{"**Not fixed:** " + job + "."}
		if b.ShowCode {
			lines[0] += " " + b.Reason
		}
		lines = append(lines, r.forReaders(b.Tried)...)
	default:
		return chat.Message{
			Text:    "**Trying a fix** for " + job + ".\n" + r.doing() + "…",
			Buttons: []chat.Button{{Label: "Cancel", Command: "cancel fix " + r.ID}},
		}
	}
	return chat.Message{Text: strings.Join(lines, "\n")}
}

// forReaders returns a list that may quote code, if the thread's readers may see that.
func (r *record) forReaders(sentences []string) []string {
	if !r.Body.V.ShowCode {
		return []string{"I leave the details out, since not everyone here may read the code."}
	}
	return bullets(sentences)
}

func bullets(sentences []string) (lines []string) {
	for _, sentence := range sentences {
		lines = append(lines, "- "+sentence)
	}
	return lines
}

func (r *record) doing() string {
	doing := map[state]string{
		working:   "Waiting for my turn",
		pushing:   "Pushing " + markdown.Code(r.branch()),
		waiting:   "Waiting for CI on " + markdown.Code(r.branch()),
		proposing: "Opening the merge request",
		closing:   "Clearing up",
	}[r.State]
	if r.State == working && r.Body.V.Starts > 0 {
		doing = cmp.Or(r.Progress, "Fetching the commit")
	} else if r.State == waiting && r.MergeRequest != 0 {
		doing = "Waiting for CI on " + markdown.Link("a Draft", r.Body.V.MergeRequestURL) + ", since the job does not run for the branch"
	}
	if r.Round > 1 {
		return fmt.Sprintf("CI was red, so this is round %d of %d. %s", r.Round, maxRounds, doing)
	}
	return doing
}

// unfit is what could make a title or a commit message mention someone, close an issue or skip CI.
var unfit = regexp.MustCompile(`[^\pL\pN ./:,_-]+`)

func (r *record) subject() string {
	plain := func(name string) string {
		return wording.Clip(strings.TrimSpace(unfit.ReplaceAllString(name, " ")), 80)
	}
	return fmt.Sprintf("Fix the job %s on %s", plain(r.Job), plain(r.Body.V.Source))
}

// commitMessage names the round, so that no two share a commit, and with it their pipelines.
func (r *record) commitMessage() string {
	return fmt.Sprintf("%s\n\nMade by Pitcrew, by %s. The job that failed:\n%s\n\nPitcrew-Fix: %s/%d", r.subject(), r.Method, r.Body.V.JobURL, r.ID, r.Round)
}

func (r *record) title() string {
	if r.Body.V.Ending == fixed {
		return r.subject()
	}
	return "Draft: " + r.subject()
}

func (r *record) marker() string { return "<!-- pitcrew-fix " + r.ID + " -->" }

func (r *record) description() string {
	b := r.Body.V
	proof := cmp.Or(b.Proof, "**Not proven yet.** This Draft is here so that "+markdown.Code(r.Job)+" runs. I make it ready if that passes, and close it if not.")
	if r.State == closing {
		proof = "**Withdrawn.** " + cmp.Or(b.Reason, "The fix was cancelled.")
	}
	parts := []string{
		"## Cause",
		fmt.Sprintf("%s failed on %s. %s", markdown.Link(markdown.Code(r.Job), b.JobURL), markdown.Code(r.SHA[:8]), b.Cause),
		"## Change",
		strings.Join(bullets(append(b.Changes, "Files: "+names(b.Files)+".")), "\n"),
	}
	if len(b.Notes) > 0 {
		parts = append(parts, "## Look closely", strings.Join(bullets(b.Notes), "\n"))
	}
	return strings.Join(append(parts,
		"## Proof",
		strings.Join(bullets([]string{proof, b.Sandbox, "The guard found no changed CI definition, weakened test or silenced check in the patch."}), "\n"),
		"A green job does not show that a change is right, so review this like any other. Pitcrew neither approves nor merges it.",
		r.marker(),
	), "\n\n")
}
