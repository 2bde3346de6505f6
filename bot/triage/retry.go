package triage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pitcrew/bot/triage/history"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/parsers/markdown"
)

// longestRetry is how long a new attempt is followed.
const longestRetry = 24 * time.Hour

// retryJob asks for a job to be retried and followed to its end.
type retryJob struct {
	ProjectID int64 `json:"project_id"`
	JobID     int64 `json:"job_id"`
}

func (retryJob) Kind() string { return "explain_retry" }

// retryCommand checks the asker's own rights, since the retry runs with the bot's.
func (t *Triage) retryCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	r, err := t.meant(ctx, request)
	switch {
	case errors.Is(err, ErrNoAnswer) || err == nil && r.Job.ID == 0:
		return chat.Say("There is no job to retry here. Paste the job's link, then ask in the thread of my answer."), nil
	case err != nil:
		return chat.Reply{}, err
	}
	job, err := t.GitLab.Job(ctx, r.Job.ProjectID, r.Job.ID)
	if err != nil {
		return chat.Reply{}, err
	}
	needed, err := t.GitLab.RoleToRun(ctx, job)
	if err != nil {
		return chat.Reply{}, err
	}
	role, err := t.People.Role(ctx, request.UserID, r.Job.ProjectID)
	if err != nil {
		return chat.Reply{}, err
	} else if role < needed {
		return chat.Whisper("Retrying this job through me takes the %s role in its project. %s", gitlab.RoleName(needed), t.People.LinkHint()), nil
	}
	return chat.Say("On it. I will say in the thread how the new attempt ends."),
		t.Queue.Ensure(ctx, retryJob{ProjectID: r.Job.ProjectID, JobID: r.Job.ID})
}

// retryJob looks for a newer attempt before it starts one, so it starts at most one.
func (t *Triage) retryJob(ctx context.Context, job retryJob) error {
	failed, err := t.GitLab.Job(ctx, job.ProjectID, job.JobID)
	if err != nil {
		return err
	}
	attempts, err := t.GitLab.Attempts(ctx, job.ProjectID, failed.Pipeline.ID, failed.Name)
	if err != nil {
		return err
	}
	var attempt *gitlab.Job
	if len(attempts) > 0 && attempts[0].ID > failed.ID {
		attempt = attempts[0]
	} else if attempt, err = t.GitLab.Retry(ctx, job.ProjectID, job.JobID); gitlab.Hidden(err) {
		return t.tellThreads(ctx, job.JobID, "retry refused", "GitLab does not let me retry "+markdown.Link("this job", failed.WebURL)+
			": it is too old, or my account lacks the role. Try it on the job's page.")
	} else if err != nil {
		return err
	}

	if err := t.showAttempt(ctx, job.JobID, history.Attempt{Status: attempt.Status, URL: attempt.WebURL}); err != nil {
		return err
	}
	if !gitlab.Finished(attempt.Status) && attempt.CreatedAt != nil && t.Now().Sub(*attempt.CreatedAt) < longestRetry {
		return queue.Snooze(t.PollInterval / 4)
	}
	text := fmt.Sprintf("The %s %s.", markdown.Link("new attempt", attempt.WebURL), gitlab.StatusPhrase(attempt.Status))
	if attempt.Status == gitlab.Failed {
		text += " " + t.compare(ctx, failed, attempt)
	}
	return t.tellThreads(ctx, job.JobID, fmt.Sprint("retry ", attempt.ID), text)
}

func (t *Triage) compare(ctx context.Context, failed, attempt *gitlab.Job) string {
	before, noBefore := t.Explainer.Fingerprint(ctx, failed)
	after, noAfter := t.Explainer.Fingerprint(ctx, attempt)
	if noBefore == nil && noAfter == nil && before != "" && before == after {
		return "The cause is the same."
	}
	return "Paste its link and I will read it."
}

// showAttempt puts the new attempt in place of the Retry button.
func (t *Triage) showAttempt(ctx context.Context, jobID int64, attempt history.Attempt) error {
	// An earlier try may have stored the result and then failed to show it.
	again := queue.Attempt(ctx) > 1 && gitlab.Finished(attempt.Status)
	var changed []string
	err := t.DB.SelectContext(ctx, &changed, `
		UPDATE answers SET later_attempt = $1, flaky = flaky OR $3 WHERE job_id = $2 AND (later_attempt <> $1 OR $4) RETURNING id`,
		store.JSON[history.Attempt]{V: attempt}, jobID, attempt.Status == gitlab.Success, again)
	for _, id := range changed {
		err = errors.Join(err, t.publish(ctx, id))
	}
	return err
}

// tellThreads says something once in each thread where a job was explained.
func (t *Triage) tellThreads(ctx context.Context, jobID int64, what, text string) error {
	var posts []post
	err := t.DB.SelectContext(ctx, &posts, `
		SELECT answer_posts.* FROM answer_posts JOIN answers ON answers.id = answer_id WHERE job_id = $1 AND kind <> $2`, jobID, followUpPost)
	for _, p := range posts {
		if _, failure := t.Chat.Send(ctx, p.RootID+"/"+what, p.thread(), chat.Message{Text: text}); !chat.Final(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
