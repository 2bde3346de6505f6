package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
)

const (
	// mostPeople bounds the members that are looked for, at a few requests each.
	mostPeople = 50
	// lately is how far back the server's own searches count.
	lately = 7 * 24 * time.Hour
)

func (e *exam) people(ctx context.Context) {
	if e.bot == nil || e.chat == nil {
		e.report("People", skipped("matching them takes both GitLab and Mattermost"))
		return
	}
	if len(e.Config.People.Map) > 0 {
		e.check(ctx, "People in the map", e.mapped)
	}
	e.check(ctx, "People", func(ctx context.Context) Finding {
		matched, unmatched, err := e.match(ctx)
		switch {
		case err != nil:
			return warning("they could not all be looked for: %v", err).mend("people.map", "Try again when both services are well.")
		case len(unmatched) > 0:
			return warning("not found in Mattermost, and so not reminded or answered in private: %s (%d found)", some(unmatched), matched).
				mend("people.map", "Each can send %s. Or list them, or set people.single_sign_on if both services take usernames from one provider.",
					e.chat.Typed("link GITLAB-USERNAME"))
		case matched == 0:
			return skipped("there is nobody to look for yet")
		}
		return ok("all %d that were looked for are found in Mattermost", matched)
	})
}

// mapped finds the names in the operator's map that no account has.
func (e *exam) mapped(ctx context.Context) Finding {
	var names, unknown []string
	for name := range e.Config.People.Map {
		names = append(names, string(name))
	}
	slices.Sort(names)
	users, err := e.chat.UsersNamed(ctx, names)
	known := map[string]bool{}
	for _, user := range users {
		known[user.Username] = true
	}
	for i, name := range names {
		if !known[name] {
			unknown = append(unknown, name+" in Mattermost")
		}
		if twin := string(e.Config.People.Map[config.Username(name)]); i < mostPeople && err == nil {
			var user *gitlab.User
			if user, err = e.services.GitLab.UserNamed(ctx, twin); user == nil {
				unknown = append(unknown, twin+" in GitLab")
			}
		}
	}
	switch {
	case err != nil:
		return warning("they could not all be looked for: %v", err).mend("people.map", "Try again when both services are well.")
	case len(unknown) > 0:
		return warning("there is no %s", some(unknown)).mend("people.map", "Write each entry as MATTERMOST-USERNAME: GITLAB-USERNAME.")
	}
	return ok("the accounts exist")
}

// match looks for some of the projects' members, and names too whom the server has not found.
func (e *exam) match(ctx context.Context) (matched int, unmatched []string, err error) {
	missed, err := identity.Unmatched(ctx, e.db, time.Now().Add(-lately))
	if err != nil {
		return 0, nil, err
	}
	if _, err := e.db.ExecContext(ctx, `DELETE FROM accounts`); err != nil { // or the stand-in's would answer for today's settings
		return 0, nil, err
	}
	members := map[int64]gitlab.Role{}
	for _, project := range e.samples {
		roles, err := e.services.GitLab.AllRoles(ctx, project.ID)
		if err != nil {
			return 0, nil, err
		}
		maps.Copy(members, roles)
	}
	maps.DeleteFunc(members, func(id int64, role gitlab.Role) bool { return id == e.bot.ID || role < gitlab.Developer })
	ids := slices.Sorted(maps.Keys(members))
	ids = ids[:min(len(ids), mostPeople)]

	directory := &identity.Directory{DB: e.db, Chat: e.chat, GitLab: e.services.GitLab, People: e.Config.People, Now: time.Now}
	for _, id := range ids {
		account, err := directory.Account(ctx, id)
		if err != nil {
			return 0, nil, err
		}
		missed = slices.DeleteFunc(missed, func(name string) bool { return name == account.Username })
		if account.UserID != "" {
			matched++
		} else if account.Active && !account.Bot {
			unmatched = append(unmatched, account.Username)
		}
	}
	return matched, slices.Sorted(slices.Values(append(unmatched, missed...))), nil
}
