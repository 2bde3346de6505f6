package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/reviewer"
)

// statusName is the commit status of a gate.
const statusName = "pitcrew/review"

// enforce gives the verdict its force, where the project has made the bot a gate. What
// GitLab does not let the bot do comes back as warnings for the summary.
func (b *Board) enforce(ctx context.Context, state State, next *record) (warnings []string, err error) {
	gate := b.Settings.Authority == config.Gate && b.State == gitlab.Opened
	// A gate that is switched off, or whose settings are broken, must not leave its word behind.
	next.Gated = gate
	if !gate && (!b.record.Gated || b.State == gitlab.Merged) {
		return nil, nil
	}
	var verdict reviewer.Verdict
	if gate && state.Phase == Final {
		verdict = state.Report.Verdict
	}
	try := func(failure error, warning string) {
		if gitlab.Hidden(failure) || gitlab.Unauthorized(failure) || gitlab.Invalid(failure) {
			warnings = append(warnings, warning)
		} else if failure != nil {
			err, next.Gated = errors.Join(err, failure), true
		}
	}
	own := b.Author.ID == b.Me.ID || strings.HasPrefix(b.SourceBranch, gitlab.FixBranchPrefix) // another account may have pushed a fix
	try(b.approve(ctx, verdict == reviewer.Ship && !own), "GitLab does not let Pitcrew's account approve this merge request.")
	if state.Phase == Final || !gate {
		try(b.requestChanges(ctx, verdict == reviewer.Block), "GitLab does not let Pitcrew's account request changes here.")
	}

	status := gitlab.Status{Name: statusName, State: gitlab.Failed, Description: verdict.Title() + ": " + state.Report.Grounds(), URL: b.WebURL}
	switch {
	case !gate || state.Phase == Behind || b.Early:
		status.State = ""
	case state.Phase != Final:
		status.State, status.Description = gitlab.Running, "The review is not published yet"
		next.Pending, next.Seat = b.SHA, gitlab.SeatOf(b.MergeRequest)
	case state.Report.Override != nil:
		status.State, status.Description = gitlab.Success, "Glass broken by "+state.Report.Override.By
	case verdict == reviewer.Ship:
		status.State = gitlab.Success
	}
	if left := b.record.Pending; left != "" && (left != b.SHA || status.State == "") {
		// Or that commit's pipeline would run for ever. It may be gone with a force push.
		_ = b.GitLab.SetStatus(ctx, b.record.Seat, gitlab.Status{Name: statusName, State: gitlab.Canceled, Description: "Not reviewed", URL: b.WebURL})
	}
	if status.State != "" {
		try(b.GitLab.SetStatus(ctx, gitlab.SeatOf(b.MergeRequest), status), "GitLab does not let Pitcrew's account set a commit status on the source branch, so the verdict may not block the merge.")
	}
	return warnings, err
}

func (b *Board) approve(ctx context.Context, wanted bool) error {
	approvals, err := b.GitLab.Approvals(ctx, b.ProjectID, b.IID)
	switch given := slices.ContainsFunc(approvals, func(a *gitlab.Approval) bool { return a.User.ID == b.Me.ID }); {
	case err != nil || given == wanted:
		return err
	case wanted:
		return b.GitLab.Approve(ctx, b.ProjectID, b.IID, b.SHA)
	}
	return b.GitLab.Unapprove(ctx, b.ProjectID, b.IID)
}

// requestChanges needs the bot to be a reviewer. It joins after the people, so that an
// edition with room for one keeps the person, and the commit status blocks instead.
func (b *Board) requestChanges(ctx context.Context, wanted bool) error {
	reviewers, err := b.GitLab.Reviewers(ctx, b.ProjectID, b.IID)
	mine := func(r *gitlab.Reviewer) bool { return r.User.ID == b.Me.ID }
	blocked := b.record.Report.Verdict == reviewer.Block && b.record.Report.Head == b.SHA && b.record.Gated
	if err == nil && wanted && !blocked && !slices.ContainsFunc(reviewers, mine) {
		var ids []int64
		for _, r := range reviewers {
			ids = append(ids, r.User.ID)
		}
		if err = b.GitLab.AssignReviewers(ctx, b.ProjectID, b.IID, append(ids, b.Me.ID)); err == nil {
			reviewers, err = b.GitLab.Reviewers(ctx, b.ProjectID, b.IID)
		}
	}
	switch at := slices.IndexFunc(reviewers, mine); {
	case err != nil || at < 0 || wanted == (reviewers[at].State == gitlab.RequestedChanges):
		return err
	case wanted:
		return b.GitLab.SubmitReview(ctx, b.ProjectID, b.IID, gitlab.RequestedChanges)
	}
	return b.GitLab.SubmitReview(ctx, b.ProjectID, b.IID, gitlab.Reviewed)
}
