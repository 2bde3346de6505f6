package fixer

import (
	"context"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

// existing returns the fix's merge request, or nil. One may have been opened just before a restart.
func (f *Fixer) existing(ctx context.Context, r *record) (*gitlab.ListedMergeRequest, error) {
	requests, err := f.GitLab.MergeRequestsFrom(ctx, r.ProjectID, r.branch())
	for _, request := range requests {
		if request.IID == r.MergeRequest || strings.Contains(request.Description, r.marker()) {
			r.MergeRequest, r.Body.V.MergeRequestURL = request.IID, request.WebURL
			return request, nil
		}
	}
	return nil, err
}

// open makes the merge request say what the record does. It is a Draft until CI has proven the fix.
func (f *Fixer) open(ctx context.Context, r *record) error {
	b := &r.Body.V
	request, err := f.existing(ctx, r)
	if err != nil {
		return err
	}
	switch tip, err := f.GitLab.BranchTip(ctx, r.ProjectID, r.branch()); {
	case err != nil:
		return err
	case request != nil && request.State == gitlab.Closed:
		return refusal("Someone has closed the Draft.")
	case request != nil && request.State == gitlab.Merged:
		return nil
	case tip != b.Pushed:
		return refusal("Someone else has changed the branch " + markdown.Code(r.branch()) + ", so I cannot vouch for it.")
	}
	// Opening it may start a pipeline, which runs as its author.
	p, err := f.pusherFor(ctx, r)
	if err != nil {
		return err
	}
	title, description := f.Redactor.Text(r.title()), f.Redactor.Text(r.description())
	if request != nil {
		return p.Reword(ctx, r.ProjectID, request.IID, title, description)
	}
	opened, err := p.Propose(ctx, r.ProjectID, gitlab.Proposal{Title: title, Description: description, Source: r.branch(), Target: b.Target, AssigneeID: b.AssigneeID})
	if err == nil {
		r.MergeRequest, b.MergeRequestURL = opened.IID, opened.WebURL
	}
	return err
}

// propose takes a fix from proposing to done.
func (f *Fixer) propose(ctx context.Context, r *record) error {
	if err := f.open(ctx, r); err != nil {
		return err
	}
	r.State, r.Outcome = done, r.Body.V.Ending
	return nil
}

// clearUp takes a fix from closing to done: its Draft is closed, and its branch
// removed, unless someone has put work of their own there.
func (f *Fixer) clearUp(ctx context.Context, r *record) error {
	b := &r.Body.V
	if b.Commit != "" {
		if err := f.withdraw(ctx, r); err != nil {
			return err
		}
	}
	r.State, r.Outcome = done, b.Ending
	return nil
}

func (f *Fixer) withdraw(ctx context.Context, r *record) error {
	b := r.Body.V
	tip, err := f.GitLab.BranchTip(ctx, r.ProjectID, r.branch())
	if err != nil || tip != "" && tip != b.Commit && tip != b.Pushed {
		return err
	}
	p, err := f.account(r.Project)
	if err != nil {
		return err
	}
	request, err := f.existing(ctx, r)
	if err == nil && request != nil && request.State == gitlab.Opened {
		err = p.Withdraw(ctx, r.ProjectID, request.IID, f.Redactor.Text(r.description()))
	}
	if err != nil || tip == "" {
		return err
	}
	pipelines, _ := f.GitLab.Pipelines(ctx, r.ProjectID, gitlab.PipelineFilter{SHA: tip}, maxPipelines) // left alone, they only waste a runner's time
	for _, pipeline := range pipelines {
		if busy(pipeline.Status) {
			_ = p.CancelPipeline(ctx, r.ProjectID, pipeline.ID)
		}
	}
	repo, err := f.Cache.Open(ctx, p.remote.URL)
	if err != nil {
		return err
	}
	defer repo.Close()
	return repo.DeleteBranch(ctx, p.remote, r.branch())
}
