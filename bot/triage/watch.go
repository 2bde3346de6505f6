package triage

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

const (
	allBranches = "all"
	confirmed   = "confirm"
	maxBranches = 20
)

// A watch has a project's failures explained in a channel, and binds the channel to it.
type watch struct {
	ProjectID int64  `db:"project_id"`
	ChannelID string `db:"channel_id"`
	Path      string `db:"path"`
	// Branches are patterns between spaces; none stands for the default branch.
	Branches  string `db:"branches"`
	UserID    string `db:"user_id"`
	CreatedAt int64  `db:"created_at"`
	PolledAt  int64  `db:"polled_at"`
	HookedAt  int64  `db:"hooked_at"`
	// WhilePublic is set where nobody has confirmed that the channel may read more than the world.
	WhilePublic bool `db:"while_public"`
}

func (w watch) covers(ref, defaultBranch string) bool {
	if w.Branches == "" {
		return ref == defaultBranch
	}
	return slices.ContainsFunc(strings.Fields(w.Branches), func(pattern string) bool {
		return strings.EqualFold(pattern, allBranches) || doublestar.MatchUnvalidated(pattern, ref)
	})
}

func (w watch) needsConfirming(project *gitlab.Project) bool {
	return w.WhilePublic && !access.Public(project)
}

func (w watch) String() string {
	branches := "its default branch"
	if w.Branches != "" {
		branches = markdown.Code(w.Branches)
	}
	if strings.EqualFold(w.Branches, allBranches) {
		branches = "all branches"
	}
	return markdown.Code(w.Path) + " on " + branches
}

func (t *Triage) watchCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	words := strings.Fields(strings.ReplaceAll(request.Args, ",", " "))
	if len(words) == 0 {
		return t.listWatches(ctx, request)
	}
	branches := words[1:]
	sure := len(branches) > 0 && strings.EqualFold(branches[len(branches)-1], confirmed)
	if sure {
		branches = branches[:len(branches)-1]
	}
	if len(branches) > maxBranches || slices.ContainsFunc(branches, func(b string) bool { return !doublestar.ValidatePattern(b) }) {
		return chat.Reply{}, chat.ErrUsage
	}
	project, refusal, err := t.maintained(ctx, request, words[0])
	if project == nil {
		return refusal, err
	}
	if !t.Enrolled.Cover(project.PathWithNamespace) {
		return chat.Whisper("I act unasked only in enrolled projects. Ask whoever runs me to add %s to `enrolled`.", markdown.Code(project.PathWithNamespace)), nil
	}
	now := t.Now().UnixMilli()
	w := watch{
		ProjectID: project.ID, ChannelID: request.Place.ChannelID, Path: project.PathWithNamespace,
		Branches: t.Redact(strings.Join(branches, " ")), UserID: request.UserID, CreatedAt: now, PolledAt: now, WhilePublic: !sure,
	}
	if w.needsConfirming(project) {
		return chat.Reply{}, t.askToConfirm(ctx, request, w)
	}
	if _, err := t.DB.NamedExecContext(ctx, `
		INSERT INTO watches (project_id, channel_id, path, branches, user_id, created_at, polled_at, while_public)
		VALUES (:project_id, :channel_id, :path, :branches, :user_id, :created_at, :polled_at, :while_public)
		ON CONFLICT (project_id, channel_id) DO UPDATE SET path = excluded.path, branches = excluded.branches, while_public = excluded.while_public`, w); err != nil {
		return chat.Reply{}, err
	}
	// Everyone in the channel should know, however this was asked.
	_, err = t.Chat.Send(ctx, request.Key+"/watching", request.Place, chat.Message{
		Text: "I now explain the failures of " + w.String() + " in this channel. " + t.Chat.Typed("unwatch "+w.Path) + " stops that.",
	})
	return chat.Reply{}, err
}

func (t *Triage) askToConfirm(ctx context.Context, request chat.Request, w watch) error {
	channel, err := t.Chat.Channel(ctx, w.ChannelID)
	if err != nil {
		return err
	}
	readers := "everyone in this channel, and anyone who is added later,"
	if channel.Open {
		readers = "everyone in this team, since anyone may join this channel,"
	}
	_, err = t.Chat.Send(ctx, request.Key+"/confirm", request.Place, chat.Message{
		Text: "Not all of " + markdown.Code(w.Path) + " is public. If I watch it here, " + readers +
			" can read excerpts of its job logs and code, whatever their access in GitLab. A Maintainer has to confirm that.",
		Buttons: []chat.Button{{Label: "Watch it here", Command: wording.OneLine("watch " + w.Path + " " + w.Branches + " " + confirmed)}},
	})
	return err
}

func (t *Triage) unwatchCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	project, refusal, err := t.maintained(ctx, request, request.Args)
	if project == nil {
		return refusal, err
	}
	_, err = t.DB.ExecContext(ctx, `DELETE FROM watches WHERE project_id = $1 AND channel_id = $2`, project.ID, request.Place.ChannelID)
	return chat.Say("I do not watch %s here any more.", markdown.Code(project.PathWithNamespace)), err
}

func (t *Triage) listWatches(ctx context.Context, request chat.Request) (chat.Reply, error) {
	var watches []watch
	err := t.DB.SelectContext(ctx, &watches, `SELECT * FROM watches WHERE channel_id = $1 ORDER BY path`, request.Place.ChannelID)
	if len(watches) == 0 {
		return chat.Say("I watch nothing here. A Maintainer can send %s.", t.Chat.Typed("watch GROUP/PROJECT")), err
	}
	lines := []string{"In this channel I watch:"}
	for _, w := range watches {
		lines = append(lines, "- "+w.String())
	}
	return chat.Reply{Text: strings.Join(lines, "\n")}, nil
}

// maintained returns the named project if the asker may have it watched here.
func (t *Triage) maintained(ctx context.Context, request chat.Request, name string) (*gitlab.Project, chat.Reply, error) {
	path, ok := t.GitLab.ProjectPath(name)
	if !ok {
		return nil, chat.Reply{}, chat.ErrUsage
	}
	if request.Direct {
		return nil, chat.Say("Add me to the channel that should hear of the failures, and ask there."), nil
	}
	return t.People.Maintained(ctx, request.UserID, path)
}
