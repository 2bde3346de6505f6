package chatsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/mattermost/mattermost/server/public/model"
)

// A button with any other id is shown, but its click matches no route.
var routableActionID = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// Press clicks the button with that label on the post as it is now. The server
// calls the bot and applies its answer; the result is the text shown to u alone.
func (u *User) Press(p Post, label string) (ephemeral string, err error) {
	url, click, err := u.click(p, label)
	if err != nil {
		return "", fmt.Errorf("pressing %q: %w", label, err)
	}
	answer, _, err := u.s.callBack(url, http.Header{"Content-Type": {"application/json"}}, click)
	if err == nil && len(answer) > 0 {
		ephemeral, err = u.applyClick(p, answer)
	}
	if err != nil {
		return "", fmt.Errorf("pressing %q: %w", label, err)
	}
	return ephemeral, nil
}

// actions are the buttons that people see. A post that is marked as having unsafe
// links gets no embed, and the web app shows attachments only as one.
func (rec *record) actions() (actions []*model.PostAction) {
	if rec.post.GetProp(model.PostPropsUnsafeLinks) == "true" {
		return nil
	}
	for _, a := range rec.attachments {
		actions = append(actions, a.Actions...)
	}
	return actions
}

// click builds the request, which has no token, signature, action id or root id.
func (u *User) click(p Post, label string) (url string, body []byte, err error) {
	defer u.s.read()()
	rec, refusal := u.s.readable(u, p.ID)
	if refusal != nil {
		return "", nil, refusal
	}
	actions := rec.actions()
	shown := slices.IndexFunc(actions, func(a *model.PostAction) bool { return a.Name == label && !a.Disabled })
	if shown < 0 {
		return "", nil, fmt.Errorf("no such button among %q", u.s.snapshot(rec).Buttons)
	}
	id := actions[shown].Id
	if !routableActionID.MatchString(id) {
		return "", nil, fmt.Errorf("action id %q matches no route: only letters and digits do", id)
	}
	// The browser sends only the id, so of several with the same one the first wins.
	action := actions[slices.IndexFunc(actions, func(a *model.PostAction) bool { return a.Id == id })]
	if action.Integration == nil {
		return "", nil, fmt.Errorf("action %q has no integration", id)
	}
	c := rec.channel
	return action.Integration.URL, encode(model.PostActionIntegrationRequest{
		UserId: u.ID, UserName: u.Name,
		ChannelId: c.ID, ChannelName: c.Name,
		TeamId: c.team.info.Id, TeamName: c.team.info.Name,
		PostId: p.ID, TriggerId: model.NewId(),
		Type: action.Type, DataSource: action.DataSource, Context: action.Integration.Context,
	}), nil
}

func (u *User) applyClick(p Post, answer []byte) (ephemeral string, err error) {
	var response model.PostActionIntegrationResponse
	if err := json.Unmarshal(answer, &response); err != nil {
		return "", fmt.Errorf("the answer is not JSON: %w", err)
	}
	defer u.s.change()()
	if update := response.Update; update != nil {
		rec, refusal := u.s.readable(u, p.ID)
		if refusal != nil {
			return "", refusal
		}
		// An update replaces text and files even where it leaves them out. Only props are kept.
		patch := &model.PostPatch{Message: &update.Message, FileIds: &update.FileIds}
		if props := update.GetProps(); props != nil {
			patch.Props = &props
		}
		if refusal := u.s.edit(rec, patch); refusal != nil {
			return "", refusal
		}
	}
	if response.SkipSlackParsing {
		return u.whisper(response.EphemeralText), nil
	}
	return u.whisper(model.ParseSlackLinksToMarkdown(response.EphemeralText)), nil
}
