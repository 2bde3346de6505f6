package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/fixer/repair"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/wait"
	"pitcrew/parsers/markdown"
)

const (
	// maxStarts is how often a round is begun, after restarts or errors, before it is given up.
	maxStarts = 8
	// longestRound keeps within the time that the queue gives a job.
	longestRound = 55 * time.Minute
)

// workJob asks for one round's patch to be made and pushed.
type workJob struct {
	FixID string `json:"fix_id"`
	Round int    `json:"round"`
}

func (workJob) Kind() string { return "fix_work" }

func (f *Fixer) work(ctx context.Context, job workJob) error {
	r, err := f.load(ctx, job.FixID)
	if err != nil || r.Round != job.Round || r.State != working && r.State != pushing {
		return err
	}
	if r.Body.V.Starts++; r.Body.V.Starts > maxStarts {
		err = refusal("The work was interrupted too often.")
	} else if err = f.save(ctx, r); err == nil {
		err = f.round(ctx, r)
	}
	if ctx.Err() == nil && err != nil && !errors.Is(err, errOvertaken) && (final(err) || r.Body.V.Starts >= maxStarts) {
		r.giveUp(failed, f.reason(err))
		err = f.save(ctx, r)
	}
	if errors.Is(err, errOvertaken) {
		return nil
	}
	return err
}

// final reports whether another attempt would end the same way.
func final(err error) bool {
	return errors.As(err, new(refusal)) || gitlab.Rejected(err) ||
		slices.ContainsFunc([]error{git.ErrRefused, git.ErrMoved, git.ErrNotFound, git.ErrTooLarge}, func(kind error) bool { return errors.Is(err, kind) })
}

func (f *Fixer) round(ctx context.Context, r *record) error {
	p, err := f.pusherFor(ctx, r)
	if err != nil {
		return err
	}
	repo, err := f.Cache.Open(ctx, p.remote.URL)
	if err != nil {
		return err
	}
	defer repo.Close()
	if r.State == working {
		if err := f.patch(ctx, r, repo, p); err != nil || r.State != pushing {
			return err
		}
	}
	return f.push(ctx, r, repo)
}

// patch takes a fix from working to pushing, or to closing.
func (f *Fixer) patch(ctx context.Context, r *record, repo *git.Repo, p pusher) error {
	b := &r.Body.V
	busy, stop := f.whileWanted(ctx, r)
	defer stop()
	if _, err := repo.Fetch(busy, p.remote, r.SHA, cmp.Or(b.Pushed, r.SHA)); err != nil {
		return cmp.Or(context.Cause(busy), err)
	}
	a, err := f.assign(busy, r, repo)
	if err != nil {
		return cmp.Or(context.Cause(busy), err)
	}
	a.Progress = func(doing string) {
		_, _ = f.DB.ExecContext(busy, `UPDATE fixes SET progress = $1 WHERE id = $2`, f.inert(doing), r.ID) // the next one will do
	}
	result, err := f.Repairer.Repair(llm.ForProject(busy, r.Project), a.Task)
	if result.Agent.Prompt != nil {
		subject := journal.Subject{
			ID: fmt.Sprint(r.ID, "/", r.Round, "/", b.Starts), Run: r.ID, Feature: "fix", Step: fmt.Sprint("round ", r.Round),
			Project: r.Project, PromptVersion: repair.PromptVersion(),
		}
		err = errors.Join(err, f.Journal.Record(context.WithoutCancel(ctx), subject, result.Agent.Exchange))
	}
	if err != nil && busy.Err() == nil && result.Agent.Steps > 0 {
		return refusal(f.reason(err)) // another attempt would be paid for again
	} else if err != nil {
		return cmp.Or(context.Cause(busy), err)
	}

	for _, tried := range result.Tried {
		b.Tried = append(b.Tried, markdown.Prose(tried))
	}
	if result.Status != repair.Fixed {
		r.giveUp(failed, markdown.Prose(result.Reason))
		return f.save(ctx, r)
	}
	r.note(result, a)
	b.Commit, err = repo.Commit(ctx, git.Commit{
		Tree: result.Tree, Parent: r.SHA, Message: r.commitMessage(), Time: f.Now(),
		Name: cmp.Or(p.user.Name, p.user.Username), Email: cmp.Or(p.user.Email, p.user.Username+"@users.noreply."+f.GitLab.Base.Hostname()),
	})
	if err != nil {
		return err
	}
	r.State = pushing
	return f.save(ctx, r)
}

// whileWanted returns a context that ends when the fix is cancelled, on whichever replica, or takes too long.
func (f *Fixer) whileWanted(ctx context.Context, r *record) (context.Context, func()) {
	ctx, release := context.WithTimeoutCause(ctx, longestRound, refusal("The work has taken too long."))
	ctx, stop := context.WithCancelCause(ctx)
	go func(id string, version int64) {
		for wait.For(ctx, time.Second) {
			if now, err := f.load(ctx, id); err == nil && (now.Cancelled || now.Version != version) {
				stop(errOvertaken)
			}
		}
	}(r.ID, r.Version)
	return ctx, func() { stop(nil); release() }
}

// push takes a fix from pushing to waiting. Each round replaces the one commit on the branch.
func (f *Fixer) push(ctx context.Context, r *record, repo *git.Repo) error {
	b := &r.Body.V
	p, err := f.pusherFor(ctx, r) // rights may have changed during the work
	if err != nil {
		return err
	}
	tip, err := repo.Tip(ctx, p.remote, r.branch())
	if err != nil {
		return err
	}
	if tip != b.Commit {
		if _, err := repo.Resolve(ctx, b.Commit); errors.Is(err, git.ErrNotFound) {
			r.State = working // it was made on a disk that is gone
			return f.save(ctx, r)
		}
		if err := repo.Push(ctx, p.remote, b.Commit, r.branch(), b.Pushed); errors.Is(err, git.ErrMoved) {
			return refusal("Someone else has changed the branch " + markdown.Code(r.branch()) + ", so I leave it to them.")
		} else if err != nil {
			return err
		}
	}
	r.State, b.Pushed, b.Since, b.Retried = waiting, b.Commit, f.Now(), false
	return f.save(ctx, r)
}
