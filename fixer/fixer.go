// Package fixer is the server's part of "Try fix with AI": from the button to a merge
// request on which the job that failed has passed. The patch itself comes from package repair.
//
// A fix is a stored state machine (record.go), driven by two jobs. The long one makes a
// patch and pushes it (work.go). The short one wakes every few seconds from the press to
// the end: it keeps the post up to date, waits for CI, and opens the merge request or clears
// up (follow.go). Each step can be repeated, so a restart anywhere does no harm.
package fixer

import (
	"context"
	"sync/atomic"
	"time"

	"pitcrew/fixer/repair"
	"pitcrew/internal/chat"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/journal"
	"pitcrew/internal/queue"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
	"pitcrew/parsers/signatures"
)

// A Failure is an explained job, as far as a fix needs to know it.
type Failure struct {
	// AnswerID names the explanation in commands.
	AnswerID         string
	ProjectID, JobID int64
	Owner            signatures.Owner
	Category         signatures.Category
	// Transient is set where the job's history points away from the code.
	Transient bool
	// Summary, Explanation and Excerpt are redacted.
	Summary, Explanation, Excerpt string

	// Thread is where it was explained, and AskerID who asked; nobody has, under a watch.
	Thread  chat.Place
	AskerID string
	// ShowCode is set where that thread's readers may see the project's files.
	ShowCode bool
}

// Fixer is the feature. Fill it in and call Register.
type Fixer struct {
	services.Services
	Repairer *repair.Repairer
	Cache    git.Cache
	Chat     *chat.Client
	People   *identity.Directory
	DB       *store.DB
	Queue    *queue.Queue
	Journal  journal.Journal
	Now      func() time.Time
	// Meant returns the failure that a command is about. It has no JobID if there is none.
	Meant func(context.Context, chat.Request) (Failure, error)

	sandboxWorks atomic.Bool
}

// Register tells the queue how to work the feature's jobs.
func (f *Fixer) Register() {
	queue.Handle(f.Queue, queue.Fix, f.work)
	queue.Handle(f.Queue, queue.Background, f.follow)
	queue.Handle(f.Queue, queue.Background, f.resume)
	f.Queue.Every(f.Config.PollInterval, resumeJob{})
}

// Commands returns the feature's rows of the command table.
func (f *Fixer) Commands() []chat.Command {
	return []chat.Command{
		{Name: "fix", Args: "[ANSWER]", Help: "Try to fix the job explained in this thread, and open a merge request once it passes.", Run: f.fixCommand},
		{Name: "cancel fix", Args: "[FIX]", Help: "Stop that.", Run: f.cancelCommand},
	}
}

// OnEvent does nothing: a fix asks GitLab itself, since its project need not be enrolled.
func (f *Fixer) OnEvent(context.Context, gitlab.Event) error { return nil }

// A refusal is a sentence, in Markdown, that says why a fix cannot start or go on.
type refusal string

func (r refusal) Error() string { return string(r) }
