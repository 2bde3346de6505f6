package testers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/links"
	"pitcrew/parsers/markdown"
)

func (t *Testers) summonCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Direct {
		return chat.Say("Testers are summoned into a thread. Add me to the release's channel, and send %s there.", t.Chat.Typed("testers")), nil
	}
	link, question, err := t.meant(ctx, request, request.Args, "testers %")
	if link.Project == "" {
		return question, err
	}
	project, open, refusal, err := t.readable(ctx, request, link.Project)
	if project == nil {
		return refusal, err
	}
	at, earlier, err := t.untested(ctx, request, project, link)
	if gitlab.Hidden(err) {
		return chat.Whisper("I cannot find that in %s. Send %s with the link of a merge request, tag, release or pipeline.",
			markdown.Code(link.Project), t.Chat.Typed("testers")), nil
	} else if err != nil {
		return chat.Reply{}, err
	}
	if earlier.ID == "" {
		var nobody string
		if earlier, nobody, err = t.summon(ctx, summons{Request: request, Link: link, Target: at, Open: open}, project); earlier.ID == "" {
			return chat.Reply{Text: nobody}, err
		}
	}
	if earlier.Request.Key == request.Key {
		return chat.Reply{}, t.Queue.Once(ctx, earlier.ID, announceJob{SummonsID: earlier.ID})
	}
	return t.alreadySummoned(earlier), nil
}

// readable returns a project that the asker may read, and whether all at the request's
// place may. Otherwise it returns a refusal that does not tell whether it exists.
func (t *Testers) readable(ctx context.Context, request chat.Request, path string) (_ *gitlab.Project, open bool, refusal chat.Reply, _ error) {
	project, err := t.GitLab.ProjectAt(ctx, path)
	var grant access.Grant
	if err == nil {
		grant, err = t.Access.Grant(ctx, request, access.SubjectOf(project))
	}
	switch {
	case err != nil && !gitlab.Hidden(err):
		return nil, false, chat.Reply{}, err
	case !grant.Code:
		return nil, false, chat.Say("I know no project %s that you may read. Use its whole path, as in %s. %s",
			markdown.Code(path), t.Chat.Typed("testers GROUP/PROJECT"), t.People.LinkHint()), nil
	}
	return project, grant.Reach == access.Thread, chat.Reply{}, nil
}

// untested returns the commit to test, and the summons that it has had in this channel,
// if any. Once the link's own commit has had one, new code is looked for on its branch.
func (t *Testers) untested(ctx context.Context, request chat.Request, project *gitlab.Project, link links.Link) (target, summons, error) {
	at, err := t.locate(ctx, project, link)
	if err != nil {
		return at, summons{}, err
	}
	earlier, err := t.about(ctx, project.ID, at.SHA, request.Place.ChannelID)
	if earlier.ID == "" || earlier.Request.Key == request.Key || at.Into != "" {
		return at, earlier, err
	}
	head, err := t.GitLab.Resolve(ctx, project.ID, at.Ref)
	if gitlab.Hidden(err) {
		return at, earlier, nil
	} else if err != nil {
		return at, earlier, err
	}
	at.SHA = head
	earlier, err = t.about(ctx, project.ID, head, request.Place.ChannelID)
	return at, earlier, err
}

// summon completes and stores s. With nobody to call, it returns no summons and says why.
func (t *Testers) summon(ctx context.Context, s summons, project *gitlab.Project) (_ summons, nobody string, _ error) {
	settings, remarks, err := t.settings(ctx, project.ID)
	if err != nil {
		return summons{}, "", err
	}
	r, err := t.roster(ctx, project, settings)
	if err != nil {
		return summons{}, "", err
	}
	present, absent, err := t.present(ctx, r.people)
	if err != nil {
		return summons{}, "", err
	}
	s.ID = chat.ShortID(fmt.Sprint(project.ID, "/", s.Target.SHA, "/", s.Request.Place.ChannelID))
	s.ProjectID, s.Project = project.ID, project.PathWithNamespace
	s.Remarks = slices.Concat(absent, r.remarks)
	if s.Open { // the error may quote the file
		s.Remarks = append(s.Remarks, remarks...)
	}
	if len(present) == 0 {
		nobody = "None of the testers of " + markdown.Code(s.Project) + " is available."
		if len(r.people) == 0 {
			nobody = t.noRoster(s.Project)
		}
		return summons{}, strings.Join(append([]string{nobody}, s.Remarks...), "\n"), nil
	}
	for _, user := range present {
		tester, err := t.person(ctx, user, s.Request.Place, project)
		if err != nil {
			return summons{}, "", err
		}
		s.Called = append(s.Called, tester)
	}
	if s.Request.UserID != "" {
		s.Summoner = new(person)
		user, err := t.Chat.User(ctx, s.Request.UserID)
		if err == nil {
			*s.Summoner, err = t.person(ctx, user, s.Request.Place, project)
		}
		if err != nil {
			return summons{}, "", err
		}
	}
	s.Brief = t.brief(ctx, project, s.Target, settings.Environment)
	s.Target.Ref = t.Redact(s.Target.Ref)
	s, err = t.create(ctx, s)
	return s, "", err
}

// present returns those who are at work, and a sentence about each of the others.
func (t *Testers) present(ctx context.Context, people []chat.User) (present []chat.User, absent []string, err error) {
	away, err := t.People.Away(ctx, people)
	for _, user := range people {
		if absence, isAway := away[user.ID]; isAway {
			absent = append(absent, markdown.Code(user.Username)+" is "+absence.String()+".")
		} else {
			present = append(present, user)
		}
	}
	return present, absent, err
}

func (t *Testers) person(ctx context.Context, user chat.User, place chat.Place, project *gitlab.Project) (person, error) {
	p := person{ID: user.ID, Username: user.Username, Outside: true}
	if place.ChannelID != "" {
		member, err := t.Chat.IsMember(ctx, place.ChannelID, user.ID)
		if err != nil {
			return p, err
		}
		p.Outside = !member
	}
	grant, err := t.Access.Grant(ctx, chat.Request{UserID: user.ID, Direct: true}, access.SubjectOf(project))
	p.MayRead = grant.Code
	return p, err
}
