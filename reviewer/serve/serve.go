// Package serve is the reviewer in the server.
//
// Any event about a merge request leads to one short job (sync.go), which rereads it,
// says which review is wanted, and makes GitLab show what is stored. The slow jobs
// (review.go) only ask models and store what they say; each ends by asking for that
// short job again. So nothing is published that is not saved, and one job at a time writes.
package serve

import (
	"context"
	"fmt"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/journal"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

// Reviews is the feature. Fill it in and call Register.
type Reviews struct {
	Reviewer  reviewer.Reviewer
	Forge     *mergerequest.Forge
	Chat      *chat.Client
	People    *identity.Directory
	Access    access.Policy
	DB        *store.DB
	Documents store.Documents
	Queue     *queue.Queue
	Journal   journal.Journal
	Now       func() time.Time

	Enrolled config.Paths
	// Delay is how long a review waits for a further push.
	Delay time.Duration
	// PollInterval is how often threads are polled at most.
	PollInterval time.Duration
}

// A subject is a merge request.
type subject struct {
	ProjectID int64 `json:"project_id"`
	IID       int64 `json:"iid"`
}

func (s subject) key() string { return fmt.Sprint(s.ProjectID, "!", s.IID) }

// A round is one review.
type round struct {
	// Number rises whenever another review is wanted, or none any more, which cancels the one under way.
	Number int `json:"number"`
	reviewer.Version
	// Ask is the key of the last request that it serves.
	Ask string `json:"ask,omitempty"`
	// Due is when it may start, in milliseconds.
	Due int64 `json:"due,omitempty"`
}

// A dossier is what is stored of one merge request.
type dossier struct {
	publish.Memory
	Project string `json:"project,omitempty"`
	// Done is the round that made the report. Wanted has no version when none is to come.
	Done   round `json:"done"`
	Wanted round `json:"wanted"`
	// Backlog is the head that it had when its project was enrolled.
	Backlog string `json:"backlog,omitempty"`

	// Ask is the key of the last request, and Waiting those in chat that have yet to hear.
	Ask     string         `json:"ask,omitempty"`
	Waiting []chat.Request `json:"waiting,omitempty"`

	// Releaser has had the report published. Only a note after LastNote can do that.
	Releaser string `json:"releaser,omitempty"`
	LastNote int64  `json:"last_note,omitempty"`
}

func (r *Reviews) dossiers() store.Collection[dossier] {
	return store.Collection[dossier]{In: r.Documents, Name: "reports"}
}

// Register tells the queue how to work the feature's jobs.
func (r *Reviews) Register() {
	queue.Handle(r.Queue, queue.Background, r.sync)
	queue.Handle(r.Queue, queue.Review, r.review)
	queue.Handle(r.Queue, queue.Review, r.respond)
	queue.Handle(r.Queue, queue.Review, r.screenshots)
	queue.Handle(r.Queue, queue.Background, r.poll)
	r.Queue.Every(r.PollInterval, pollJob{})
}

// Commands returns the feature's rows of the command table.
func (r *Reviews) Commands() []chat.Command {
	return []chat.Command{
		{Name: "review", Args: "LINK", Help: "Review a merge request now, and say the verdict here.", Run: r.reviewCommand},
		{Name: "publish", Args: "LINK [COMMIT]", Help: "Publish a merge request's held review.", Run: r.publishCommand},
	}
}

// OnEvent takes what has happened in an enrolled project.
func (r *Reviews) OnEvent(ctx context.Context, event gitlab.Event) error {
	s := subject{event.ProjectID, event.IID}
	switch {
	case event.IID == 0:
	case event.Backlog:
		_, err := r.dossiers().Update(ctx, s.key(), func(d *dossier) error {
			if d.Backlog != "" || d.Wanted.Number > 0 || event.Status != gitlab.Opened {
				return store.Unchanged
			}
			d.Backlog = event.SHA
			return nil
		})
		return err
	case event.Kind == gitlab.PipelineEvent && gitlab.Finished(event.Status):
		return r.onPipelineEnd(ctx, s, event)
	case event.Kind == gitlab.MergeRequestEvent, event.Kind == gitlab.NoteEvent,
		event.Kind == gitlab.PipelineEvent && event.Status == gitlab.Running: // a gate's status must be in each new pipeline
		return r.resync(ctx, s, event.Key)
	}
	return nil
}

// resync asks for a sync, once for each cause.
func (r *Reviews) resync(ctx context.Context, s subject, cause string) error {
	return r.Queue.Once(ctx, s.key()+"/"+cause, syncJob{s})
}
