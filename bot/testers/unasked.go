package testers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/links"
)

const (
	// lateness is how old a deployment may be when a project is first looked at, and
	// allows for GitLab's clock later.
	lateness = 15 * time.Minute
	// A release that is older when Pitcrew comes back is no news.
	staleAfter = 24 * time.Hour
)

// lookJob asks whether a project has a new deployment or release that calls for testers.
type lookJob struct {
	ProjectID int64 `json:"project_id"`
}

func (lookJob) Kind() string { return "testers_look" }

func (t *Testers) lookAtProject(ctx context.Context, job lookJob) error {
	settings, _, err := t.settings(ctx, job.ProjectID)
	if err != nil {
		return err
	} else if !settings.AfterDeployment && !settings.AfterRelease {
		return t.stopPolling(ctx, job.ProjectID)
	}
	now := t.Now()
	polled := now.UnixMilli()
	if err := t.DB.GetContext(ctx, &polled, `SELECT polled_at FROM summons_polls WHERE project_id = $1`, job.ProjectID); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	isNews := func(at *time.Time) bool {
		return at != nil && at.After(time.UnixMilli(polled).Add(-lateness)) && now.Sub(*at) < staleAfter
	}
	var occasions []unaskedJob
	if settings.AfterDeployment {
		deployments, err := t.GitLab.Deployed(ctx, job.ProjectID, settings.Environment, 1)
		if err != nil && !gitlab.Hidden(err) {
			return err
		} else if len(deployments) > 0 && isNews(deployments[0].UpdatedAt) {
			occasions = append(occasions, afterDeployment(deployments[0]))
		}
	}
	if settings.AfterRelease {
		releases, err := t.GitLab.Releases(ctx, job.ProjectID, basesTried)
		if err != nil && !gitlab.Hidden(err) {
			return err
		} else if len(releases) > 0 && isNews(releases[0].ReleasedAt) {
			occasions = append(occasions, unaskedJob{Target: target{Ref: releases[0].TagName, SHA: releases[0].Commit.ID}, By: releases[0].Author.ID})
		}
	}
	for _, occasion := range occasions {
		occasion.ProjectID = job.ProjectID
		if err := t.Queue.Once(ctx, occasion.key(), occasion); err != nil {
			return err
		}
	}
	_, err = t.DB.ExecContext(ctx, `
		INSERT INTO summons_polls (project_id, polled_at) VALUES ($1, $2)
		ON CONFLICT (project_id) DO UPDATE SET polled_at = excluded.polled_at`, job.ProjectID, now.UnixMilli())
	return err
}

func (t *Testers) stopPolling(ctx context.Context, project int64) error {
	_, err := t.DB.ExecContext(ctx, `DELETE FROM summons_polls WHERE project_id = $1`, project)
	return err
}

func afterDeployment(deployment *gitlab.Deployment) unaskedJob {
	job := unaskedJob{Target: target{Ref: deployment.Ref, SHA: deployment.SHA}}
	if deployment.User != nil {
		job.By = deployment.User.ID
	}
	return job
}

// unaskedJob asks for testers to be summoned for what a GitLab user has deployed or released.
type unaskedJob struct {
	ProjectID int64  `json:"project_id"`
	Target    target `json:"target"`
	By        int64  `json:"by"`
}

func (unaskedJob) Kind() string { return "testers_unasked" }

func (j unaskedJob) key() string { return fmt.Sprint("unasked/", j.ProjectID, "/", j.Target.SHA) }

func (t *Testers) summonUnasked(ctx context.Context, job unaskedJob) error {
	project, err := t.GitLab.Project(ctx, job.ProjectID)
	if gitlab.Hidden(err) || err == nil && !t.Enrolled.Cover(project.PathWithNamespace) {
		return t.stopPolling(ctx, job.ProjectID)
	} else if err != nil {
		return err
	}
	s := summons{Request: chat.Request{Key: job.key()}, Target: job.Target, Link: links.Link{Project: project.PathWithNamespace, Name: job.Target.Ref}}
	channels, err := t.Access.Bindings.ChannelsOf(ctx, access.SubjectOf(project))
	if err != nil {
		return err
	} else if len(channels) > 0 {
		s.Request.Place.ChannelID, s.Open = channels[0], true
	}
	if job.By != 0 {
		account, err := t.People.Account(ctx, job.By)
		if err != nil {
			return err
		}
		s.Request.UserID = account.UserID
	}
	stored, nobody, err := t.summon(ctx, s, project)
	switch {
	case stored.ID != "":
		return t.Queue.Once(ctx, stored.ID, announceJob{SummonsID: stored.ID})
	case err == nil && s.Open:
		_, err = t.Chat.Send(ctx, job.key(), s.Request.Place, chat.Message{Text: nobody})
	case err == nil && s.Request.UserID != "":
		err = t.whisper(ctx, job.key(), person{ID: s.Request.UserID}, chat.Message{Text: nobody})
	}
	return chat.GiveUpIfFinal(err)
}
