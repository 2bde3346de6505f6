package reminders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
)

const (
	// maxOpen is how many open merge requests of one project are listed.
	maxOpen = 20_000
	// What is stored of a project that is out of reach is dropped after keepUnreachable.
	keepUnreachable = 30 * 24 * time.Hour
)

// An audit vouches that a project's records were current a moment ago.
type audit struct {
	*project
	// roles are those of the members who had a turn then.
	roles map[int64]gitlab.Role
}

// audit compares a project's records with GitLab's lists, and reads again those that
// differ. So no digest names what was settled, deleted or turned off, even if it is the
// first job after an outage. It returns nil for a project that is out of reach.
func (r *Reminders) audit(ctx context.Context, id int64, since time.Time) (*audit, error) {
	return r.audits.get(id, since, r.Now, func() (*audit, error) {
		p, err := r.project(ctx, id, r.Now())
		if err != nil {
			return nil, err
		} else if p == nil {
			return nil, r.abandon(ctx, id)
		}
		if err := r.refresh(ctx, p); err != nil {
			return nil, err
		}
		var people []int64
		if err := r.DB.SelectContext(ctx, &people, `SELECT DISTINCT gitlab_id FROM turns WHERE project_id = $1`, id); err != nil {
			return nil, err
		}
		roles, err := r.GitLab.Roles(ctx, id, people)
		return &audit{project: p, roles: roles}, err
	})
}

func (r *Reminders) refresh(ctx context.Context, p *project) error {
	if err := r.pollPipelines(ctx, p.ID); err != nil {
		return err
	}
	listed, err := r.GitLab.OpenMergeRequests(ctx, p.ID, maxOpen)
	if err != nil && !gitlab.Hidden(err) {
		return err
	}
	listings := map[int64]string{}
	for _, request := range listed {
		listings[request.IID] = p.listing(request)
	}
	rows, err := r.openRows(ctx, p.ID)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row row) bool { return row.Listing != "" && row.Listing == listings[row.IID] })
	return each(len(rows), func(i int) error {
		// The job sees to the posts.
		job := reconcileJob{ref: rows[i].ref}
		if err := r.Queue.Add(ctx, job); err != nil {
			return err
		}
		defer r.lock(job.ref)()
		_, err := r.observe(ctx, p, job)
		return err
	})
}

func (r *Reminders) abandon(ctx context.Context, project int64) error {
	rows, err := r.openRows(ctx, project)
	for _, row := range rows {
		if r.Now().Sub(time.UnixMilli(row.ReadAt)) > keepUnreachable {
			err = errors.Join(err, r.forget(ctx, row.ref))
		}
	}
	return err
}

// A duty is a merge request that waits for someone.
type duty struct {
	record
	project *project
}

// duties returns what waits for a person in the projects that they may read, oldest
// first, from audits made after since. Beside an error it returns those of the other projects.
func (r *Reminders) duties(ctx context.Context, person identity.Account, since time.Time) (duties []duty, failure error) {
	var projects []int64
	if err := r.DB.SelectContext(ctx, &projects, `SELECT DISTINCT project_id FROM turns WHERE gitlab_id = $1`, person.GitLabID); err != nil {
		return nil, err
	}
	for _, id := range projects {
		found, err := r.dutiesIn(ctx, id, person, since)
		if duties = append(duties, found...); err != nil {
			failure = errors.Join(failure, fmt.Errorf("check project %d: %w", id, err))
		}
	}
	slices.SortFunc(duties, func(a, b duty) int {
		return cmp.Or(a.ReadyAt.Compare(b.ReadyAt), cmp.Compare(a.Project, b.Project), cmp.Compare(a.IID, b.IID))
	})
	return duties, failure
}

func (r *Reminders) dutiesIn(ctx context.Context, project int64, person identity.Account, since time.Time) (duties []duty, err error) {
	checked, err := r.audit(ctx, project, since)
	if checked == nil || err != nil {
		return nil, err
	}
	role, known := checked.roles[person.GitLabID]
	if !known { // their turn may be newer than the audit
		if role, err = r.GitLab.Role(ctx, project, person.GitLabID); err != nil {
			return nil, err
		}
	}
	if !person.Active || !checked.readableBy(role) {
		return nil, nil
	}
	var refs []ref
	if err := r.DB.SelectContext(ctx, &refs, `SELECT project_id, iid FROM turns WHERE gitlab_id = $1 AND project_id = $2`, person.GitLabID, project); err != nil {
		return nil, err
	}
	for _, at := range refs {
		rec, err := r.records().Get(ctx, at.String())
		if err != nil {
			return nil, err
		} else if rec.TurnOf(person.GitLabID) != nil {
			duties = append(duties, duty{rec, checked.project})
		}
	}
	return duties, nil
}
