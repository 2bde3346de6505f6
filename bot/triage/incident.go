package triage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/bot/triage/explain"
	"pitcrew/bot/triage/history"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/signatures"
)

// An incident is one infrastructure failure in incidentProjects projects within
// incidentWindow. It clears after a window without another, once a job has passed in
// one of those projects; with no such proof, after incidentSilence.
const (
	incidentProjects = 3
	incidentWindow   = 15 * time.Minute
	incidentSilence  = 2 * time.Hour
	runnersNamed     = 10
)

type incident struct {
	ID        string `db:"id"`
	Signature string `db:"signature"`
	Category  string `db:"category"`
	PostID    string `db:"post_id"`
	OpenedAt  int64  `db:"opened_at"`
	ClearedAt int64  `db:"cleared_at"`
}

type infrastructureFailure struct {
	JobID      int64  `db:"job_id"`
	ProjectID  int64  `db:"project_id"`
	Runner     string `db:"runner"`
	FinishedAt int64  `db:"finished_at"`
}

// observeJob asks for a failure that nobody has asked about to be counted.
type observeJob struct {
	ProjectID int64 `json:"project_id"`
	JobID     int64 `json:"job_id"`
}

func (observeJob) Kind() string { return "incident_observe" }

func (t *Triage) observeJob(ctx context.Context, job observeJob) error {
	failed, err := t.GitLab.Job(ctx, job.ProjectID, job.JobID)
	var failure explain.Failure
	if err == nil && failed.Status == gitlab.Failed {
		failure, err = t.Explainer.Job(ctx, failed)
	}
	if err != nil && !gitlab.Hidden(err) {
		return err
	}
	return t.noteFailure(ctx, failure)
}

// noteFailure counts a fresh infrastructure failure, and opens or joins an incident.
func (t *Triage) noteFailure(ctx context.Context, f explain.Failure) error {
	since := t.Now().Add(-incidentWindow).UnixMilli()
	if f.Owner != signatures.Infrastructure || f.Signature == "" || f.Job.ID == 0 || f.Job.FinishedAt.UnixMilli() < since {
		return nil
	}
	for _, job := range append([]explain.Job{f.Job}, f.Others...) {
		if _, err := t.DB.ExecContext(ctx, `
			INSERT INTO infrastructure_failures (job_id, project_id, signature, runner, finished_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`, job.ID, job.ProjectID, f.Signature, job.Runner, job.FinishedAt.UnixMilli()); err != nil {
			return err
		}
	}
	var projects int
	err := t.DB.GetContext(ctx, &projects, `
		SELECT count(DISTINCT project_id) FROM infrastructure_failures
		WHERE signature = $1 AND finished_at >= $2 AND incident_id = ''`, f.Signature, since)
	if err == nil && projects >= incidentProjects {
		_, err = t.DB.ExecContext(ctx, `INSERT INTO incidents (id, signature, category, opened_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			chat.ShortID(fmt.Sprint("incident/", f.Job.ID)), f.Signature, string(f.Category), t.Now().UnixMilli())
	}
	if err != nil {
		return err
	}
	var id string
	err = t.DB.GetContext(ctx, &id, `SELECT id FROM incidents WHERE signature = $1 AND cleared_at = 0`, f.Signature)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := t.DB.ExecContext(ctx, `
		UPDATE infrastructure_failures SET incident_id = $1 WHERE signature = $2 AND finished_at >= $3 AND incident_id = ''`,
		id, f.Signature, since); err != nil {
		return err
	}
	return t.Queue.Add(ctx, incidentNews{IncidentID: id, JobID: f.Job.ID})
}

// incidentOf returns the open incident that a job is part of. Of other projects it
// holds only their number.
func (t *Triage) incidentOf(ctx context.Context, jobID int64) (history.Finding, error) {
	var row struct {
		PostID   string `db:"post_id"`
		Projects int    `db:"projects"`
	}
	err := t.DB.GetContext(ctx, &row, `
		SELECT post_id, (SELECT count(DISTINCT project_id) FROM infrastructure_failures WHERE incident_id = incidents.id) AS projects
		FROM incidents JOIN infrastructure_failures ON incident_id = id WHERE job_id = $1 AND cleared_at = 0`, jobID)
	if errors.Is(err, sql.ErrNoRows) {
		return history.Finding{}, nil
	}
	finding := history.Finding{Kind: history.Incident, Projects: row.Projects}
	if row.PostID != "" {
		finding.Proof = t.Chat.Permalink(row.PostID)
	}
	return finding, err
}

func (t *Triage) incident(ctx context.Context, id string) (found incident, failures []infrastructureFailure, err error) {
	if err := t.DB.GetContext(ctx, &found, `SELECT * FROM incidents WHERE id = $1`, id); err != nil {
		return found, nil, err
	}
	err = t.DB.SelectContext(ctx, &failures, `
		SELECT job_id, project_id, runner, finished_at FROM infrastructure_failures WHERE incident_id = $1 ORDER BY finished_at DESC`, id)
	return found, failures, err
}

type incidentSweep struct{}

func (incidentSweep) Kind() string { return "incident_sweep" }

func (t *Triage) clearIncidents(ctx context.Context, _ incidentSweep) error {
	var open []string
	err := t.DB.SelectContext(ctx, &open, `SELECT id FROM incidents WHERE cleared_at = 0`)
	for _, id := range open {
		err = errors.Join(err, t.clearIfOver(ctx, id))
	}
	return err
}

func (t *Triage) clearIfOver(ctx context.Context, id string) error {
	_, failures, err := t.incident(ctx, id)
	if err != nil || len(failures) == 0 {
		return err
	}
	last := time.UnixMilli(failures[0].FinishedAt)
	quiet := t.Now().Sub(last)
	if quiet < incidentWindow {
		return nil
	}
	proven := slices.ContainsFunc(failures[:min(len(failures), 2*incidentProjects)], func(failure infrastructureFailure) bool {
		passed, _ := t.GitLab.RecentJobs(ctx, failure.ProjectID, gitlab.Success) // unread is unproven
		return slices.ContainsFunc(passed, func(job *gitlab.Job) bool { return job.StartedAt != nil && job.StartedAt.After(last) })
	})
	if !proven && quiet < incidentSilence {
		return nil
	}
	return t.Queue.Once(ctx, id, incidentEnd{IncidentID: id, Proven: proven})
}
