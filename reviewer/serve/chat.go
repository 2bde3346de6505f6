package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
	"pitcrew/parsers/links"
	"pitcrew/parsers/markdown"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

// maxTold is how many findings a post lists.
const maxTold = 10

// meant returns the merge request that a command links to, or a refusal. A project
// that does not exist gets the same one as a project that the asker has no role in.
func (r *Reviews) meant(ctx context.Context, request chat.Request, least gitlab.Role) (*gitlab.Project, subject, chat.Reply, error) {
	client := r.Forge.GitLab
	found := links.Find(client.Base, request.Args)
	if len(found) != 1 || found[0].Kind != links.MergeRequest {
		return nil, subject{}, chat.Reply{}, chat.ErrUsage
	}
	project, role, err := r.People.RoleAt(ctx, request.UserID, found[0].Project)
	if err == nil && role >= least {
		_, err = client.MergeRequest(ctx, project.ID, found[0].ID)
	}
	switch {
	case err != nil && !gitlab.Hidden(err):
		return nil, subject{}, chat.Reply{}, err
	case role < least:
		return nil, subject{}, chat.Whisper("That takes the %s role in the project. %s", gitlab.RoleName(least), r.People.LinkHint()), nil
	case gitlab.Hidden(err):
		return nil, subject{}, chat.Whisper("That project has no such merge request."), nil
	case !r.Enrolled.Cover(project.PathWithNamespace):
		return nil, subject{}, chat.Whisper("That project is not enrolled. My operator can add it to `enrolled`."), nil
	}
	return project, subject{project.ID, found[0].ID}, chat.Reply{}, nil
}

func (r *Reviews) reviewCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	project, s, refusal, err := r.meant(ctx, request, gitlab.Reporter)
	if project == nil {
		return refusal, err
	}
	grant, err := r.Access.Grant(ctx, request, access.SubjectOf(project))
	if err != nil {
		return chat.Reply{}, err
	}
	where := "here"
	if grant.Reach != access.Thread || !grant.Code {
		if request.Place, err = r.Chat.Direct(ctx, request.UserID); err != nil {
			return chat.Reply{}, err
		}
		where = "to you directly"
	}
	_, err = r.dossiers().Update(ctx, s.key(), func(d *dossier) error {
		if d.Ask == request.Key {
			return store.Unchanged
		}
		d.Ask, d.Waiting = request.Key, append(d.Waiting, request)
		return nil
	})
	if err != nil {
		return chat.Reply{}, err
	}
	return chat.Say("On it. I will send the verdict %s.", where), r.resync(ctx, s, request.Key)
}

// publishCommand releases a held report. With a commit, as from a button, it releases no later one.
func (r *Reviews) publishCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	project, s, refusal, err := r.meant(ctx, request, gitlab.Developer)
	if project == nil {
		return refusal, err
	}
	user, err := r.People.GitLabUser(ctx, request.UserID)
	if err != nil {
		return chat.Reply{}, err
	}
	var commit string
	if words := strings.Fields(request.Args); len(words) == 2 && !strings.Contains(words[1], "/") {
		commit = strings.ToLower(words[1])
	}
	var reply chat.Reply
	_, err = r.dossiers().Update(ctx, s.key(), func(d *dossier) error {
		switch {
		case d.Done.Number == 0 || d.Wanted.Head != "" && d.Wanted.Number != d.Done.Number:
			reply = chat.Say("There is no finished review of that merge request's latest commit.")
		case !strings.HasPrefix(d.Report.Head, commit):
			reply = chat.Say("That merge request has a newer review, so this one stays unpublished.")
		case d.Releaser != "":
			reply = chat.Say("That review is published.")
		default:
			reply, d.Releaser = chat.Say("Publishing it."), user.Username
			return nil
		}
		return store.Unchanged
	})
	if err != nil {
		return chat.Reply{}, err
	}
	return reply, r.resync(ctx, s, request.Key)
}

// tell sends the outcome to those who have asked in chat, and a held one to the author.
func (r *Reviews) tell(ctx context.Context, s subject, board *publish.Board, d dossier, state publish.State, report reviewer.Report) error {
	if state.Phase == publish.Running {
		return nil
	}
	message := r.message(board, state, report)
	err := r.answer(ctx, s, d.Waiting, message)
	if err != nil || state.Phase != publish.Held || board.Blank() || board.State != gitlab.Opened {
		return err
	}
	author, err := r.People.Account(ctx, board.Author.ID)
	if err != nil || author.UserID == "" {
		return err
	}
	place, err := r.Chat.Direct(ctx, author.UserID)
	if err != nil {
		return err
	}
	return r.send(ctx, reviewJob{s, d.Done.Number}.run()+"/held", place, message)
}

// tellOfNoDiff answers those who would otherwise wait for ever.
func (r *Reviews) tellOfNoDiff(ctx context.Context, s subject, view *mergerequest.View) error {
	d, err := r.dossiers().Get(ctx, s.key())
	if err != nil {
		return err
	}
	text := fmt.Sprintf("GitLab has no diff of %s, so I cannot review it. Check that both its branches exist.", named(view, view.WebURL))
	return r.answer(ctx, s, d.Waiting, chat.Message{Text: text})
}

// answer sends a message to those who wait, who then wait no more.
func (r *Reviews) answer(ctx context.Context, s subject, waiting []chat.Request, message chat.Message) (err error) {
	for _, request := range waiting {
		err = errors.Join(err, r.send(ctx, request.Key+"/reviewed", request.Place, message))
	}
	if err != nil || len(waiting) == 0 {
		return err
	}
	_, err = r.dossiers().Update(ctx, s.key(), func(d *dossier) error {
		d.Waiting = slices.DeleteFunc(d.Waiting, func(request chat.Request) bool { return slices.Contains(waiting, request) })
		return nil
	})
	return err
}

// send takes a place that is closed to the bot for good as served.
func (r *Reviews) send(ctx context.Context, key string, place chat.Place, message chat.Message) error {
	if _, err := r.Chat.Send(ctx, key, place, message); !chat.Final(err) {
		return err
	}
	return nil
}

func named(view *mergerequest.View, address string) string {
	return markdown.Link(markdown.Code(fmt.Sprint(view.Project, "!", view.IID)), address)
}

func (r *Reviews) message(board *publish.Board, state publish.State, report reviewer.Report) chat.Message {
	name := named(board.View, board.Link())
	switch {
	case report.Override != nil:
		return chat.Message{Text: fmt.Sprintf("**Passed:** %s has broken the glass on %s, so I have not reviewed it again.", markdown.Text(report.Override.By), name)}
	case board.State != gitlab.Opened:
		return chat.Message{Text: fmt.Sprintf("%s is %s, so I have not reviewed it.", name, board.State)}
	}
	lines := []string{fmt.Sprintf("**%s** for %s: %s.", report.Verdict.Title(), name, report.Grounds())}
	for _, f := range report.Findings {
		if report.Prominent(f) && len(lines) <= maxTold {
			lines = append(lines, fmt.Sprintf("- **%s** %s (%s)", f.Priority, markdown.Prose(f.Title), markdown.Code(f.Where())))
		}
	}
	message := chat.Message{Text: strings.Join(lines, "\n")}
	if state.Phase == publish.Held {
		message.Text += "\n\nThis review is held: none of it is in GitLab yet."
		message.Buttons = []chat.Button{{Label: "Publish", Command: fmt.Sprintf("publish %s %.8s", board.WebURL, report.Head)}}
	}
	return message
}
