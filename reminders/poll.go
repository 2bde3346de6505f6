package reminders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/gitlab"
)

const (
	// pollOverlap is allowed between GitLab's clock and ours.
	pollOverlap = time.Minute
	// With more new pipelines than maxPipelines, all of a project's merge requests are read again.
	maxPipelines = 1000
	// thumbsWatched is how many merge requests one page of a list holds.
	thumbsWatched = 100
)

// pollJob looks for what moves no merge request's updated_at, and so escapes the sweep:
// pipelines and thumbs.
type pollJob struct{}

func (pollJob) Kind() string { return "poll_reviews" }

// poll takes one request for each project with something to review, two where thumbs count.
func (r *Reminders) poll(ctx context.Context, _ pollJob) error {
	var projects []struct {
		ID     int64  `db:"project_id"`
		Path   string `db:"project"`
		Thumbs int64  `db:"thumbs"`
	}
	if err := r.DB.SelectContext(ctx, &projects, `
		SELECT project_id, max(project) AS project, max(thumbs) AS thumbs FROM followed
		WHERE state = $1 AND NOT draft GROUP BY project_id`, gitlab.Opened); err != nil {
		return err
	}
	return each(len(projects), func(i int) error {
		p := projects[i]
		if !r.Enrolled.Cover(p.Path) {
			return nil
		}
		err := r.pollPipelines(ctx, p.ID)
		if err == nil && p.Thumbs >= 0 {
			err = r.pollThumbs(ctx, p.ID)
		}
		if err != nil && !gitlab.Hidden(err) {
			return fmt.Errorf("poll %s: %w", p.Path, err)
		}
		return nil
	})
}

// each calls do with 0 to n-1, a few at a time. One failure does not stop the rest.
func each(n int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func (r *Reminders) pollPipelines(ctx context.Context, project int64) error {
	now := r.Now()
	var last struct {
		Polled int64 `db:"polled"`
		Read   int64 `db:"read"`
	}
	if err := r.DB.GetContext(ctx, &last, `
		SELECT coalesce((SELECT polled_at FROM pipeline_polls WHERE project_id = $1), 0) AS polled, coalesce(min(read_at), $3) AS read
		FROM followed WHERE state = $2 AND project_id = $1`, project, gitlab.Opened, millis(now)); err != nil {
		return err
	}
	filter := gitlab.PipelineFilter{UpdatedAfter: time.UnixMilli(max(last.Polled, last.Read)).Add(-pollOverlap)}
	pipelines, err := r.GitLab.Pipelines(ctx, project, filter, maxPipelines)
	if err != nil && !gitlab.Hidden(err) { // or the project has no CI
		return err
	}
	var rows []row
	if len(pipelines) > 0 {
		if rows, err = r.openRows(ctx, project); err != nil {
			return err
		}
	}
	for _, row := range rows {
		at := slices.IndexFunc(pipelines, row.isOutdatedBy)
		if at < 0 && len(pipelines) < maxPipelines {
			continue
		}
		news := pipelines[max(at, 0)]
		if err := r.readAgain(ctx, fmt.Sprint("pipeline/", news.ID, "/", news.Status, "/", news.UpdatedAt.UnixMilli()), row.ref); err != nil {
			return err
		}
	}
	_, err = r.DB.ExecContext(ctx, `
		INSERT INTO pipeline_polls (project_id, polled_at) VALUES ($1, $2)
		ON CONFLICT (project_id) DO UPDATE SET polled_at = excluded.polled_at`, project, millis(now))
	return err
}

func (row row) isOutdatedBy(pipeline *gitlab.PipelineInfo) bool {
	iid, _ := gitlab.MergeRequestOfRef(pipeline.Ref)
	return (pipeline.SHA == row.SHA || iid == row.IID) &&
		(pipeline.ID > row.PipelineID || pipeline.ID == row.PipelineID && pipeline.Status != row.PipelineStatus)
}

// readAgain queues a reading, and has a digest that comes sooner take its own.
func (r *Reminders) readAgain(ctx context.Context, key string, at ref) error {
	if _, err := r.DB.ExecContext(ctx, `UPDATE followed SET listing = '' WHERE project_id = $1 AND iid = $2`, at.ProjectID, at.IID); err != nil {
		return err
	}
	return r.Queue.Once(ctx, key+"/"+at.String(), reconcileJob{ref: at})
}

// pollThumbs looks at the merge requests that have changed last. The rest wait for the audit.
func (r *Reminders) pollThumbs(ctx context.Context, project int64) error {
	listed, err := r.GitLab.OpenMergeRequests(ctx, project, thumbsWatched)
	if err != nil {
		return err
	}
	rows, err := r.openRows(ctx, project)
	for _, row := range rows {
		if slices.ContainsFunc(listed, func(request *gitlab.ListedMergeRequest) bool {
			return request.IID == row.IID && request.Upvotes != row.Thumbs
		}) {
			err = errors.Join(err, r.Queue.Ensure(ctx, reconcileJob{ref: row.ref}))
		}
	}
	return err
}

// onPipeline finds a pipeline's merge requests, which a branch's pipeline does not name.
func (r *Reminders) onPipeline(ctx context.Context, event gitlab.Event) error {
	var refs []ref
	err := r.DB.SelectContext(ctx, &refs, `SELECT project_id, iid FROM followed WHERE state = $1 AND project_id = $2 AND (iid = $3 OR sha = $4)`,
		gitlab.Opened, event.ProjectID, event.IID, event.SHA)
	for _, at := range refs {
		err = errors.Join(err, r.readAgain(ctx, event.Key, at))
	}
	return err
}
