package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

const (
	// soon is when a job that had to wait looks again.
	soon = 100 * time.Millisecond
	// diffPatience is how long after its last change a merge request may yet get its diff.
	diffPatience = 15 * time.Minute
)

// syncJob asks for a merge request to be reread, and for what is missing to be done.
type syncJob struct{ subject }

func (syncJob) Kind() string { return "review_sync" }

func (r *Reviews) sync(ctx context.Context, job syncJob) (err error) {
	if locked, err := r.lock(ctx, job); err != nil {
		return err
	} else if !locked {
		return queue.Snooze(soon)
	}
	// A job that ended with its lock in place would hold up the others until that expires.
	defer func() { err = cmp.Or(err, r.unlock(ctx, job)) }()
	view, err := r.Forge.Read(ctx, job.ProjectID, job.IID)
	switch {
	case gitlab.Hidden(err), err == nil && !r.Enrolled.Cover(view.Project):
		return nil
	case err != nil:
		return err
	case !view.Ready() && view.State == gitlab.Opened:
		if waited := r.Now().Sub(*view.UpdatedAt); waited < diffPatience {
			return queue.Snooze(max(5*soon, waited/10))
		}
		return r.tellOfNoDiff(ctx, job.subject, view)
	}
	board := publish.Read(view)
	glass, err := board.Glass(ctx)
	if err != nil {
		return err
	}
	patience, err := view.AwaitsPipeline(ctx, r.Now())
	if err != nil {
		return err
	}
	board.Early = patience > 0
	d, err := r.update(ctx, job.subject, board, glass)
	if err != nil {
		return err
	}
	err = errors.Join(r.show(ctx, job.subject, board, glass, d), r.follow(ctx, job.subject, board))
	if d.Wanted.Head != "" {
		err = errors.Join(err, r.Queue.Once(ctx, fmt.Sprint(job.key(), "/", d.Wanted.Number), reviewJob{job.subject, d.Wanted.Number}))
	}
	if err == nil && board.Early {
		return queue.Snooze(min(patience, 5*time.Second+r.Now().Sub(*view.UpdatedAt)))
	}
	return err
}

// update takes people's orders into the dossier, and works out which review is wanted.
func (r *Reviews) update(ctx context.Context, s subject, board *publish.Board, glass mergerequest.Glass) (dossier, error) {
	ask, err := board.LastOrder(ctx, mergerequest.Review, gitlab.Reporter)
	if err != nil {
		return dossier{}, err
	}
	release, err := board.LastOrder(ctx, mergerequest.Publish, gitlab.Developer)
	if err != nil {
		return dossier{}, err
	}
	return r.dossiers().Update(ctx, s.key(), func(d *dossier) error {
		before := *d
		if d.Wanted.Number == 0 && !board.Blank() { // a CI job has been here, or the store is new
			d.Memory = board.Remembered()
		}
		if ask != nil && ask.ID > d.AskedBy {
			d.Ask, d.AskedBy = fmt.Sprint("note/", ask.ID), ask.ID
		}
		if release != nil && release.ID > d.LastNote && d.Releaser == "" && d.Report.Version == board.Version() {
			d.Releaser = release.Author.Username
		}
		if next := d.next(board.View, glass); next.Version != d.Wanted.Version || next.Ask != d.Wanted.Ask {
			// Pushes come in bursts. A first review, a request and one that costs nothing need not wait.
			if next.Number = d.Wanted.Number + 1; next.Number > 1 && next.Ask == d.Done.Ask && r.Reviewer.Models != nil {
				next.Due = r.Now().Add(r.Delay).UnixMilli()
			}
			d.Wanted = next
		}
		if reflect.DeepEqual(before, *d) {
			return store.Unchanged
		}
		return nil
	})
}

// next returns the review that a merge request needs, which has no version if it needs none.
func (d dossier) next(view *mergerequest.View, glass mergerequest.Glass) round {
	unasked := d.Ask == d.Done.Ask && (d.Report.Version == view.Version() || d.exempt(view) != "")
	if unasked || glass.Broken != nil || view.State != gitlab.Opened {
		return round{}
	}
	return round{Version: view.Version(), Ask: d.Ask}
}

func (d dossier) exempt(view *mergerequest.View) string {
	if why := view.Exempt(); why != "" || d.Backlog != view.SHA {
		return why
	}
	return "it was pushed before the project was enrolled"
}

// show makes GitLab and the chat match the dossier.
func (r *Reviews) show(ctx context.Context, s subject, board *publish.Board, glass mergerequest.Glass, d dossier) (err error) {
	state := publish.State{Memory: d.Memory, Glass: glass, Releaser: d.Releaser}
	if state.Report, err = board.Settle(ctx, d.Memory); err != nil {
		return err
	}
	latest := state.Report
	held := board.Settings.Publishing == config.Manual && d.Releaser == "" && d.Done.Number > 0
	if held {
		state.Memory = publish.Memory{Report: board.Remembered().Report, Responses: d.Responses, AskedBy: d.AskedBy}
		if state.Report, err = board.Settle(ctx, state.Memory); err != nil {
			return err
		}
	} else if d.Done.Number > 0 {
		state.RunLink = r.Journal.Link(reviewJob{s, d.Done.Number}.run())
	}
	switch {
	case d.Wanted.Head != "":
		state.Phase = publish.Running
	case latest.Version != board.Version():
		state.Phase, state.Why = publish.Behind, d.exempt(board.View)
	case held:
		state.Phase = publish.Held
	}
	if glass.Broken == nil && r.quiet(board, d, state.Phase) {
		return r.tell(ctx, s, board, d, state, latest)
	}

	shown, err := board.Publish(ctx, state)
	err = errors.Join(err, r.recordActions(ctx, board, state), r.recordHints(ctx, s, latest))
	if err != nil {
		return err
	}
	if glass.Broken != nil {
		latest, state.Phase = shown, publish.Final
	}
	return errors.Join(r.askToRespond(ctx, s, board, state), r.tell(ctx, s, board, d, state, latest))
}

// quiet reports whether the bot has no cause to speak. Without a model it has one
// only if it has found something, was asked, or has spoken before.
func (r *Reviews) quiet(board *publish.Board, d dossier, phase publish.Phase) bool {
	switch {
	case r.Reviewer.Models == nil && phase == publish.Running:
		return true
	case !board.Blank():
		return false
	case phase == publish.Behind:
		return true
	}
	return r.Reviewer.Models == nil && len(d.Report.Open()) == 0 && d.Done.Ask == "" && board.SettingsErr == nil
}

func (r *Reviews) askToRespond(ctx context.Context, s subject, board *publish.Board, state publish.State) error {
	if r.Reviewer.Models == nil || board.State != gitlab.Opened {
		return nil
	}
	questions, err := board.Questions(ctx, state.Memory)
	for _, q := range questions {
		err = errors.Join(err, r.Queue.Once(ctx, fmt.Sprint(s.key(), "/", q.Note), respondJob{s, q.Note}))
	}
	return err
}
