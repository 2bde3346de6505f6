package gitlabsim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// RevokeToken makes the user's token answer 401.
func (u *User) RevokeToken() {
	defer u.s.lock()()
	delete(u.s.tokens, u.Token)
}

func (u *User) tokenExpired() bool {
	return !u.Expires.IsZero() && !u.s.Now().Before(u.Expires.Truncate(24*time.Hour))
}

func (u *User) hasScope(scopes ...string) bool {
	return slices.ContainsFunc(scopes, func(scope string) bool { return slices.Contains(u.Scopes, scope) })
}

// authorize refuses a token that is unknown, has expired or lacks the scope for the call.
func (r *request) authorize() *reply {
	switch u := r.user; {
	case u == nil:
		return unauthorized()
	case u.tokenExpired():
		return answer(http.StatusUnauthorized, object{"error": "invalid_token", "error_description": "Token is expired. You can either do re-authorization or token refresh."})
	case u.state != Active:
		return refuse(http.StatusForbidden, "403 Forbidden - Your account has been "+u.state+".")
	}
	_, endpoint, _ := strings.Cut(r.Pattern, "/api/v4")
	scopes := []string{"api"}
	if r.Method == http.MethodGet {
		scopes = append(scopes, "read_api")
	}
	switch {
	case endpoint == "/personal_access_tokens/self":
		return nil
	case strings.HasPrefix(endpoint, "/user"), endpoint == "/version":
		scopes = append(scopes, "read_user")
	case strings.Contains(endpoint, "/repository/files/"):
		scopes = append(scopes, "read_repository")
	}
	if r.user.hasScope(scopes...) {
		return nil
	}
	return answer(http.StatusForbidden, object{
		"error": "insufficient_scope", "scope": strings.Join(scopes, " "),
		"error_description": "The request requires higher privileges than provided by the access token.",
	})
}

func getOwnToken(r *request) *reply {
	u := r.user
	o := object{
		"id": u.ID, "name": u.Username, "user_id": u.ID, "scopes": u.Scopes, "active": true, "revoked": false,
		"created_at": stamp(u.created), "last_used_at": stamp(r.s.Now()), "expires_at": nil,
	}
	if !u.Expires.IsZero() {
		o["expires_at"] = u.Expires.UTC().Format(time.DateOnly)
	}
	return ok(o)
}
