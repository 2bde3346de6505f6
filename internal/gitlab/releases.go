package gitlab

import (
	"context"
	"slices"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

type (
	// A Release is a tag that was published.
	Release = api.Release
	// A Deployment puts a commit into an environment.
	Deployment = api.Deployment
)

// Releases returns a project's last releases, newest first, without those still to come.
func (c *Client) Releases(ctx context.Context, project int64, limit int) ([]*Release, error) {
	releases, err := one(c.api.Releases.ListReleases(project, &api.ListReleasesOptions{ListOptions: upTo(limit)}, api.WithContext(ctx)))
	return slices.DeleteFunc(releases, func(release *Release) bool { return release.UpcomingRelease }), err
}

// Deployed returns the last successful deployments to an environment, or with none
// named to any, newest first.
func (c *Client) Deployed(ctx context.Context, project int64, environment string, limit int) ([]*Deployment, error) {
	options := &api.ListProjectDeploymentsOptions{
		ListOptions: upTo(limit), Environment: ifSet(environment), Status: new(Success), OrderBy: new("finished_at"), Sort: new("desc"),
	}
	return one(c.api.Deployments.ListProjectDeployments(project, options, api.WithContext(ctx)))
}

// Resolve returns the commit that a branch or tag points to.
func (c *Client) Resolve(ctx context.Context, project int64, ref string) (string, error) {
	commit, err := one(c.api.Commits.GetCommit(project, ref, &api.GetCommitOptions{Stats: new(false)}, api.WithContext(ctx)))
	if err != nil {
		return "", err
	}
	return commit.ID, nil
}

// CommitsSince returns up to limit of the commits that head has and base lacks, newest
// first. With no base, it returns the last ones.
func (c *Client) CommitsSince(ctx context.Context, project int64, base, head string, limit int) ([]*Commit, error) {
	if base != "" {
		head = base + ".." + head
	}
	return list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*Commit, *api.Response, error) {
		return c.api.Commits.ListCommits(project, &api.ListCommitsOptions{ListOptions: upTo(limit), RefName: &head}, page...)
	})
}

// MergedSince returns up to limit merge requests that may have been merged since then, newest first.
func (c *Client) MergedSince(ctx context.Context, project int64, since time.Time, limit int) ([]*ListedMergeRequest, error) {
	options := &api.ListProjectMergeRequestsOptions{ListOptions: upTo(limit), State: new(Merged), UpdatedAfter: &since, OrderBy: new("updated_at")}
	return list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*ListedMergeRequest, *api.Response, error) {
		return c.api.MergeRequests.ListProjectMergeRequests(project, options, page...)
	})
}
