package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
	"pitcrew/internal/wait"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

// admitFailureAt is the attempt at which a review that cannot run is published as such.
const admitFailureAt = 8 // after about two minutes

var errStale = errors.New("another review is wanted now")

// reviewJob asks for one round, if it is still the one wanted.
type reviewJob struct {
	subject
	Round int `json:"round"`
}

func (reviewJob) Kind() string { return "review" }

func (j reviewJob) run() string { return fmt.Sprint("review/", j.key(), "/", j.Round) }

func (r *Reviews) review(ctx context.Context, job reviewJob) error {
	d, err := r.dossiers().Get(ctx, job.key())
	switch wait := time.UnixMilli(d.Wanted.Due).Sub(r.Now()); {
	case err != nil:
		return err
	case d.Done.Number == job.Round: // cut short after its report was saved
		return r.finish(ctx, job, d)
	case d.Wanted.Number != job.Round:
		return nil
	case wait > 0:
		return queue.Snooze(min(wait, 3*time.Second))
	}
	view, err := r.Forge.Read(ctx, job.ProjectID, job.IID)
	if gitlab.Hidden(err) || err == nil && !r.Enrolled.Cover(view.Project) {
		return nil
	} else if err != nil {
		return err
	}

	report, err := r.conduct(ctx, job, view, d)
	switch {
	case errors.Is(err, errStale):
		telemetry.Outcome(ctx, "review", "stale")
		return nil
	case errors.Is(err, mergerequest.ErrMoved):
		// The sync says what is wanted now, which may be this after all.
		if err := r.resync(ctx, job.subject, fmt.Sprint(job.run(), "/moved/", view.UpdatedAt.UnixMilli())); err != nil {
			return err
		}
		return queue.Snooze(2 * time.Second)
	case err != nil && ctx.Err() == nil && (lasting(err) || queue.Attempt(ctx) >= admitFailureAt):
		report = d.Report.Unreviewed(d.Wanted.Version, r.Forge.Redact(fmt.Sprintf("The review could not run: %v.", err)))
	case err != nil:
		return err
	}
	d, err = r.dossiers().Update(ctx, job.key(), func(d *dossier) error {
		if d.Wanted.Number != job.Round {
			return store.Unchanged
		}
		d.Report, d.Done, d.Project, d.Releaser, d.LastNote = report, d.Wanted, view.Project, "", view.LastNote()
		return nil
	})
	if err != nil || d.Done.Number != job.Round {
		return err
	}
	return r.finish(ctx, job, d)
}

// lasting reports whether waiting would not mend err.
func lasting(err error) bool {
	_, misconfigured := errors.AsType[reviewer.SettingsError](err)
	return misconfigured || errors.Is(err, git.ErrNotFound) || errors.Is(err, git.ErrTooLarge)
}

func (r *Reviews) finish(ctx context.Context, job reviewJob, d dossier) error {
	if err := errors.Join(r.recordReview(ctx, job, d), r.recordFindings(ctx, job, d)); err != nil {
		return err
	}
	return errors.Join(r.resync(ctx, job.subject, job.run()), r.awaitScreenshots(ctx, job.subject, d))
}

// conduct looks at the gate once more, and reviews until the round is no longer wanted.
func (r *Reviews) conduct(ctx context.Context, job reviewJob, view *mergerequest.View, d dossier) (none reviewer.Report, err error) {
	glass, err := view.Glass(ctx)
	if err != nil {
		return none, err
	} else if !view.Ready() || d.next(view, glass).Version != d.Wanted.Version {
		return none, mergerequest.ErrMoved
	}
	previous, err := publish.Read(view).Settle(ctx, d.Memory)
	if err != nil {
		return none, err
	}
	change, repo, err := view.Change(ctx)
	if err != nil {
		return none, err
	}
	defer repo.Close()
	change.Anew = d.Wanted.Ask != d.Done.Ask && !d.Unfinished(change.Version)
	if change.Hints, err = r.hints(ctx, job.subject); err != nil {
		return none, err
	}
	ctx, cancel := context.WithCancelCause(llm.ForProject(ctx, view.Project))
	defer cancel(nil)
	go r.watch(ctx, job, cancel)
	return r.journalled(job.run(), view.Project).Review(ctx, change, previous)
}

// watch cancels a review that has gone stale. The sync that knows may have run on another replica.
func (r *Reviews) watch(ctx context.Context, job reviewJob, cancel context.CancelCauseFunc) {
	for wait.For(ctx, time.Second) {
		if d, err := r.dossiers().Get(ctx, job.key()); err == nil && d.Wanted.Number != job.Round {
			cancel(errStale)
		}
	}
}

// journalled returns a reviewer whose exchanges are recorded, so that a job which is
// repeated pays for no answer twice. One that failed is asked for again.
func (r *Reviews) journalled(run, project string) reviewer.Reviewer {
	own := r.Reviewer
	own.Journal = func(ctx context.Context, step, key string, ask func() llm.Exchange) llm.Exchange {
		ctx = context.WithoutCancel(ctx) // what a cancelled review has spent is recorded too
		about := journal.Subject{ID: run + "/" + key, Run: run, Feature: "review", Step: step, Project: project, PromptVersion: reviewer.PromptVersion()}
		asked := false
		// An answer is of use even if it could not be recorded.
		exchange, err := r.Journal.Once(ctx, about, func() llm.Exchange {
			asked = true
			return ask()
		})
		if !asked && (err != nil || exchange.Err != nil) {
			about.ID, exchange = about.ID+"/"+rand.Text(), ask()
			_ = r.Journal.Record(ctx, about, exchange)
		}
		return exchange
	}
	return own
}

// respondJob asks for a note in a finding's thread to be considered.
type respondJob struct {
	subject
	Note int64 `json:"note"`
}

func (respondJob) Kind() string { return "review_respond" }

func (r *Reviews) respond(ctx context.Context, job respondJob) error {
	run := fmt.Sprint("reply/", job.key(), "/", job.Note)
	err := r.consider(ctx, job, run)
	switch {
	case err == nil:
		return r.resync(ctx, job.subject, run)
	case gitlab.Hidden(err), queue.Attempt(ctx) >= admitFailureAt:
		return queue.GiveUp(err)
	}
	return err
}

func (r *Reviews) consider(ctx context.Context, job respondJob, run string) error {
	d, err := r.dossiers().Get(ctx, job.key())
	if err != nil {
		return err
	}
	view, err := r.Forge.Read(ctx, job.ProjectID, job.IID)
	if err != nil {
		return err
	}
	board := publish.Read(view)
	if d.Report, err = board.Settle(ctx, d.Memory); err != nil {
		return err
	}
	questions, err := board.Questions(ctx, d.Memory)
	at := slices.IndexFunc(questions, func(q publish.Question) bool { return q.Note == job.Note })
	if at < 0 {
		return err // answered, or overtaken by a later note
	}
	change, repo, err := view.Change(ctx)
	if err != nil {
		return err
	}
	defer repo.Close()
	response, err := r.journalled(run, view.Project).Respond(llm.ForProject(ctx, view.Project), change, questions[at].Finding, questions[at].Thread)
	if err != nil {
		return err
	}
	_, err = r.dossiers().Update(ctx, job.key(), func(d *dossier) error {
		d.Hear(job.Note, response)
		return nil
	})
	return err
}
