package bot

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"pitcrew/bot/triage"
	"pitcrew/bot/triage/history"
	"pitcrew/fixer"
	"pitcrew/fixer/repair"
	"pitcrew/internal/chat"
)

func (b *bot) addFix(context.Context) error {
	cache := string(b.config.CacheDir)
	f := &fixer.Fixer{
		Services: b.services, Repairer: repair.New(b.services), Cache: b.services.Repositories(),
		Chat: b.chat, People: b.people, DB: b.db, Queue: b.queue, Journal: b.journal, Now: b.now,
		Meant: func(ctx context.Context, request chat.Request) (fixer.Failure, error) {
			answer, err := b.triage.Meant(ctx, request)
			if errors.Is(err, triage.ErrNoAnswer) {
				err = nil
			}
			return failureOf(answer), err
		},
	}
	f.Repairer.Scratch = filepath.Join(cache, "fixes")
	b.triage.Offer = func(ctx context.Context, answer triage.Explained) (offer triage.Offer, err error) {
		offer.Button, offer.Note, err = f.Offer(ctx, failureOf(answer))
		return offer, err
	}
	b.add(f)
	return nil
}

func failureOf(answer triage.Explained) fixer.Failure {
	explanation := append([]string{answer.Summary}, answer.Advice.Developer...)
	for _, document := range answer.Context {
		explanation = append(explanation, "\n"+document.Title+":\n"+document.Text)
	}
	return fixer.Failure{
		AnswerID: answer.ID, ProjectID: answer.Job.ProjectID, JobID: answer.Job.ID, Owner: answer.Owner, Category: answer.Category,
		Transient: answer.Finding.Kind == history.Flaky || answer.Finding.Kind == history.Incident,
		Summary:   answer.Summary, Explanation: strings.Join(explanation, "\n"), Excerpt: "$ " + answer.Command + "\n" + answer.Excerpt,
		Thread: answer.Thread, AskerID: answer.Request.UserID, ShowCode: answer.Grant.Code,
	}
}
