package identity

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/parsers/dates"
	"pitcrew/parsers/lazy"
)

// An Absence says why someone is to be left alone. It does not tell illness from a holiday.
type Absence struct {
	Deactivated bool
	// Until is when they are back, in their time zone, or zero if that is not known.
	Until time.Time
}

// String fits after "is".
func (a Absence) String() string {
	switch {
	case a.Deactivated:
		return "deactivated"
	case a.Until.IsZero():
		return "away"
	}
	return "away until " + a.Until.Format("2 January")
}

// Away returns those of users who are not at work, by id: they have said so, are out
// of office, have a status that reads like leave, or are deactivated.
func (d *Directory) Away(ctx context.Context, users []chat.User) (map[string]Absence, error) {
	ids := make([]string, len(users))
	for i, user := range users {
		ids[i] = user.ID
	}
	outOfOffice, err := d.Chat.OutOfOffice(ctx, ids)
	if err != nil {
		return nil, err
	}
	now := d.Now()
	var said []struct {
		UserID string `db:"user_id"`
		BackAt int64  `db:"back_at"`
	}
	if err := d.DB.SelectContext(ctx, &said, `SELECT user_id, back_at FROM absences WHERE back_at > $1`, now.UnixMilli()); err != nil {
		return nil, err
	}
	back := map[string]time.Time{}
	for _, row := range said {
		back[row.UserID] = time.UnixMilli(row.BackAt)
	}
	away := map[string]Absence{}
	for _, user := range users {
		switch until, hasSaid := back[user.ID]; {
		case user.Deactivated:
			away[user.ID] = Absence{Deactivated: true}
		case hasSaid:
			away[user.ID] = Absence{Until: until.In(d.ZoneOf(user))}
		case outOfOffice[user.ID] || onLeave(user.Status, now):
			away[user.ID] = Absence{}
		}
	}
	return away, nil
}

// ZoneOf returns a user's time zone: Mattermost's, then the operator's.
func (d *Directory) ZoneOf(user chat.User) *time.Location {
	return cmp.Or(user.Zone, d.Zone, time.UTC)
}

var (
	// The first two are those of Mattermost's own "On a vacation" and "Out sick".
	leaveEmoji = []string{"palm_tree", "sneezing_face", "beach_with_umbrella", "desert_island", "face_with_thermometer"}
	leaveWords = lazy.Regexp(`(?i)(^|\PL)(vacation(ing)?|holidays?|ooo|pto|out of (the )?office|(on|annual|parental|maternity|paternity) leave|^leave$|` +
		`sick|days? off|off today|sabbatical|urlaub|krank|elternzeit|congés?|vacances|vacaciones|f[eé]rias|ferie|urlop\pL*|отпуск\pL*|больничн\pL*|болею)($|\PL)`)
	// atWork are the words of someone who only speaks of leave.
	atWork = lazy.Regexp(`(?i)\b(back from|after (my )?(vacation|holiday)|(^|but |still )working|sick of|happy holidays|next (week|month)|upcoming|soon)\b`)
)

func onLeave(status chat.CustomStatus, now time.Time) bool {
	if !status.Expires.IsZero() && !status.Expires.After(now) {
		return false
	}
	// "On vacation until next week" speaks of the return.
	text, _, _ := strings.Cut(strings.NewReplacer(" till ", " until ", ", back ", " until ").Replace(strings.ToLower(status.Text)), " until ")
	return (slices.Contains(leaveEmoji, status.Emoji) || leaveWords().MatchString(text)) && !atWork().MatchString(text)
}

// Day reads the day that someone has typed after "until" or "for", in their time zone.
// If that will not do, the reply says why and shows a valid form of command.
func (d *Directory) Day(ctx context.Context, userID, typed, command string) (time.Time, chat.Reply, error) {
	user, err := d.Chat.User(ctx, userID)
	if err != nil {
		return time.Time{}, chat.Reply{}, err
	}
	now := d.Now().In(d.ZoneOf(user))
	if first, rest, _ := strings.Cut(typed, " "); slices.Contains([]string{"until", "till", "til", "to"}, strings.ToLower(first)) {
		typed = rest
	}
	day, err := dates.Day(typed, now)
	if err == nil {
		return day, chat.Reply{}, nil
	}
	why := err.Error()
	if errors.Is(err, dates.ErrUnreadable) {
		why = "I cannot read that date"
	}
	return time.Time{}, chat.Whisper("Nothing has changed: %s. Send, for example, %s or %s.", why,
		d.Chat.Typed(command+" until Monday"), d.Chat.Typed(command+" until "+now.AddDate(0, 0, 14).Format(time.DateOnly))), nil
}

func (d *Directory) away(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Args == "" {
		return chat.Reply{}, chat.ErrUsage
	}
	back, refusal, err := d.Day(ctx, request.UserID, request.Args, "away")
	if back.IsZero() {
		return refusal, err
	}
	_, err = d.DB.ExecContext(ctx, `
		INSERT INTO absences (user_id, back_at) VALUES ($1, $2) ON CONFLICT (user_id) DO UPDATE SET back_at = excluded.back_at`,
		request.UserID, back.UnixMilli())
	return chat.Whisper("You are away, and back on %s. Before that day I do not remind you, pick you as a reviewer or summon you. %s ends that early.",
		dates.Format(back, d.Now()), d.Chat.Typed("back")), err
}

func (d *Directory) back(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Args != "" {
		return chat.Reply{}, chat.ErrUsage
	}
	user, err := d.Chat.User(ctx, request.UserID)
	if err != nil {
		return chat.Reply{}, err
	}
	if _, err := d.DB.ExecContext(ctx, `DELETE FROM absences WHERE user_id = $1`, user.ID); err != nil {
		return chat.Reply{}, err
	}
	away, err := d.Away(ctx, []chat.User{user})
	if len(away) > 0 {
		return chat.Whisper("Your Mattermost status still says that you are away. Clear it, and I count on you again."), nil
	}
	return chat.Whisper("Welcome back."), err
}
