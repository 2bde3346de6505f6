package reminders

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
)

// A project is an enrolled one, with its settings.
type project struct {
	*gitlab.Project
	settings config.ProjectReminders
	// problem says what is wrong with its settings file, if anything.
	problem string
}

// project returns a project as it was after since. It returns nil for one that
// is hidden from the bot, archived or no longer enrolled.
func (r *Reminders) project(ctx context.Context, id int64, since time.Time) (*project, error) {
	return r.projects.get(id, since, r.Now, func() (*project, error) {
		found, err := r.GitLab.Project(ctx, id)
		if gitlab.Hidden(err) || err == nil && (found.Archived || !r.Enrolled.Cover(found.PathWithNamespace)) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		p := &project{Project: found}
		settings, err := r.GitLab.Settings(ctx, id)
		if errors.As(err, &gitlab.SettingsError{}) {
			p.problem = err.Error()
		} else if err != nil {
			return nil, err
		}
		// A typo elsewhere in the file must not turn reminders on again, or lower the quorum.
		lastGood := store.Collection[config.ProjectReminders]{In: r.Documents, Name: "reminder_settings"}
		p.settings, err = lastGood.Update(ctx, ref{ProjectID: id}.String(), func(stored *config.ProjectReminders) error {
			if p.problem != "" && stored.Quorum > 0 || reflect.DeepEqual(*stored, settings.Reminders) {
				return store.Unchanged
			}
			*stored = settings.Reminders
			return nil
		})
		return p, err
	})
}

// readableBy reports whether someone with this role may read the project's merge
// requests. An internal project counts as private, as it does for logs.
func (p *project) readableBy(role gitlab.Role) bool {
	return role >= gitlab.Reporter || p.Visibility == "public" && p.MergeRequestsAccessLevel == "enabled"
}

// recent shares what was looked up about each project among the jobs that need it.
type recent[T any] struct{ entries sync.Map }

type recentEntry[T any] struct {
	sync.Mutex
	value T
	at    time.Time
}

// get returns a value whose loading began after since.
func (c *recent[T]) get(project int64, since time.Time, now func() time.Time, load func() (T, error)) (T, error) {
	stored, _ := c.entries.LoadOrStore(project, &recentEntry[T]{})
	entry := stored.(*recentEntry[T])
	entry.Lock()
	defer entry.Unlock()
	if began := now(); !entry.at.After(since) || entry.at.After(began) {
		value, err := load()
		if err != nil {
			return value, err
		}
		entry.value, entry.at = value, began
	}
	return entry.value, nil
}
