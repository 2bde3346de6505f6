package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/links"
)

const (
	// A project whose webhook was heard within hookTrust is polled only at every
	// hookedPolls-th turn, for the events that were lost.
	hookTrust   = 24 * time.Hour
	hookedPolls = 10
	// pollOverlap allows for GitLab's clock.
	pollOverlap      = 2 * time.Minute
	pipelinesPerPoll = 100
)

func (t *Triage) onPipeline(ctx context.Context, event gitlab.Event) error {
	var channels []string
	err := t.DB.SelectContext(ctx, &channels, `UPDATE watches SET hooked_at = $1 WHERE project_id = $2 RETURNING channel_id`, t.Now().UnixMilli(), event.ProjectID)
	if err != nil || len(channels) == 0 || event.Status != gitlab.Failed {
		return err
	}
	return t.Queue.Once(ctx, event.Key, watchedPipeline{ProjectID: event.ProjectID, PipelineID: event.ID})
}

type watchSweep struct{}

func (watchSweep) Kind() string { return "watch_sweep" }

func (t *Triage) pollWatches(ctx context.Context, _ watchSweep) error {
	var due []watch
	now := t.Now()
	err := t.DB.SelectContext(ctx, &due, `SELECT * FROM watches WHERE hooked_at < $1 OR polled_at < $2`,
		now.Add(-hookTrust).UnixMilli(), now.Add(-hookedPolls*t.PollInterval).UnixMilli())
	for _, w := range due {
		if t.Enrolled.Cover(w.Path) {
			err = errors.Join(err, t.Queue.Ensure(ctx, watchPoll{ProjectID: w.ProjectID}))
		}
	}
	return err
}

// watchPoll asks for a project's newly failed pipelines to be found.
type watchPoll struct {
	ProjectID int64 `json:"project_id"`
}

func (watchPoll) Kind() string { return "watch_poll" }

func (t *Triage) pollProject(ctx context.Context, job watchPoll) error {
	now := t.Now()
	var polled int64
	if err := t.DB.GetContext(ctx, &polled, `SELECT coalesce(min(polled_at), 0) FROM watches WHERE project_id = $1`, job.ProjectID); err != nil || polled == 0 {
		return err
	}
	filter := gitlab.PipelineFilter{Status: gitlab.Failed, UpdatedAfter: time.UnixMilli(polled).Add(-pollOverlap)}
	pipelines, err := t.GitLab.Pipelines(ctx, job.ProjectID, filter, pipelinesPerPoll)
	if err != nil && !gitlab.Hidden(err) {
		return err
	}
	for _, pipeline := range slices.Backward(pipelines) {
		if err := t.Queue.Once(ctx, failureKey(pipeline.ID, pipeline.UpdatedAt), watchedPipeline{ProjectID: job.ProjectID, PipelineID: pipeline.ID}); err != nil {
			return err
		}
	}
	_, err = t.DB.ExecContext(ctx, `UPDATE watches SET polled_at = $1 WHERE project_id = $2`, now.UnixMilli(), job.ProjectID)
	return err
}

// failureKey tells a pipeline's failures apart: after a retry it may fail again.
func failureKey(pipelineID int64, at *time.Time) string {
	return fmt.Sprint(pipelineID, "/", at)
}

// watchedPipeline asks for a pipeline to be explained wherever it is watched.
type watchedPipeline struct {
	ProjectID  int64 `json:"project_id"`
	PipelineID int64 `json:"pipeline_id"`
}

func (watchedPipeline) Kind() string { return "watch_pipeline" }

func (t *Triage) checkPipeline(ctx context.Context, job watchedPipeline) error {
	project, err := t.GitLab.Project(ctx, job.ProjectID)
	var pipeline *gitlab.Pipeline
	if err == nil {
		pipeline, err = t.GitLab.Pipeline(ctx, job.ProjectID, job.PipelineID)
	}
	switch {
	case gitlab.Hidden(err):
		return nil
	case err != nil:
		return err
	case pipeline.Status != gitlab.Failed || pipeline.Source == "parent_pipeline" || pipeline.Source == gitlab.External || !t.Enrolled.Cover(project.PathWithNamespace):
		return nil // a child pipeline is explained with its parent
	}
	var watches []watch
	err = t.DB.SelectContext(ctx, &watches, `SELECT * FROM watches WHERE project_id = $1`, job.ProjectID)
	for _, w := range watches {
		if !w.covers(pipeline.Ref, project.DefaultBranch) || pipeline.UpdatedAt != nil && pipeline.UpdatedAt.UnixMilli() < w.CreatedAt {
			continue
		}
		request := chat.Request{Key: "watch/" + w.ChannelID, Place: chat.Place{ChannelID: w.ChannelID}}
		if w.needsConfirming(project) { // it has been closed since; the channel is asked once
			request.Key += fmt.Sprint("/", w.ProjectID, "/", w.CreatedAt)
			if failure := t.askToConfirm(ctx, request, w); !chat.Final(failure) {
				err = errors.Join(err, failure)
			}
			continue
		}
		explain := linkJob{
			Request: request,
			Link:    links.Link{Kind: links.Pipeline, Project: project.PathWithNamespace, ID: pipeline.ID},
			Quiet:   true,
		}
		err = errors.Join(err, t.Queue.Once(ctx, w.ChannelID+"/"+failureKey(pipeline.ID, pipeline.UpdatedAt), explain))
	}
	return err
}
