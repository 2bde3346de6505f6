package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/lazy"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
)

const (
	// maxThreads is how many open threads a merge request gets. Further findings are in the summary.
	maxThreads = 25
	// maxNote is below GitLab's million characters.
	maxNote = 900_000
)

// Phase says how a report stands to the merge request's head.
type Phase int

// In all phases but Final, the report is an earlier one, or none.
const (
	Final   Phase = iota
	Running       // a review is under way
	Held          // a review awaits a person's word
	Behind        // no review is coming
)

// State is what a merge request should show.
type State struct {
	Memory
	Phase Phase
	// Why is the reason for Behind.
	Why   string
	Glass mergerequest.Glass
	// Releaser is who had a held report published.
	Releaser string
	// RunLink leads to the review's page in the dashboard, if there is one.
	RunLink string
}

// passed returns the state with a broken glass applied, whatever its phase.
func (s State) passed(version reviewer.Version) State {
	if s.Glass.Broken == nil {
		return s
	}
	if s.Report.Version != version {
		s.Report = s.Report.Unreviewed(version, "The glass was broken before this commit was reviewed.")
	}
	s.Report.Override, s.Phase = s.Glass.Broken, Final
	s.Report.Decide()
	return s
}

// Publish changes what differs from the state, whose report must be settled, and
// returns the report as it is shown. One thing that fails holds up no other.
func (b *Board) Publish(ctx context.Context, state State) (reviewer.Report, error) {
	state = state.passed(b.Version())
	if state.Phase == Final && state.Report.Version != b.Version() {
		return state.Report, mergerequest.ErrMoved
	}
	next := record{Memory: state.Memory, Tried: slices.Clone(b.record.Tried), Described: state.Report.Summary}
	var failures []error
	if state.Phase == Final && b.State == gitlab.Opened {
		failures = append(failures, b.openThreads(ctx, state.Report, &next))
	}
	for _, f := range state.Report.Findings {
		if t, posted := b.threads[f.ID]; posted {
			failures = append(failures, b.tend(ctx, t, f, state))
		}
	}
	if err := b.describe(ctx, state); err != nil {
		failures, next.Described = append(failures, err), b.record.Described
	}
	warnings, err := b.enforce(ctx, state, &next)
	failures = append(failures, err, b.summarise(ctx, b.summaryText(state, warnings), next))
	return state.Report, errors.Join(failures...)
}

func (b *Board) openThreads(ctx context.Context, report reviewer.Report, next *record) (err error) {
	open := 0
	for _, f := range report.Findings {
		if _, posted := b.threads[f.ID]; posted && f.Status == reviewer.Open {
			open++
		}
	}
	for _, f := range report.Findings {
		if _, posted := b.threads[f.ID]; !posted {
			if !report.Prominent(f) || f.Anchor == nil || open >= maxThreads || slices.Contains(next.Tried, f.ID) {
				continue
			}
			at := gitlab.Position{OldPath: f.Anchor.OldPath, Path: f.Path, First: f.Anchor.First, Last: f.Anchor.Last}
			switch discussion, failure := b.GitLab.StartThread(ctx, b.MergeRequest, at, marked(b.threadText(f), findingNote, brief(f))); {
			case failure == nil:
				b.threads[f.ID] = thread{discussion, f}
				open++
			case !gitlab.Invalid(failure): // it may have arrived; the next reading shows
				err = errors.Join(err, fmt.Errorf("start a thread: %w", failure))
				continue
			}
		}
		if !slices.Contains(next.Tried, f.ID) {
			next.Tried = append(next.Tried, f.ID)
		}
	}
	return err
}

// brief drops from a finding what only the store keeps.
func brief(f reviewer.Finding) reviewer.Finding {
	f.Reasoning = ""
	return f
}

// tend posts a thread's missing replies, and closes it if its finding is closed. It
// does that once: a thread that a person has opened again stays open.
func (b *Board) tend(ctx context.Context, t thread, f reviewer.Finding, state State) error {
	answered, closed := map[int64]bool{}, false
	for _, note := range t.Notes {
		r, _ := markOf[reply](b, note, replyNote)
		answered[r.To] = true
		// A second "won't fix" closes it a second time.
		closed = r.Closes || closed && (f.Status != reviewer.Dismissed || !mergerequest.Dismisses(note))
	}
	post := func(text string, r reply) error {
		// Resolving comes first: cut short the other way round, it would look like a thread opened again.
		if r.Closes && !t.Notes[0].Resolved {
			if err := b.GitLab.ResolveThread(ctx, b.ProjectID, b.IID, t.ID); err != nil && !gitlab.Hidden(err) {
				return err
			}
		}
		closed = closed || r.Closes
		_, err := b.GitLab.ReplyInThread(ctx, b.ProjectID, b.IID, t.ID, marked(text, replyNote, r))
		return err
	}
	for _, note := range t.Notes {
		if response := state.Responses[note.ID]; response.Text != "" && !answered[note.ID] {
			if err := post(b.document(response.Text), reply{To: note.ID, Closes: response.Withdrawn}); err != nil {
				return err
			}
		}
	}
	if closed || f.Status == reviewer.Open || f.Status == reviewer.Resolved || t.Notes[0].Resolved && f.Status != reviewer.Fixed {
		return nil
	}
	return post(b.closingText(f, state.Report), reply{Closes: true})
}

func (b *Board) summarise(ctx context.Context, text string, next record) (err error) {
	report := &next.Report
	report.Findings = slices.Clone(report.Findings)
	for i, f := range report.Findings {
		report.Findings[i] = brief(f)
	}
	body := marked(text, summaryNote, next)
	if len(body) > maxNote {
		// The next review from a CI job then reads all again. The threads still know their findings.
		report.Seen, report.Files, report.Cohorts = nil, nil, nil
		report.Findings = report.Open()
		report.Findings = report.Findings[:min(len(report.Findings), 2*maxListed)]
		body = marked(text, summaryNote, next)
	}
	switch {
	case b.summary == nil:
		b.summary, err = b.GitLab.AddNote(ctx, b.ProjectID, b.IID, body)
	case b.summary.Body != body:
		_, err = b.GitLab.EditNote(ctx, b.ProjectID, b.IID, b.summary.ID, body)
	}
	if err != nil {
		return fmt.Errorf("write the summary: %w", err)
	}
	return nil
}

var quickAction = lazy.Regexp(`(?m)^/\w+(\s|$)`)

// mayRun reports whether GitLab might take a line of text for a quick action.
func mayRun(text string) bool { return quickAction().MatchString(strings.ReplaceAll(text, "\r", "")) }

// describe puts the summary of the change into the description, once for each new one.
func (b *Board) describe(ctx context.Context, state State) error {
	summary := state.Report.Summary
	if !b.Settings.Describe || summary == "" || summary == b.record.Described || b.State != gitlab.Opened {
		return nil
	}
	text := "**Summary by Pitcrew:** " + b.prose(summary)
	// GitLab has no conditional write, so the author's text is read at the last moment.
	now, err := b.GitLab.MergeRequest(ctx, b.ProjectID, b.IID)
	if err != nil {
		return err
	}
	// Sent by the bot, a quick action in that text would run with the bot's rights.
	if description := mergerequest.WithBlock(now.Description, text); description != now.Description && !mayRun(description) {
		if err := b.GitLab.Describe(ctx, b.ProjectID, b.IID, description); err != nil && !gitlab.Hidden(err) && !gitlab.Invalid(err) {
			return fmt.Errorf("write the description: %w", err)
		}
	}
	return nil
}
