// Package reminders follows the review of merge requests: it asks for it, says when
// it is done, and reminds the one whose turn it is once a day.
//
// Every event leads to one job (reconcile.go), which reads GitLab (read.go), lets package
// rules work out the state, stores that (record.go) and makes the posts match (publish.go).
// What no event tells, poll.go finds. Digests are worked out from what is stored: due.go
// says whose is due, audit.go makes sure that the state is current, digest.go sends it.
package reminders

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
)

// Reminders is the feature. Fill it in and call Register.
type Reminders struct {
	GitLab    *gitlab.Client
	Chat      *chat.Client
	People    *identity.Directory
	Bindings  *access.Bindings
	DB        *store.DB
	Documents store.Documents
	Queue     *queue.Queue
	Redact    func(string) string
	Now       func() time.Time

	Settings     config.Reminders
	Enrolled     config.Paths
	PollInterval time.Duration
	// Me is the id of the bot's GitLab account.
	Me int64

	// What follows only saves work, and may be lost.
	projects recent[*project]
	audits   recent[*audit]
	lull     atomic.Pointer[lull]
	// locks keep this process from working on one merge request twice at once.
	locks   [64]sync.Mutex
	picking sync.Mutex
}

// parallelCalls bounds the requests that one job has under way.
const parallelCalls = 8

// Register tells the queue how to work the feature's jobs.
func (r *Reminders) Register() {
	queue.Handle(r.Queue, queue.Background, r.reconcile)
	queue.Handle(r.Queue, queue.Sweep, r.poll)
	queue.Handle(r.Queue, queue.Background, r.queueDigests)
	queue.Handle(r.Queue, queue.Background, r.sendDigest)
	queue.Handle(r.Queue, queue.Chat, r.sendList)
	if len(r.Enrolled) > 0 {
		r.Queue.Every(r.PollInterval, pollJob{})
		r.Queue.Every(min(r.PollInterval, time.Minute), dueJob{})
	}
}

// Commands returns the feature's rows of the command table.
func (r *Reminders) Commands() []chat.Command {
	return []chat.Command{
		{Name: "reviews", Help: "List the merge requests that wait for you.", Run: r.reviewsCommand},
		{Name: "snooze", Args: "[PROJECT!12|all] [until DATE]", Help: "Leave one merge request, or all, out of your reminders for three days or until then.", Run: r.snoozeCommand},
		{Name: "reminders", Args: "[at TIME|off|on]", Help: "See or change when I remind you, as in `reminders at 10:30`. `on` also ends your snoozes.", Run: r.remindersCommand},
	}
}

// OnEvent takes a hint from an enrolled project.
func (r *Reminders) OnEvent(ctx context.Context, event gitlab.Event) error {
	switch event.Kind {
	case gitlab.MergeRequestEvent, gitlab.NoteEvent, gitlab.EmojiEvent:
		if event.IID != 0 {
			return r.Queue.Once(ctx, event.Key, reconcileJob{ref{event.ProjectID, event.IID}, event.Backlog})
		}
	case gitlab.PipelineEvent:
		return r.onPipeline(ctx, event)
	}
	return nil
}
