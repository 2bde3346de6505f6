package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/llm"
	"pitcrew/internal/wait"
	"pitcrew/parsers/links"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

// diffPatience is how long GitLab may take to work out a diff.
const diffPatience = 2 * time.Minute

// mergeRequest reviews a merge request. Its notes are all the memory that there is.
func (r *reviewRun) mergeRequest(ctx context.Context, address string) (reviewer.Report, error) {
	view, err := r.await(ctx, address)
	switch {
	case gitlab.Hidden(err):
		return reviewer.Report{}, errors.New("that merge request does not exist, or gitlab.token may not read it")
	case gitlab.Unauthorized(err):
		return reviewer.Report{}, errors.New("GitLab refuses gitlab.token: it is wrong or has expired (a CI job's own token will not do)")
	case err != nil:
		return reviewer.Report{}, err
	}
	ctx = llm.ForProject(ctx, view.Project)
	board := publish.Read(view)
	state := publish.State{Memory: board.Remembered()}
	if state.Report, err = board.Settle(ctx, state.Memory); err != nil {
		return reviewer.Report{}, err
	}
	if r.publish {
		return r.post(ctx, board, state)
	}
	change, repo, err := view.Change(ctx)
	if err != nil {
		return reviewer.Report{}, err
	}
	defer repo.Close()
	change.Anew = true
	return r.review(ctx, change, state.Report)
}

// await returns the merge request at an address, once its diff is ready.
func (r *reviewRun) await(ctx context.Context, address string) (*mergerequest.View, error) {
	if err := r.services.Config.NeedGitLab(); err != nil {
		return nil, err
	}
	client := r.services.GitLab
	found := links.Find(client.Base, address)
	if len(found) == 0 || found[0].Kind != links.MergeRequest {
		return nil, fmt.Errorf("that is not the link of a merge request on %s (gitlab.url), and Pitcrew contacts nothing else", client.Base)
	}
	me, err := client.Me(ctx)
	if err != nil {
		return nil, err
	}
	project, err := client.ProjectAt(ctx, found[0].Project)
	if err != nil {
		return nil, err
	}
	forge := mergerequest.NewForge(r.services, me)
	for started := time.Now(); time.Since(started) < diffPatience; {
		view, err := forge.Read(ctx, project.ID, found[0].ID)
		if err != nil || view.Ready() {
			return view, err
		}
		wait.For(ctx, time.Second)
	}
	return nil, fmt.Errorf("GitLab has had no diff of that merge request for %v; check that both its branches exist", diffPatience)
}

// post reviews what is new, and publishes it.
func (r *reviewRun) post(ctx context.Context, board *publish.Board, state publish.State) (_ reviewer.Report, err error) {
	if state.Glass, err = board.Glass(ctx); err != nil {
		return reviewer.Report{}, err
	}
	if state.Glass.Broken != nil {
		return board.Publish(ctx, state)
	}
	if state.Releaser, err = releaser(board.Settings); err != nil {
		return reviewer.Report{}, err
	}
	ask, err := board.LastOrder(ctx, mergerequest.Review, gitlab.Reporter)
	if err != nil {
		return reviewer.Report{}, err
	} else if ask != nil && ask.ID <= state.AskedBy {
		ask = nil
	}
	if board.OptedOut() && ask == nil || board.State != gitlab.Opened {
		report := reviewer.Report{}.Unreviewed(board.Version(), "Not reviewed, since "+board.Exempt()+".")
		report.Verdict = ""
		if state.Phase, state.Why = publish.Behind, board.Exempt(); !board.Blank() && state.Report.Version != board.Version() {
			_, err = board.Publish(ctx, state) // or an earlier approval would pass for this commit's
		}
		return report, err
	}

	failure := r.bringUpToDate(ctx, board, &state, ask)
	if failure != nil {
		state.Report = state.Report.Unreviewed(board.Version(), board.Redact(fmt.Sprintf("The review could not run: %v.", failure)))
	}
	// An interrupted job too must not leave the summary saying that it runs.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	// People have had minutes to push, resolve and reply.
	view, err := board.Read(ctx, board.ProjectID, board.IID)
	if err != nil {
		return state.Report, errors.Join(failure, err)
	}
	if board = publish.Read(view); board.Version() != state.Report.Version {
		return state.Report, fmt.Errorf("not published: %w; review its new head", mergerequest.ErrMoved)
	}
	if state.Glass, err = board.Glass(ctx); err == nil {
		state.Report, err = board.Settle(ctx, state.Memory)
	}
	if err == nil {
		state.Report, err = board.Publish(ctx, state)
	}
	return state.Report, errors.Join(failure, err)
}

// releaser returns who has pressed the button of a project that publishes manually. In
// a pipeline that is the job's own; at a terminal, typing --publish is as good.
func releaser(settings config.ProjectReview) (string, error) {
	switch {
	case settings.Publishing != config.Manual || os.Getenv("GITLAB_CI") == "":
		return "", nil
	case os.Getenv("CI_JOB_MANUAL") == "":
		return "", errors.New("the project has review.publishing: manual, so give this job `when: manual`, or drop --publish")
	}
	return os.Getenv("GITLAB_USER_LOGIN"), nil
}

// bringUpToDate does all that needs a model: the review, unless this head has had it
// and nobody asks for another, and the replies.
func (r *reviewRun) bringUpToDate(ctx context.Context, board *publish.Board, state *publish.State, ask *mergerequest.Order) error {
	change, repo, err := board.Change(ctx)
	if err != nil {
		return err
	}
	defer repo.Close()
	change.Anew = ask != nil && !state.Unfinished(change.Version) || r.repins(state.Report)
	if change.Anew || state.Report.Version != change.Version || !state.Report.Complete {
		running := *state
		running.Phase = publish.Running
		if _, err := board.Publish(ctx, running); err != nil {
			return err
		}
		report, err := r.review(ctx, change, state.Report)
		if err != nil {
			return err
		}
		if state.Report = report; ask != nil {
			state.AskedBy = ask.ID
		}
	} else {
		state.Report = board.Revisit(ctx, state.Report)
	}
	questions, err := board.Questions(ctx, state.Memory)
	if err != nil || r.reviewer.Models == nil {
		return err
	}
	for _, q := range questions {
		if response, err := r.reviewer.Respond(ctx, change, q.Finding, q.Thread); err != nil {
			r.reviewer.Progress("reply: failed, and left for the next run: " + err.Error())
		} else {
			state.Hear(q.Note, response)
		}
	}
	return nil
}

// repins reports whether --depth asks for another review than a report has had.
func (r *reviewRun) repins(report reviewer.Report) bool {
	return !slices.Contains([]config.Depth{"", config.Auto, report.Tier, report.Depth()}, r.pinned)
}
