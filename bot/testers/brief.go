package testers

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

const (
	commitsRead      = 500
	commitsUnbounded = 20 // where there is no release or summons to start from
	basesTried       = 3
	pipelinesRead    = 5
	deploymentsRead  = 50
	titleChars       = 120
)

// A brief says what to test. It is for those who may read the project.
type brief struct {
	// Since names what the changes follow, and is empty if nothing was found.
	Since      string   `json:"since,omitempty"`
	CompareURL string   `json:"compare_url,omitempty"`
	Changes    []change `json:"changes,omitempty"`
	// Cut is set where older changes are left out.
	Cut bool `json:"cut,omitempty"`

	Environment    string `json:"environment,omitempty"`
	EnvironmentURL string `json:"environment_url,omitempty"`
	// Runs is the environment's commit.
	Runs string `json:"runs,omitempty"`

	PipelineStatus string `json:"pipeline_status,omitempty"`
	PipelineURL    string `json:"pipeline_url,omitempty"`

	// Unread names the parts that GitLab did not give.
	Unread []string `json:"unread,omitempty"`
}

// A change is a merge request, or a commit that came without one.
type change struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// brief never fails: testers can start without a part of it.
func (t *Testers) brief(ctx context.Context, project *gitlab.Project, at target, environment string) brief {
	var (
		b      brief
		group  sync.WaitGroup
		failed [3]error
	)
	group.Go(func() { failed[0] = t.readChanges(ctx, project, at, &b) })
	group.Go(func() { failed[1] = t.readEnvironment(ctx, project.ID, at, environment, &b) })
	group.Go(func() { failed[2] = t.readPipeline(ctx, project.ID, at, &b) })
	group.Wait()
	for i, part := range []string{"the changes", "the environment", "the pipeline"} {
		if failed[i] != nil {
			b.Unread = append(b.Unread, part)
		}
	}
	return b
}

func (t *Testers) readPipeline(ctx context.Context, project int64, at target, b *brief) error {
	pipelines, err := t.GitLab.Pipelines(ctx, project, gitlab.PipelineFilter{SHA: at.SHA}, pipelinesRead)
	if len(pipelines) > 0 {
		// Statuses from outside count only where GitLab's own CI has not run.
		own := max(0, slices.IndexFunc(pipelines, func(p *gitlab.PipelineInfo) bool { return p.Source != gitlab.External }))
		b.PipelineStatus, b.PipelineURL = pipelines[own].Status, pipelines[own].WebURL
	}
	return err
}

// readEnvironment names the project's own environment, or else one that runs the commit,
// or else one that follows its branch.
func (t *Testers) readEnvironment(ctx context.Context, project int64, at target, named string, b *brief) error {
	deployments, err := t.GitLab.Deployed(ctx, project, named, deploymentsRead)
	var exact, near *gitlab.Deployment
	seen := map[string]bool{}
	for _, deployment := range deployments {
		if deployment.Environment == nil || seen[deployment.Environment.Name] {
			continue // only the last one is what runs there
		}
		seen[deployment.Environment.Name] = true
		if deployment.SHA == at.SHA {
			exact = cmp.Or(exact, deployment)
		} else if named != "" || deployment.Ref == at.Ref {
			near = cmp.Or(near, deployment)
		}
	}
	if found := cmp.Or(exact, near); found != nil {
		b.Environment, b.Runs = t.Redact(found.Environment.Name), found.SHA
		if address, err := url.Parse(found.Environment.ExternalURL); err == nil && (address.Scheme == "https" || address.Scheme == "http") {
			address.User = nil
			b.EnvironmentURL = t.Redact(address.String())
		}
	}
	return err
}

func (t *Testers) readChanges(ctx context.Context, project *gitlab.Project, at target, b *brief) error {
	from, err := t.base(ctx, project.ID, at)
	if err != nil {
		return err
	}
	limit := commitsUnbounded
	if from.revision != "" {
		limit, b.Since = commitsRead, from.name
		b.CompareURL = fmt.Sprintf("%s/-/compare/%s...%s", project.WebURL, url.PathEscape(from.revision), at.SHA)
	}
	commits, err := t.GitLab.CommitsSince(ctx, project.ID, from.revision, at.SHA, limit)
	if err != nil || len(commits) == 0 {
		return err
	}
	oldest := slices.MinFunc(commits, func(a, b *gitlab.Commit) int { return a.CommittedDate.Compare(*b.CommittedDate) })
	merged, err := t.GitLab.MergedSince(ctx, project.ID, oldest.CommittedDate.Add(-time.Hour), limit)
	if err != nil {
		return err
	}
	b.Changes, b.Cut = changesIn(at.SHA, commits, merged), len(commits) == limit
	for i, c := range b.Changes {
		b.Changes[i].Title = wording.Clip(t.Redact(c.Title), titleChars)
	}
	return nil
}

// changesIn returns the merge requests among commits, and what was pushed straight to the branch.
func changesIn(head string, commits []*gitlab.Commit, merged []*gitlab.ListedMergeRequest) []change {
	requests, firstParent := map[string]*gitlab.ListedMergeRequest{}, map[string]string{}
	for _, request := range merged {
		requests[mergedAs(request)] = request
	}
	for _, commit := range commits {
		if len(commit.ParentIDs) > 0 {
			firstParent[commit.ID] = commit.ParentIDs[0]
		}
	}
	onBranch := map[string]bool{}
	for sha := head; sha != "" && !onBranch[sha]; sha = firstParent[sha] {
		onBranch[sha] = true
	}
	var changes []change
	for _, commit := range commits {
		if request := requests[commit.ID]; request != nil {
			if strings.HasPrefix(request.SourceBranch, gitlab.FixBranchPrefix) && !onBranch[commit.ID] {
				continue // a part of the merge request that it mended
			}
			changes = append(changes, change{fmt.Sprint("!", request.IID), request.Title, request.WebURL})
		} else if onBranch[commit.ID] {
			changes = append(changes, change{commit.ShortID, commit.Title, commit.WebURL})
		}
	}
	return changes
}

// A base is where a list of changes starts.
type base struct{ revision, name string }

// base returns the later of the last summons and the last release that the commit
// follows. A merge request that has had no summons starts at its target.
func (t *Testers) base(ctx context.Context, project int64, at target) (base, error) {
	var candidates []base
	summoned, err := t.summonedBefore(ctx, project, at)
	if err != nil {
		return base{}, err
	}
	for _, sha := range summoned {
		candidates = append(candidates, base{sha, "the last summons"})
	}
	var latest base
	if at.Into != "" {
		latest = base{at.Into, markdown.Code(t.Redact(at.Into))}
	} else {
		releases, err := t.GitLab.Releases(ctx, project, basesTried+1)
		if err != nil && !gitlab.Hidden(err) {
			return base{}, err
		}
		for _, release := range releases {
			candidates = append(candidates, base{release.Commit.ID, markdown.Code(t.Redact(release.TagName))})
		}
	}
	var latestSHA string
	for _, candidate := range candidates {
		if candidate.revision == at.SHA || candidate.revision == "" {
			continue
		}
		better, err := t.GitLab.Contains(ctx, project, at.SHA, candidate.revision)
		if better && latestSHA != "" {
			better, err = t.GitLab.Contains(ctx, project, candidate.revision, latestSHA)
		}
		if better {
			latest, latestSHA = candidate, candidate.revision
		} else if ctx.Err() != nil {
			return base{}, err // other errors are of commits that a force push has removed
		}
	}
	return latest, nil
}
