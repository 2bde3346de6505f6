// Package publish makes a merge request's threads, summary, description and approval
// match a report.
//
// It keeps nothing itself. Each note of the bot's ends in a hidden marker, and those
// hold all that the next review needs, so a CI job with no database remembers as much
// as the server does. Publishing the same state twice writes nothing.
package publish

import (
	"context"
	"maps"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
)

// Memory is what is known of a merge request from one review to the next.
type Memory struct {
	Report reviewer.Report `json:"report"`
	// Responses are by the id of the note that was considered.
	Responses map[int64]reviewer.Response `json:"responses,omitempty"`
	// AskedBy is the last note that has asked for a review, and was heard.
	AskedBy int64 `json:"asked_by,omitempty"`
}

// Unfinished reports whether a version has had a review that is incomplete. A request then
// reads only what is missing, or a change too large for one review's time would never be done.
func (m Memory) Unfinished(version reviewer.Version) bool {
	return m.Report.Version == version && !m.Report.Complete
}

// Hear keeps the response to a note.
func (m *Memory) Hear(note int64, response reviewer.Response) {
	if m.Responses = maps.Clone(m.Responses); m.Responses == nil {
		m.Responses = map[int64]reviewer.Response{}
	}
	m.Responses[note] = response
}

// A record is what the summary's marker holds.
type record struct {
	Memory
	// Tried lists the findings that were given a thread, or were refused one.
	Tried []string `json:"tried,omitempty"`
	// Described is the summary that the description was given.
	Described string `json:"described,omitempty"`
	// Gated is set where the verdict was enforced, and Pending is the head whose status was left running, at Seat.
	Gated   bool        `json:"gated,omitempty"`
	Pending string      `json:"pending,omitempty"`
	Seat    gitlab.Seat `json:"seat,omitzero"`
}

// A reply is what the marker of one holds: the note that it answers, and whether it closes the thread.
type reply struct {
	To     int64 `json:"to,omitempty"`
	Closes bool  `json:"closes,omitempty"`
}

// A Board is what the bot has written on one merge request, and what has come of it.
type Board struct {
	*mergerequest.View
	// Early holds a gate's status back; see AwaitsPipeline.
	Early bool

	summary *gitlab.Note
	record  record
	threads map[string]thread // by the finding's id
}

type thread struct {
	*gitlab.Discussion
	finding reviewer.Finding
}

// Read finds the bot's notes in a view.
func Read(view *mergerequest.View) *Board {
	b := &Board{View: view, threads: map[string]thread{}}
	for _, discussion := range view.Discussions {
		if len(discussion.Notes) == 0 {
			continue
		}
		first := discussion.Notes[0]
		if f, found := markOf[reviewer.Finding](b, first, findingNote); found && f.ID != "" {
			b.threads[f.ID] = thread{discussion, f}
		} else if record, found := markOf[record](b, first, summaryNote); found && b.summary == nil {
			b.summary, b.record = first, record
		}
	}
	return b
}

// Blank reports whether the bot has published nothing here.
func (b *Board) Blank() bool { return b.summary == nil && !b.HasThreads() }

// HasThreads reports whether any finding has a thread.
func (b *Board) HasThreads() bool { return len(b.threads) > 0 }

// Link returns the address of the summary, or else of the merge request.
func (b *Board) Link() string {
	if b.summary == nil {
		return b.WebURL
	}
	return b.linkTo(b.summary)
}

// Remembered returns what was last published. A thread speaks for itself where the
// summary is deleted, or was never written.
func (b *Board) Remembered() Memory {
	memory := b.record.Memory
	memory.Report.Override = nil // the note that broke the glass says whether it still is
	memory.Report.Findings = slices.Clone(memory.Report.Findings)
	for _, id := range slices.Sorted(maps.Keys(b.threads)) {
		if memory.Report.Find(id) == nil {
			memory.Report.Findings = append(memory.Report.Findings, b.threads[id].finding)
		}
	}
	return memory
}

