package serve

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
)

// screenshotPatience is how long after its last change a merge request may yet get its screenshots.
const screenshotPatience = 24 * time.Hour

// screenshotJob brings a report's visual axis up to date. A review does not wait for the
// pipeline, which may take much longer.
type screenshotJob struct {
	subject
	Round int `json:"round"`
	// Wait has it look again and again, since no event says which merge request a branch's pipeline is for.
	Wait bool `json:"wait,omitempty"`
}

func (screenshotJob) Kind() string { return "screenshots" }

// awaitScreenshots follows a report whose visual axis is pending.
func (r *Reviews) awaitScreenshots(ctx context.Context, s subject, d dossier) error {
	if axis, _ := d.Report.Axis(config.Visual); !axis.Pending {
		return nil
	}
	return r.Queue.Once(ctx, fmt.Sprint(s.key(), "/", d.Done.Number), screenshotJob{s, d.Done.Number, true})
}

// onPipelineEnd looks at the screenshots again, since a retried job may have taken others.
func (r *Reviews) onPipelineEnd(ctx context.Context, s subject, event gitlab.Event) error {
	d, err := r.dossiers().Get(ctx, s.key())
	if _, applies := d.Report.Axis(config.Visual); err != nil || !applies {
		return err
	}
	return r.Queue.Once(ctx, s.key()+"/"+event.Key, screenshotJob{subject: s, Round: d.Done.Number})
}

func (r *Reviews) screenshots(ctx context.Context, job screenshotJob) error {
	d, err := r.dossiers().Get(ctx, job.key())
	if err != nil || d.Done.Number != job.Round {
		return err
	}
	view, err := r.Forge.Read(ctx, job.ProjectID, job.IID)
	if gitlab.Hidden(err) || err == nil && (view.State != gitlab.Opened || view.Version() != d.Report.Version || !r.Enrolled.Cover(view.Project)) {
		return nil
	} else if err != nil {
		return err
	}
	was, _ := d.Report.Axis(config.Visual)
	axis, _ := view.Revisit(ctx, d.Report).Axis(config.Visual)
	// A job that is repeated may have stored the axis, and not yet asked for it to be shown.
	if !reflect.DeepEqual(was, axis) || queue.Attempt(ctx) > 1 {
		_, err = r.dossiers().Update(ctx, job.key(), func(d *dossier) error {
			if d.Done.Number != job.Round {
				return store.Unchanged
			} else if stored, _ := d.Report.Axis(config.Visual); !reflect.DeepEqual(stored, was) {
				return queue.Snooze(soon) // another job has looked meanwhile, maybe at a later state
			}
			d.Report.SetAxis(axis)
			d.Report.Decide()
			return nil
		})
		if err == nil {
			err = r.resync(ctx, job.subject, fmt.Sprint("screenshots/", r.Now().UnixNano()))
		}
	}
	if waited := r.Now().Sub(*view.UpdatedAt); err == nil && job.Wait && axis.Pending && waited < screenshotPatience {
		return queue.Snooze(min(max(2*time.Second, waited/10), 5*time.Minute))
	}
	return err
}
