package chatsim

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/mattermost/mattermost/server/public/model"
)

const (
	maxJSONBody = 300_000
	maxFileSize = 100 << 20
)

// A route's pattern has * for a name and # for an id. The first match wins.
type route struct {
	method, pattern string
	handle          handler
}

// A handler runs with the state locked.
type handler func(*request) (status int, body []byte)

type request struct {
	*http.Request
	user *User
	args []string // what stood for * and #
	body []byte
}

func (s *Server) routes() []route {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []route{
		{get, "/config/client", ok(s.getClientConfig)},

		{get, "/users/username/*", ok(s.getUserByName)},
		{get, "/users/email/*", ok(s.getUserByEmail)},
		{post, "/users/ids", ok(getUsersIn(s.users.byID))},
		{post, "/users/usernames", ok(getUsersIn(s.users.byName))},
		{post, "/users/status/ids", ok(s.getStatuses)},
		{get, "/users/#", ok(s.getUser)},
		{get, "/users/#/status", ok(s.getStatus)},
		{get, "/users/#/teams", ok(s.getTeamsOfUser)},
		{get, "/users/#/channels", s.streamChannelsOfUser},
		{get, "/users/#/teams/#/channels", ok(s.getChannelsOfUser)},

		{get, "/teams/name/*", ok(getTeamIn(s.teams.byName))},
		{get, "/teams/#", ok(getTeamIn(s.teams.byID))},
		{get, "/teams/name/*/channels/name/*", ok(s.getChannelByName(s.teams.byName))},
		{get, "/teams/#/channels/name/*", ok(s.getChannelByName(s.teams.byID))},

		{post, "/channels/direct", created(s.createDirectChannel)},
		{get, "/channels/#", ok(s.getChannel)},
		{get, "/channels/#/members/#", ok(s.getMember)},
		{post, "/channels/#/members/ids", ok(s.getMembers)},
		{get, "/channels/#/posts", ok(s.getChannelPosts)},

		{post, "/posts", created(s.createPost)},
		{post, "/posts/ephemeral", created(createEphemeralPost)},
		{get, "/posts/#", ok(s.getPost)},
		{del, "/posts/#", ok(s.deletePost)},
		{put, "/posts/#/patch", ok(s.patchPost)},
		{get, "/posts/#/thread", ok(s.getThread)},

		{post, "/reactions", ok(s.saveReaction)},
		{get, "/posts/#/reactions", ok(s.getReactions)},
		{del, "/users/#/posts/#/reactions/*", ok(s.deleteReaction)},

		{get, "/users/#/sessions", ok(s.getSessions)},
		{post, "/posts/#/actions/*", ok(s.doPostAction)},
		{post, "/commands/execute", ok(s.executeCommand)},
		{get, "/commands", ok(s.listCommands)},
		{post, "/commands", created(s.saveCommand)},
		{put, "/commands/#", ok(s.saveCommand)},

		{post, "/files", created(s.uploadFiles)},
		{get, "/files/#", s.getFile},
		{get, "/posts/#/files/info", ok(s.getFileInfos)},
	}
}

func (s *Server) api() http.Handler {
	routes := s.routes()
	globs := make([]string, len(routes))
	for i, rt := range routes {
		globs[i] = strings.ReplaceAll(rt.pattern, "#", "*")
	}
	dispatch := func(w http.ResponseWriter, r *http.Request) (int, []byte) {
		if r.URL.Path == "/system/ping" {
			return http.StatusOK, encode(statusOK)
		}
		for i, rt := range routes {
			if matches, _ := path.Match(globs[i], r.URL.Path); matches && rt.method == r.Method {
				return s.call(rt, w, r)
			}
		}
		return failure(notFound("api.context.404.app_error"))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := dispatch(w, r)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set(model.HeaderVersionId, s.opts.Version)
		w.WriteHeader(status)
		_, _ = w.Write(body)
	})
}

