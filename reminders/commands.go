package reminders

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/identity"
	"pitcrew/internal/queue"
	"pitcrew/parsers/dates"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

// listJob asks for all that waits for someone, in a direct message.
type listJob struct {
	Key      string `json:"key"`
	UserID   string `json:"user_id"`
	GitLabID int64  `json:"gitlab_id"`
}

func (listJob) Kind() string { return "list_reviews" }

func (r *Reminders) reviewsCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Args != "" {
		return chat.Reply{}, chat.ErrUsage
	}
	user, err := r.People.GitLabUser(ctx, request.UserID)
	if user == nil {
		return r.unknownAccount(), err
	}
	err = r.Queue.Once(ctx, request.Key, listJob{Key: request.Key, UserID: request.UserID, GitLabID: user.ID})
	if request.Direct {
		return chat.Reply{}, err
	}
	return chat.Say("Your list comes in a direct message."), err
}

func (r *Reminders) unknownAccount() chat.Reply {
	return chat.Whisper("I do not know your GitLab account, so I cannot remind you. Send %s.", r.Chat.Typed("link GITLAB-USERNAME"))
}

// sendList leaves nothing out for a snooze or a setting, and counts no ping.
func (r *Reminders) sendList(ctx context.Context, job listJob) error {
	now := r.Now()
	person, err := r.People.Account(ctx, job.GitLabID)
	var duties []duty
	if err == nil {
		duties, err = r.duties(ctx, person, now)
	}
	if err != nil && queue.Attempt(ctx) < 3 {
		return err
	}
	var listed []record
	for _, d := range duties[:min(len(duties), maxListed)] {
		listed = append(listed, d.record)
	}
	message := chat.Message{Text: "Nothing waits for you."}
	if len(listed) > 0 {
		message = r.list(job.GitLabID, listed, len(duties)-len(listed), now)
	}
	if err != nil {
		message.Text = "I could not check all your projects: GitLab is not answering. Please ask again in a while. In the others:\n\n" + message.Text
	}
	_, err = r.Chat.Tell(ctx, job.Key+"/reviews", job.UserID, message)
	return err
}

func (r *Reminders) remindersCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	user, err := r.Chat.User(ctx, request.UserID)
	if err != nil {
		return chat.Reply{}, err
	}
	c := choice{UserID: user.ID}
	if err := r.DB.GetContext(ctx, &c, `SELECT * FROM reminder_choices WHERE user_id = $1`, user.ID); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return chat.Reply{}, err
	}
	switch args := strings.TrimRight(wording.OneLine(strings.ToLower(request.Args)), ".!"); {
	case args == "":
		return r.describe(ctx, user, c)
	case args == "off":
		c.Off = true
	case args == "on":
		c.Off = false
		if _, err := r.DB.ExecContext(ctx, `DELETE FROM snoozes WHERE user_id = $1`, user.ID); err != nil {
			return chat.Reply{}, err
		}
	case strings.HasPrefix(args, "at ") || strings.ContainsAny(args[:1], "0123456789"):
		var valid bool
		if c.Schedule, valid = readSchedule(strings.TrimPrefix(args, "at ")); !valid {
			return chat.Whisper("Nothing has changed: I cannot read that time. Send, for example, %s, or for days of your own a cron expression: %s.",
				r.Chat.Typed("reminders at 10:30"), r.Chat.Typed("reminders at 30 10 * * sun-thu")), nil
		}
		c.Off = false
	default:
		return chat.Reply{}, chat.ErrUsage
	}
	if _, err := r.DB.NamedExecContext(ctx, `
		INSERT INTO reminder_choices (user_id, schedule, turned_off) VALUES (:user_id, :schedule, :turned_off)
		ON CONFLICT (user_id) DO UPDATE SET schedule = excluded.schedule, turned_off = excluded.turned_off`, c); err != nil {
		return chat.Reply{}, err
	}
	if err := r.DB.SetValue(ctx, lastChoiceName, request.Key); err != nil {
		return chat.Reply{}, err
	}
	return r.describe(ctx, user, c)
}

// readSchedule reads a time of day, or a whole cron expression.
func readSchedule(typed string) (schedule string, valid bool) {
	if hour, minute, err := dates.Clock(typed); err == nil {
		return fmt.Sprint(minute, " ", hour), true
	}
	var whole config.Schedule
	err := whole.UnmarshalText([]byte(strings.Trim(typed, "`\"'")))
	return string(whole), err == nil
}

// describe says when the next digest can come, in words that show a wrong time zone.
func (r *Reminders) describe(ctx context.Context, user chat.User, c choice) (chat.Reply, error) {
	if c.Off {
		return chat.Whisper("Your daily reminders are off. %s still lists what waits for you, and %s turns them on.",
			r.Chat.Typed("reviews"), r.Chat.Typed("reminders on")), nil
	}
	account, err := r.People.GitLabUser(ctx, user.ID)
	if err != nil {
		return chat.Reply{}, err
	}
	from, note, err := r.pausedUntil(ctx, user)
	if err != nil {
		return chat.Reply{}, err
	}
	if account == nil {
		note = r.unknownAccount().Text
	}
	zone := r.People.ZoneOf(user)
	next := r.calendar(c).Next(from.In(zone))
	if next.IsZero() {
		return chat.Whisper("Your reminders are on, but none falls within a year. Send, for example, %s.", r.Chat.Typed("reminders at 10:30")), nil
	}
	return chat.Whisper("I remind you at %s, %s time, on working days when something waits for you. The next such day is %s. %s",
		next.Format("15:04"), markdown.Code(zone.String()), dates.Format(next, r.Now()), note), nil
}

// pausedUntil returns the time before which someone gets no more digests.
func (r *Reminders) pausedUntil(ctx context.Context, user chat.User) (until time.Time, note string, err error) {
	now := r.Now().In(r.People.ZoneOf(user))
	var snoozed, sent int64
	away, err := r.People.Away(ctx, []chat.User{user})
	err = errors.Join(err,
		r.DB.GetContext(ctx, &snoozed, `SELECT coalesce(max(ends_at), 0) FROM snoozes WHERE user_id = $1 AND project_id = 0`, user.ID),
		r.DB.GetContext(ctx, &sent, `SELECT count(*) FROM digests WHERE user_id = $1 AND day = $2 AND pings > 0`, user.ID, now.Format(time.DateOnly)))
	if sent > 0 {
		now = dates.Start(now.AddDate(0, 0, 1), now.Location())
	}
	absence, isAway := away[user.ID]
	if isAway && absence == (identity.Absence{}) {
		note = "For now your Mattermost status says that you are away, so none comes."
	}
	return slices.MaxFunc([]time.Time{now, absence.Until, time.UnixMilli(snoozed)}, time.Time.Compare).Add(-time.Millisecond), note, err
}
