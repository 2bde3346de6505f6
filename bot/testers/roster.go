package testers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

// maxRoster keeps a roster from being a way to tag a whole company.
const maxRoster = 50

// A roster is a project's testers, by name.
type roster struct {
	people []chat.User
	// remarks say who in the settings was left out, and what is wrong with them.
	remarks []string
}

// settings returns a project's own, and what is wrong with its file, if anything.
func (t *Testers) settings(ctx context.Context, project int64) (config.ProjectTesters, []string, error) {
	settings, err := t.GitLab.Settings(ctx, project)
	if errors.As(err, &gitlab.SettingsError{}) {
		return settings.Testers, []string{"I ignored the project's settings: " + markdown.Prose(t.Redact(err.Error())) + "."}, nil
	}
	return settings.Testers, nil, err
}

// roster returns those in the project's settings, or else the operator's, with the
// changes that Maintainers have made from chat.
func (t *Testers) roster(ctx context.Context, project *gitlab.Project, settings config.ProjectTesters) (roster, error) {
	names := settings.Roster
	if len(names) == 0 {
		names = t.Settings.Roster(project.PathWithNamespace)
	}
	var r roster
	if len(names) > maxRoster {
		names, r.remarks = names[:maxRoster], []string{"The roster is too long, so I took its first 50 names."}
	}
	named, unknown, err := t.lookUp(ctx, names)
	if err != nil {
		return r, err
	} else if len(unknown) > 0 {
		r.remarks = append(r.remarks, "Mattermost has no "+listOf(unknown)+".")
	}
	var changes []struct {
		UserID string `db:"user_id"`
		Added  bool   `db:"added"`
	}
	if err := t.DB.SelectContext(ctx, &changes, `SELECT user_id, added FROM roster_changes WHERE project_id = $1`, project.ID); err != nil {
		return r, err
	}
	var addedIDs []string
	for _, change := range changes {
		named = slices.DeleteFunc(named, func(user chat.User) bool { return user.ID == change.UserID })
		if change.Added {
			addedIDs = append(addedIDs, change.UserID)
		}
	}
	added, err := t.Chat.Users(ctx, addedIDs)
	r.people = slices.SortedFunc(slices.Values(append(named, added...)), func(a, b chat.User) int { return cmp.Compare(a.Username, b.Username) })
	return r, err
}

// lookUp returns the people with these names, and the names that no person has.
func (t *Testers) lookUp(ctx context.Context, names []config.Username) ([]chat.User, []string, error) {
	unknown := map[string]bool{}
	for _, name := range names {
		unknown[string(name)] = true
	}
	users, err := t.Chat.UsersNamed(ctx, slices.Collect(maps.Keys(unknown)))
	users = slices.DeleteFunc(users, func(user chat.User) bool { return user.Bot })
	for _, user := range users {
		delete(unknown, user.Username)
	}
	return users, slices.Sorted(maps.Keys(unknown)), err
}

func (t *Testers) listCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	link, question, err := t.meant(ctx, request, request.Args, "testers list %")
	if link.Project == "" {
		return question, err
	}
	project, open, refusal, err := t.readable(ctx, request, link.Project)
	if project == nil {
		return refusal, err
	}
	reply, err := t.describe(ctx, project)
	reply.Private = !open
	return reply, err
}

func (t *Testers) describe(ctx context.Context, project *gitlab.Project) (chat.Reply, error) {
	settings, remarks, err := t.settings(ctx, project.ID)
	if err != nil {
		return chat.Reply{}, err
	}
	r, err := t.roster(ctx, project, settings)
	if err != nil {
		return chat.Reply{}, err
	}
	away, err := t.People.Away(ctx, r.people)
	names := make([]string, len(r.people))
	for i, person := range r.people {
		names[i] = markdown.Code(person.Username)
		if absence, isAway := away[person.ID]; isAway {
			names[i] += " (" + absence.String() + ")"
		}
	}
	text := "The testers of " + markdown.Code(project.PathWithNamespace) + ": " + strings.Join(names, ", ") + "."
	if len(names) == 0 {
		text = t.noRoster(project.PathWithNamespace)
	}
	return chat.Reply{Text: strings.Join(slices.Concat([]string{text}, r.remarks, remarks), "\n")}, err
}

func (t *Testers) noRoster(project string) string {
	return markdown.Code(project) + " has no testers. A Maintainer can send " + t.Chat.Typed("testers add "+project+" @NAME") + "."
}

func (t *Testers) changeCommand(add bool) func(context.Context, chat.Request) (chat.Reply, error) {
	form := map[bool]string{true: "testers add % @NAME", false: "testers remove % @NAME"}[add]
	return func(ctx context.Context, request chat.Request) (chat.Reply, error) {
		typedProject, names, ok := splitNames(request.Args)
		if !ok {
			return chat.Reply{}, chat.ErrUsage
		}
		link, question, err := t.meant(ctx, request, typedProject, form)
		if link.Project == "" {
			return question, err
		}
		project, refusal, err := t.People.Maintained(ctx, request.UserID, link.Project)
		if project == nil {
			return refusal, err
		}
		people, unknown, err := t.lookUp(ctx, names)
		if err != nil {
			return chat.Reply{}, err
		} else if len(unknown) > 0 {
			return chat.Say("Mattermost has no %s, so I changed nothing. Use usernames: %s.",
				listOf(unknown), t.Chat.Typed(strings.Replace(form, "%", link.Project, 1))), nil
		}
		if err := t.storeChanges(ctx, project.ID, people, add); errors.Is(err, errRosterFull) {
			return chat.Say("A project can have %d testers added from chat, so I changed nothing. Remove some first.", maxRoster), nil
		} else if err != nil {
			return chat.Reply{}, err
		}
		return t.describe(ctx, project)
	}
}

// splitNames reads a project, if one is named, and at least one person.
func splitNames(args string) (project string, names []config.Username, ok bool) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(args, ",", " ")) {
		var name config.Username
		switch {
		case slices.Contains([]string{"and", "to", "from"}, strings.ToLower(word)):
		case strings.Contains(word, "/") && project == "":
			project = word
		case name.UnmarshalText([]byte(strings.TrimRight(word, ".!"))) == nil:
			names = append(names, name)
		default:
			return "", nil, false
		}
	}
	return project, names, len(names) > 0
}

var errRosterFull = errors.New("the roster is full")

func (t *Testers) storeChanges(ctx context.Context, project int64, people []chat.User, added bool) error {
	return t.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		for _, person := range people {
			if _, err := tx.ExecContext(ctx, `
				INSERT INTO roster_changes (project_id, user_id, added) VALUES ($1, $2, $3)
				ON CONFLICT (project_id, user_id) DO UPDATE SET added = excluded.added`, project, person.ID, added); err != nil {
				return err
			}
		}
		var size int
		err := tx.GetContext(ctx, &size, `SELECT count(*) FROM roster_changes WHERE project_id = $1 AND added`, project)
		if size > maxRoster {
			return errRosterFull
		}
		return err
	})
}
