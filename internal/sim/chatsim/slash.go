package chatsim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mattermost/mattermost/server/public/model"
)

const (
	hookUses     = 5
	hookLifetime = 30 * time.Minute
)

type command struct{ url, token string }

// A responseHook is where the answers to one use of a command go.
type responseHook struct {
	user    *User
	channel *Channel
	rootID  string
	uses    int
	expires time.Time
}

// AddCommand registers a slash command, such as "pitcrew", in one team, and returns its token.
func (s *Server) AddCommand(team, trigger, url string) (token string) {
	token = model.NewId()
	s.AddCommandWithToken(team, trigger, url, token)
	return token
}

// AddCommandWithToken serves a bot that must know the token before its address is known.
func (s *Server) AddCommandWithToken(team, trigger, url, token string) {
	defer s.change()()
	t := s.team(team)
	must((&model.Command{
		Id: model.NewId(), CreatorId: model.NewId(), TeamId: t.info.Id, CreateAt: s.now(), UpdateAt: s.now(),
		Trigger: trigger, URL: url, Method: model.CommandMethodPost, Token: token,
	}).IsValid())
	t.commands[strings.ToLower(trigger)] = command{url, token}
}

// Slash types a line such as "/pitcrew help" in a channel, or with a rootID in
// a thread. The result is the text shown to u alone; later ones are in Ephemeral.
func (u *User) Slash(c *Channel, rootID, line string) (ephemeral string, err error) {
	hook := &responseHook{user: u, channel: c, rootID: rootID}
	cmd, form, err := u.s.invoke(hook, line)
	if err != nil {
		return "", fmt.Errorf("%s: %w", line, err)
	}
	answer, contentType, err := u.s.callBack(cmd.url, http.Header{
		"Content-Type":  {"application/x-www-form-urlencoded"},
		"Authorization": {"Token " + cmd.token},
	}, []byte(form.Encode()))
	if err == nil {
		ephemeral, err = u.s.respond(hook, contentType, bytes.NewReader(answer))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", line, err)
	}
	return ephemeral, nil
}

var atName = regexp.MustCompile(`\B@([[:alnum:]][\w.-]*)`)

func (s *Server) invoke(hook *responseHook, line string) (command, url.Values, error) {
	defer s.change()()
	u, c := hook.user, hook.channel
	if !c.has(u) || c.archived() {
		return command{}, nil, errForbidden
	}
	word, text := line, ""
	if i := strings.IndexFunc(line, unicode.IsSpace); i >= 0 {
		word, text = line[:i], strings.TrimSpace(line[i:])
	}
	word = strings.ToLower(word)
	t := s.teamOffering(word, u, c)
	if t == nil {
		return command{}, nil, notFound("api.command.execute_command.not_found.app_error")
	}
	cmd, hookID := t.commands[word[1:]], model.NewId()
	hook.expires = s.opts.Now().Add(hookLifetime)
	s.hooks[hookID] = hook

	form := url.Values{
		"token": {cmd.token}, "command": {word}, "text": {text},
		"team_id": {t.info.Id}, "team_domain": {t.info.Name},
		"channel_id": {c.ID}, "channel_name": {c.Name},
		"user_id": {u.ID}, "user_name": {u.Name},
		"root_id": {hook.rootID}, "trigger_id": {model.NewId()},
		"response_url": {s.URL + "/hooks/commands/" + hookID},
	}
	mentions := model.UserMentionMap{}
	for _, match := range atName.FindAllStringSubmatch(strings.ToLower(text), -1) {
		named := cmp.Or(s.users.byName[match[1]], s.users.byName[strings.TrimRight(match[1], wordPunctuation)])
		if t.members[named] {
			mentions[named.Name] = named.ID
		}
	}
	maps.Copy(form, mentions.ToURLValues())
	return cmd, form, nil
}

// teamOffering finds the team whose command a word names. A conversation has no
// team: there it is whichever the person has open.
func (s *Server) teamOffering(word string, u *User, c *Channel) *team {
	trigger, isCommand := strings.CutPrefix(word, "/")
	for _, name := range slices.Sorted(maps.Keys(s.teams.byName)) {
		t := s.teams.byName[name]
		if _, offered := t.commands[trigger]; isCommand && offered && (t == c.team || c.team == noTeam && t.members[u]) {
			return t
		}
	}
	return nil
}

// respond shows a command's answer. One for the channel is posted as the person who asked.
func (s *Server) respond(hook *responseHook, contentType string, body io.Reader) (ephemeral string, err error) {
	response, err := model.CommandResponseFromHTTPBody(contentType, body)
	if err != nil || response == nil {
		return "", cmp.Or(err, io.ErrUnexpectedEOF)
	}
	if !response.SkipSlackParsing {
		response.Text = model.ParseSlackLinksToMarkdown(response.Text)
	}
	defer s.change()()
	if response.ResponseType != model.CommandResponseTypeInChannel {
		return hook.user.whisper(response.Text), nil
	}
	post := &model.Post{ChannelId: hook.channel.ID, RootId: hook.rootID, Message: response.Text, Props: response.Props}
	post.AddProp(model.PostPropsFromWebhook, "true")
	if response.Attachments != nil {
		model.ParseMessageAttachment(post, response.Attachments)
	}
	if _, refusal := s.create(hook.user, post); refusal != nil {
		return "", refusal
	}
	return "", nil
}

// serveResponseHook is the response_url, which needs no credentials.
func (s *Server) serveResponseHook(w http.ResponseWriter, r *http.Request) {
	hook, refusal := s.useHook(r.PathValue("id"))
	if refusal != nil {
		http.Error(w, string(encode(refusal)), refusal.StatusCode)
		return
	}
	if _, err := s.respond(hook, r.Header.Get("Content-Type"), http.MaxBytesReader(w, r.Body, maxJSONBody)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = io.WriteString(w, "ok")
}

func (s *Server) useHook(id string) (*responseHook, *model.AppError) {
	defer s.change()()
	hook := s.hooks[id]
	if hook == nil || s.opts.Now().After(hook.expires) {
		return nil, notFound("app.command_webhook.get.missing")
	}
	if hook.uses++; hook.uses > hookUses {
		return nil, badRequest("app.command_webhook.try_use.invalid")
	}
	return hook, nil
}
