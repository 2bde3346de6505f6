package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/services"
)

// notice is how long before its end a token or certificate is warned of.
const notice = 14 * 24 * time.Hour

const chatToken = "mattermost.token"

// Expiring returns a warning for each of the server's tokens that ends soon, or has
// ended. Beside an error, it has those that could be asked about.
func Expiring(ctx context.Context, s services.Services, bot *chat.Client, now time.Time) (warnings []Finding, err error) {
	note := func(setting string, end time.Time, failure error) {
		if gitlab.Unauthorized(failure) || chat.Unauthorized(failure) {
			warnings = append(warnings, warning("has expired or been revoked").mend(setting, renewal))
		} else if f := lifetime(setting, end, now); failure == nil && f.Status == Warning {
			warnings = append(warnings, f)
		} else if failure != nil && !gitlab.Hidden(failure) && !chat.Final(failure) {
			err = errors.Join(err, fmt.Errorf("ask when %s expires: %w", setting, failure))
		}
	}
	token, failure := s.GitLab.Token(ctx)
	note("gitlab.token", token.Expires, failure)
	for _, p := range pushers(s) {
		token, failure := p.client.Token(ctx)
		note(p.setting, token.Expires, failure)
	}
	end, failure := bot.TokenExpiry(ctx)
	note(chatToken, end, failure)
	return warnings, err
}

const renewal = "Make a new token, put it in the setting and restart Pitcrew. Then revoke the old one."

func lifetime(setting string, end, now time.Time) Finding {
	if end.IsZero() {
		return ok("does not expire")
	}
	when := end.UTC().Format("2006-01-02 at 15:04 UTC")
	if end.Sub(now) > notice {
		return ok("expires on %s", when)
	}
	return warning("expires on %s", when).mend(setting, renewal)
}

// A pusher is an account that pushes fixes in the bot's place.
type pusher struct {
	path, setting string
	client        *gitlab.Client
}

func pushers(s services.Services) (all []pusher) {
	for _, path := range slices.Sorted(maps.Keys(s.Config.Fix.Pushers)) {
		all = append(all, pusher{string(path), "fix.pushers." + string(path) + ".token", actingAs(s, s.Config.Fix.Pushers[path].Token)})
	}
	return all
}

// actingAs returns a client like s.GitLab, which must exist, with another token.
func actingAs(s services.Services, token config.Secret) *gitlab.Client {
	client, _ := gitlab.New(string(s.Config.GitLab.URL), string(token), s.Transport.HTTP) // it fails only for the address
	return client
}