// Settle returns the report with what people have done about its findings, and the verdict that follows.
func (b *Board) Settle(ctx context.Context, memory Memory) (reviewer.Report, error) {
	report := memory.Report
	report.Findings = slices.Clone(report.Findings)
	orders := b.Orders(mergerequest.Dismiss)
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Status == reviewer.Open || f.Settled() {
			if err := b.settle(ctx, f, orders, memory.Responses); err != nil {
				return report, err
			}
		}
	}
	if report.Head != "" {
		report.Decide()
	}
	return report, nil
}

func (b *Board) settle(ctx context.Context, f *reviewer.Finding, orders []mergerequest.Order, responses map[int64]reviewer.Response) error {
	var dismissals []*gitlab.Note
	for _, order := range orders {
		if strings.Contains(strings.ToLower(order.Args), f.ID) {
			dismissals = append(dismissals, order.Note)
		}
	}
	if t, posted := b.threads[f.ID]; posted {
		f.Status, f.Why = reviewer.Open, ""
		resolved := t.Notes[0].Resolved
		if resolved {
			f.Status, f.Why = reviewer.Resolved, "Resolved by "+t.Notes[0].ResolvedBy.Username+"."
		}
		for _, note := range t.Notes[1:] {
			switch r, _ := markOf[reply](b, note, replyNote); {
			case responses[note.ID].Withdrawn:
				f.Status, f.Why = reviewer.Refuted, "Withdrawn after an answer from "+note.Author.Username+"."
				return nil
			case r.Closes && !resolved: // someone has opened it again
				dismissals = slices.DeleteFunc(dismissals, func(d *gitlab.Note) bool { return d.ID < note.ID })
			case b.ByPerson(note) && mergerequest.Dismisses(note):
				dismissals = append(dismissals, note)
			}
		}
	}
	for _, note := range dismissals {
		if allowed, err := b.MaySettle(ctx, note); err != nil {
			return err
		} else if allowed {
			f.Status, f.Why = reviewer.Dismissed, "Dismissed by "+note.Author.Username+"."
		}
	}
	return nil
}

// A Question is the last word in the thread of an open finding, when that is a person's.
type Question struct {
	Note    int64
	Finding reviewer.Finding
	Thread  []reviewer.Remark
}

// maxConsidered bounds the notes of one thread that go to a model.
const maxConsidered = 5

// Questions returns what awaits a response. A thread gets one reply; after that the
// bot speaks only when it is mentioned.
func (b *Board) Questions(ctx context.Context, memory Memory) (questions []Question, err error) {
	for _, f := range memory.Report.Findings {
		t, posted := b.threads[f.ID]
		if !posted || f.Status != reviewer.Open {
			continue
		}
		var last *gitlab.Note
		considered, replied := 0, false
		for _, note := range t.Notes[1:] {
			_, ours := markOf[reply](b, note, replyNote)
			if response, heard := memory.Responses[note.ID]; heard || ours {
				last, replied = nil, replied || ours || response.Text != ""
				if heard {
					considered++
				}
			} else if b.ByPerson(note) && (!replied || b.Mentions(note)) {
				last = note
			}
		}
		if last == nil || considered >= maxConsidered {
			continue
		}
		if allowed, err := b.MaySettle(ctx, last); err != nil {
			return nil, err
		} else if allowed {
			questions = append(questions, Question{last.ID, f, mergerequest.Remarks(b.withoutMarkers(t.Notes[1:]))})
		}
	}
	return questions, nil
}

func (b *Board) withoutMarkers(notes []*gitlab.Note) []*gitlab.Note {
	plain := make([]*gitlab.Note, len(notes))
	for i, note := range notes {
		if plain[i] = new(*note); !b.ByPerson(note) {
			plain[i].Body, _, _ = strings.Cut(note.Body, "\n\n<!-- pitcrew:")
		}
	}
	return plain
}
