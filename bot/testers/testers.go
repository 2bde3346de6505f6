// Package testers summons a project's testers into a release thread, tells them what
// to test, and keeps track of who has taken it.
//
// A summons starts from a command (summon.go) or from a deployment or release
// (unasked.go). It finds its commit (target.go), what is new in it (brief.go) and
// who can come (roster.go), is stored (summons.go), and a job posts it (announce.go).
package testers

import (
	"context"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
)

// Testers is the feature. Fill it in and call Register.
type Testers struct {
	GitLab *gitlab.Client
	Chat   *chat.Client
	People *identity.Directory
	Access access.Policy
	DB     *store.DB
	Queue  *queue.Queue
	Redact func(string) string
	Now    func() time.Time

	Settings     config.Testers
	Enrolled     config.Paths
	PollInterval time.Duration
}

// Register tells the queue how to work the feature's jobs.
func (t *Testers) Register() {
	queue.Handle(t.Queue, queue.Chat, t.announce)
	queue.Handle(t.Queue, queue.Chat, t.showMark)
	queue.Handle(t.Queue, queue.Background, t.nudge)
	queue.Handle(t.Queue, queue.Background, t.lookAtProject)
	queue.Handle(t.Queue, queue.Background, t.summonUnasked)
	queue.Handle(t.Queue, queue.Background, t.sweep)
	t.Queue.Every(t.PollInterval, sweepJob{})
}

// Commands returns the feature's rows of the command table.
func (t *Testers) Commands() []chat.Command {
	return []chat.Command{
		{Name: "testers", Args: "[GROUP/PROJECT|LINK]", Help: "Summon the project's testers into this thread, with what to test.", Run: t.summonCommand},
		{Name: "testers take", Args: "[SUMMONS]", Help: "Say that you are testing it.", Run: t.markCommand(taken)},
		{Name: "testers passed", Args: "[SUMMONS]", Help: "Say that it has passed.", Run: t.markCommand(passed)},
		{Name: "testers problems", Args: "[SUMMONS]", Help: "Say that you have found problems.", Run: t.markCommand(problems)},
		{Name: "testers list", Args: "[GROUP/PROJECT]", Help: "Show who tests a project.", Run: t.listCommand},
		{Name: "testers add", Args: "[GROUP/PROJECT] @NAME…", Help: "Add testers to a project. For Maintainers.", Run: t.changeCommand(true)},
		{Name: "testers remove", Args: "[GROUP/PROJECT] @NAME…", Help: "Remove some. For Maintainers.", Run: t.changeCommand(false)},
	}
}

// OnEvent looks at a project after a deployment or release. It does after a merge too:
// the sweep reports those, so it learns without webhooks which projects to poll.
func (t *Testers) OnEvent(ctx context.Context, event gitlab.Event) error {
	switch {
	case event.Kind == gitlab.DeploymentEvent && event.Status == gitlab.Success,
		event.Kind == gitlab.ReleaseEvent,
		event.Kind == gitlab.MergeRequestEvent && event.Status == gitlab.Merged:
		return t.Queue.Once(ctx, event.Key, lookJob{ProjectID: event.ProjectID})
	}
	return nil
}

type sweepJob struct{}

func (sweepJob) Kind() string { return "testers_sweep" }

// sweep finds the summonses that are due for their nudge, and polls for new ones.
func (t *Testers) sweep(ctx context.Context, _ sweepJob) error {
	var waiting []string
	if err := t.DB.SelectContext(ctx, &waiting, `SELECT id FROM summonses WHERE taken_at = 0 AND NOT nudged AND created_at < $1`,
		t.Now().Add(-t.Settings.NudgeAfter).UnixMilli()); err != nil {
		return err
	}
	for _, id := range waiting {
		if err := t.Queue.Once(ctx, id, nudgeJob{SummonsID: id}); err != nil {
			return err
		}
	}
	var polled []int64
	if err := t.DB.SelectContext(ctx, &polled, `SELECT project_id FROM summons_polls`); err != nil {
		return err
	}
	for _, id := range polled {
		if err := t.Queue.Ensure(ctx, lookJob{ProjectID: id}); err != nil {
			return err
		}
	}
	return nil
}
