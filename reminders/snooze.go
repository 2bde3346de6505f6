package reminders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/parsers/dates"
	"pitcrew/parsers/lazy"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

const defaultSnooze = "3 days"

// named finds shop/web!12, web!12, !12 and a link. A number alone counts unless it starts a date.
var named = lazy.Regexp("(?i)^[`<]?(?:(\\S*?)(?:!|/-/merge_requests/)(\\d+)\\S*|(\\d+)(?:$| (?:until|till|for) ))")

func (r *Reminders) snoozeCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	typed, what := wording.OneLine(request.Args), "all your merge requests"
	var at ref
	if m := named().FindStringSubmatch(typed); m != nil {
		iid, _ := strconv.ParseInt(m[2]+m[3], 10, 64) // one too large is nobody's
		found, refusal, err := r.ownTurn(ctx, request.UserID, m[1], iid)
		if found == nil {
			return refusal, err
		}
		at, what, typed = found.ref, markdown.Code(found.name()), typed[len(m[0]):]
	} else if first, rest, _ := strings.Cut(typed, " "); strings.EqualFold(strings.TrimRight(first, ".!"), "all") {
		typed = rest
	}
	until, refusal, err := r.People.Day(ctx, request.UserID, cmp.Or(strings.TrimSpace(typed), defaultSnooze), "snooze shop/web!12")
	if until.IsZero() {
		return refusal, err
	}
	_, err = r.DB.ExecContext(ctx, `
		INSERT INTO snoozes (user_id, project_id, iid, ends_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id, project_id, iid) DO UPDATE SET ends_at = excluded.ends_at`,
		request.UserID, at.ProjectID, at.IID, millis(until))
	return chat.Whisper("I leave %s out of your reminders before %s. %s undoes that.", what, dates.Format(until, r.Now()), r.Chat.Typed("reminders on")), err
}

func (row row) name() string { return fmt.Sprint(row.Project, "!", row.IID) }

// ownTurn looks only among what waits for the asker, so it tells nothing about the rest.
func (r *Reminders) ownTurn(ctx context.Context, userID, project string, iid int64) (*row, chat.Reply, error) {
	user, err := r.People.GitLabUser(ctx, userID)
	if user == nil {
		return nil, r.unknownAccount(), err
	}
	var rows []row
	err = r.DB.SelectContext(ctx, &rows, `
		SELECT project_id, iid, project FROM turns JOIN followed USING (project_id, iid)
		WHERE gitlab_id = $1 AND iid = $2 ORDER BY project`, user.ID, iid)
	project = strings.ToLower(strings.Trim(strings.TrimPrefix(project, r.GitLab.Base.String()), "/"))
	if at := slices.IndexFunc(rows, func(row row) bool { return strings.EqualFold(row.Project, project) }); at >= 0 {
		return &rows[at], chat.Reply{}, err
	}
	rows = slices.DeleteFunc(rows, func(row row) bool {
		return project != "" && !strings.HasSuffix(strings.ToLower(row.Project), "/"+project)
	})
	switch len(rows) {
	case 0:
		return nil, chat.Whisper("Nothing has changed: no such merge request waits for you. %s lists those that do; name one as in %s.",
			r.Chat.Typed("reviews"), r.Chat.Typed("snooze shop/web!12 until Monday")), err
	case 1:
		return &rows[0], chat.Reply{}, err
	}
	return nil, chat.Whisper("Nothing has changed: that could be %s or %s. Name the project too, as in %s.",
		markdown.Code(rows[0].name()), markdown.Code(rows[1].name()), r.Chat.Typed("snooze "+rows[0].name())), err
}