func (s *Server) call(rt route, w http.ResponseWriter, r *http.Request) (int, []byte) {
	limit := int64(maxJSONBody)
	if rt.pattern == "/files" {
		limit = maxFileSize
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if err != nil {
		return failure(refuse(http.StatusRequestEntityTooLarge, "api.context.request_body_too_large.app_error"))
	}

	defer s.change()()
	req := &request{Request: r, user: s.tokens[bearer(r)], body: body}
	if req.user == nil {
		return failure(refuse(http.StatusUnauthorized, "api.context.session_expired.app_error"))
	}
	segments := strings.Split(r.URL.Path, "/")
	for i, kind := range strings.Split(rt.pattern, "/") {
		switch arg := segments[i]; {
		case kind == "#" && arg == model.Me:
			req.args = append(req.args, req.user.ID)
		case kind == "#" && !model.IsValidId(arg):
			return failure(errBadURL)
		case kind == "#" || kind == "*":
			req.args = append(req.args, strings.ToLower(arg))
		}
	}
	return rt.handle(req)
}

func bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, model.HeaderBearer) || strings.EqualFold(scheme, model.HeaderToken) {
		return token
	}
	return ""
}

type endpoint[T any] = func(*request) (T, *model.AppError)

func ok[T any](e endpoint[T]) handler      { return answering(http.StatusOK, e) }
func created[T any](e endpoint[T]) handler { return answering(http.StatusCreated, e) }

func answering[T any](status int, e endpoint[T]) handler {
	return func(r *request) (int, []byte) {
		value, err := e(r)
		if err != nil {
			return failure(err)
		}
		return status, encode(value)
	}
}

func failure(err *model.AppError) (int, []byte) { return err.StatusCode, encode(err) }

// encode is for values that came from JSON or from this package.
func encode[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func decode[T any](r *request) (value T, _ *model.AppError) {
	if json.Unmarshal(r.body, &value) != nil {
		return value, errBadBody
	}
	return value, nil
}

// list reads a body of ids or names, which must not be empty.
func (r *request) list() ([]string, *model.AppError) {
	list, err := decode[[]string](r)
	if err != nil || len(list) == 0 {
		return nil, errBadBody
	}
	return model.RemoveDuplicateStrings(list), nil
}

// number reads a query parameter, and is 0 for a missing or malformed one.
func (r *request) number(name string) int64 {
	n, _ := strconv.ParseInt(r.URL.Query().Get(name), 10, 64)
	return max(n, 0)
}

func (r *request) flag(name string) bool {
	set, _ := strconv.ParseBool(r.URL.Query().Get(name))
	return set
}

type statusBody struct {
	Status string `json:"status"`
}

var (
	statusOK = statusBody{model.StatusOk}

	errBadURL    = badRequest("api.context.invalid_url_param.app_error")
	errBadBody   = badRequest("api.context.invalid_body_param.app_error")
	errForbidden = refuse(http.StatusForbidden, "api.context.permissions.app_error")
)

func refuse(status int, id string) *model.AppError {
	return model.NewAppError("", id, nil, "", status)
}

func badRequest(id string) *model.AppError { return refuse(http.StatusBadRequest, id) }
func notFound(id string) *model.AppError   { return refuse(http.StatusNotFound, id) }

func (s *Server) getClientConfig(r *request) (map[string]string, *model.AppError) {
	if major, _, _ := model.SplitVersion(s.opts.Version); major < 11 && r.URL.Query().Get("format") != "old" {
		return nil, refuse(http.StatusNotImplemented, "api.config.client.old_format.app_error")
	}
	return map[string]string{
		"Version":                  s.opts.Version,
		"SiteURL":                  s.URL,
		"MaxPostSize":              strconv.Itoa(s.opts.MaxPostSize),
		"MaxFileSize":              strconv.Itoa(maxFileSize),
		"RequireEmailVerification": strconv.FormatBool(s.opts.RequireEmailVerification),
		"ShowEmailAddress":         strconv.FormatBool(!s.opts.HideEmails),
		"ShowFullName":             strconv.FormatBool(!s.opts.HideFullNames),
	}, nil
}
