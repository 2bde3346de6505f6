// Package triage answers failed jobs in chat.
//
// An answer goes out in three steps, each a job that edits the same post: the rules'
// answer at once (link.go), GitLab's history (improve.go), then the model's wording.
// Around that stand follow-up questions, thumbs, retries, incidents and watches.
package triage

import (
	"context"
	"time"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/journal"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
)

// Triage is the feature. Fill it in and call Register.
type Triage struct {
	Explainer *explain.Explainer
	GitLab    *gitlab.Client
	Chat      *chat.Client
	People    *identity.Directory
	Access    access.Policy
	DB        *store.DB
	Queue     *queue.Queue
	Journal   journal.Journal
	Redact    func(string) string
	Now       func() time.Time
	// Offer, if set, adds to each answer what another feature can do about it.
	Offer func(context.Context, Explained) (Offer, error)

	Enrolled config.Paths
	// OnCallChannel is the id of the channel that hears of incidents, or empty.
	OnCallChannel string
	// PollInterval is how often watches and incidents are looked at.
	PollInterval time.Duration
}

// Register tells the queue how to work the feature's jobs.
func (t *Triage) Register() {
	queue.Handle(t.Queue, queue.Chat, t.answerLink)
	queue.Handle(t.Queue, queue.Background, t.enrich)
	queue.Handle(t.Queue, queue.Model, t.word)
	queue.Handle(t.Queue, queue.Model, t.answerQuestion)
	queue.Handle(t.Queue, queue.Background, t.countThumbs)
	queue.Handle(t.Queue, queue.Chat, t.retryJob)
	queue.Handle(t.Queue, queue.Background, t.observeJob)
	queue.Handle(t.Queue, queue.Background, t.announceIncident)
	queue.Handle(t.Queue, queue.Background, t.clearIncidents)
	queue.Handle(t.Queue, queue.Background, t.announceClearing)
	queue.Handle(t.Queue, queue.Background, t.pollWatches)
	queue.Handle(t.Queue, queue.Background, t.pollProject)
	queue.Handle(t.Queue, queue.Chat, t.checkPipeline)
	t.Queue.Every(t.PollInterval, incidentSweep{})
	t.Queue.Every(t.PollInterval, watchSweep{})
}

// Commands returns the feature's rows of the command table.
func (t *Triage) Commands() []chat.Command {
	return []chat.Command{
		{Name: "explain", Args: "LINK", Help: "Say why a job, pipeline or merge request failed. Pasting the link is enough.", Run: t.explainCommand},
		{Name: "retry", Args: "[ANSWER]", Help: "Retry the job explained in this thread, and report how it ends.", Run: t.retryCommand},
		{Name: "share", Args: "[ANSWER]", Help: "Show an answer that you got directly in the thread where you asked.", Run: t.shareCommand},
		{Name: "watch", Args: "[GROUP/PROJECT [BRANCH…|all]]", Help: "Explain a project's failures in this channel, or list what is watched. For Maintainers.", Run: t.watchCommand},
		{Name: "unwatch", Args: "GROUP/PROJECT", Help: "Stop that.", Run: t.unwatchCommand},
	}
}

// OnEvent takes a webhook from an enrolled project.
func (t *Triage) OnEvent(ctx context.Context, event gitlab.Event) error {
	switch {
	case event.Kind == gitlab.PipelineEvent && gitlab.Finished(event.Status):
		return t.onPipeline(ctx, event)
	case event.Kind == gitlab.JobEvent && event.Status == gitlab.Failed:
		return t.Queue.Once(ctx, event.Key, observeJob{ProjectID: event.ProjectID, JobID: event.ID})
	}
	return nil
}
