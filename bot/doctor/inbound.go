package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
)

// inbound checks the calls that come to Pitcrew, by having the services make them.
func (e *exam) inbound(ctx context.Context) {
	if e.Config.Listen == "" {
		e.report("Calls to Pitcrew", skipped("listen is not set, so commands are typed and GitLab is polled"))
		return
	}
	standIn := &http.Server{Handler: e.standIn(), ReadTimeout: knockPatience}
	defer standIn.Close()
	serving := false // a server does, on this machine
	if !e.check(ctx, "Listening", func(ctx context.Context) Finding {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.Config.Listen)
		if err == nil {
			go standIn.Serve(listener) //nolint:errcheck // it ends with Close
			return ok("%s is free, so doctor stands in for the server", e.Config.Listen)
		} else if !errors.Is(err, syscall.EADDRINUSE) {
			return failed("%v", err).mend("listen", "Name an address of this machine with a port from 1024 up, such as :8080.")
		}
		if a, err := e.pressNothing(ctx, e.localURL()); err != nil || !isPitcrew(a) {
			return failed("another program has %s", e.Config.Listen).mend("listen", "Choose a free port.")
		}
		serving = true
		return ok("Pitcrew serves on %s", e.Config.Listen)
	}) {
		return
	}
	if e.Config.PublicURL == "" {
		e.report("Buttons", skipped("public_url is not set, so messages name the commands to type"))
	} else if e.check(ctx, "Public address", e.publicAddress) && e.chat != nil {
		e.check(ctx, "Buttons", func(ctx context.Context) Finding { return e.buttons(ctx, serving) })
	}
	if e.chat != nil {
		e.check(ctx, "Slash command", e.slash)
	}
	e.webhooks(ctx, serving)
}

func (e *exam) localURL() string {
	host, port, _ := net.SplitHostPort(e.Config.Listen) // Listen has taken it apart too
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// pressNothing sends an empty press, by whose refusal isPitcrew knows the server.
func (e *exam) pressNothing(ctx context.Context, base string) (answer, error) {
	return e.knock(ctx, http.MethodPost, base+chat.ButtonRoute, "{}", nil)
}

func isPitcrew(a answer) bool {
	return a.status == http.StatusForbidden && bytes.Contains(a.body, []byte(chat.ErrForged.Error()))
}

// standIn admits the calls that a server would, and acts on none.
func (e *exam) standIn() http.Handler {
	const away = "Pitcrew is not running. Try again in a minute."
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+chat.ButtonRoute, func(w http.ResponseWriter, r *http.Request) {
		var press chat.Press
		err := chat.ErrForged
		if json.NewDecoder(r.Body).Decode(&press) == nil && e.chat != nil {
			_, err = e.chat.Verify(r.Context(), press)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		_, _ = io.WriteString(w, `{"ephemeral_text": "`+away+`"}`)
	})
	routes.HandleFunc("POST "+chat.CommandRoute, func(w http.ResponseWriter, r *http.Request) {
		if !e.Config.Mattermost.AdmitsCommand(r.PostFormValue("token")) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, away)
	})
	routes.HandleFunc("POST "+gitlab.WebhookRoute, func(w http.ResponseWriter, r *http.Request) {
		if _, err := gitlab.ReadWebhook(string(e.Config.GitLab.WebhookSecret), r.Header, r.Body); err != nil {
			http.Error(w, "the hook's secret is not the one in the settings", http.StatusUnauthorized)
		}
	})
	return http.MaxBytesHandler(routes, 25<<20)
}

func (e *exam) publicAddress(ctx context.Context) Finding {
	base := string(e.Config.PublicURL)
	a, err := e.pressNothing(ctx, base)
	switch {
	case err != nil: // the services may still reach what this machine cannot
		f := unreachable("public_url", base, err)
		f.Status = Warning
		return f
	case a.location != "":
		return failed("%s redirects to %s, which loses a call's body", base, a.location).
			mend("public_url", "Name the address that answers itself, and let /mattermost and /gitlab pass any sign-in page.")
	case !isPitcrew(a):
		return failed("something else answers at %s, with status %d", base+chat.ButtonRoute, a.status).
			mend("public_url", "Have the proxy pass /mattermost and /gitlab to %s, without any sub-path. If it does, start the server first.", e.Config.Listen)
	case onThisMachine(base) && !onThisMachine(string(e.Config.Mattermost.URL)):
		return warning("%s leads to Pitcrew only from this machine", base).mend("public_url", "Name the address under which Mattermost and GitLab reach it.")
	case a.tls != nil:
		return certificate("public_url", base, a.tls)
	}
	return ok("%s leads to Pitcrew", base)
}

func (e *exam) buttons(ctx context.Context, serving bool) Finding {
	if serving && !e.usedDB {
		return warning("not tried, since the server signs its buttons with a key from another database").
			mend("database.url", "Run doctor with the server's settings, in the server's working folder.")
	}
	switch err := e.chat.TryButton(ctx); {
	case errors.Is(err, chat.ErrCallBack):
		return failed("Mattermost cannot deliver a press to %s", e.Config.PublicURL).mend("public_url", "%s", e.callBackRemedy(ctx))
	case err != nil:
		return failed("%v", err).mend(chatToken, "Let the bot post in direct messages, and delete its own posts.")
	}
	return ok("Mattermost delivers a press")
}

// sharedSpace is for carriers and some VPNs. Mattermost counts it as private.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// callBackRemedy guesses, since Mattermost tells the cause only to its own log.
func (e *exam) callBackRemedy(ctx context.Context) string {
	const otherwise = "check that Mattermost reaches the address and trusts its certificate; its log has the cause."
	if e.Config.PublicURL == "" {
		return "Set it, and " + otherwise
	}
	host := hostOf(string(e.Config.PublicURL))
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err == nil && !slices.ContainsFunc(addresses, func(a netip.Addr) bool {
		return !a.IsGlobalUnicast() || a.IsPrivate() || sharedSpace.Contains(a.Unmap())
	}) {
		return "It is a public address, so " + otherwise
	}
	return "Mattermost calls a private address only if it is listed: add " + host + " under System Console > Environment > Developer " +
		"(AllowedUntrustedInternalConnections). If it is there, " + otherwise
}

func (e *exam) slash(ctx context.Context) Finding {
	const setting = "mattermost.command_tokens"
	if len(e.Config.Mattermost.CommandTokens) == 0 {
		return skipped("%s is not set; `pitcrew setup` adds the command", setting)
	}
	teams, err := e.chat.Teams(ctx)
	if err != nil {
		return failed("%v", err).mend("mattermost.url", "Try again when Mattermost is well.")
	}
	var served []string
	for _, team := range teams {
		switch err := e.chat.TrySlash(ctx, team); {
		case err == nil:
			served = append(served, team.Name)
		case errors.Is(err, chat.ErrNotFound):
		case !errors.Is(err, chat.ErrCallBack):
			return failed("in %s: %v", team.Name, err).mend(setting, "Turn on custom slash commands and set the Site URL, in Mattermost's System Console.")
		case strings.Contains(err.Error(), "401"):
			return failed("Pitcrew refuses the token of the command in %s", team.Name).
				mend(setting, "Add the one that `pitcrew setup --team %s` saves, and restart the server.", team.Name)
		default:
			return failed("in %s: %v", team.Name, err).
				mend("public_url", "See with `pitcrew setup --team %s` that the command leads there. %s", team.Name, e.callBackRemedy(ctx))
		}
	}
	if len(served) == 0 {
		return failed("none of the bot's teams has /%s", chat.Trigger).mend(setting, "Add it with `pitcrew setup --team TEAM`.")
	}
	slices.Sort(served)
	return ok("/%s answers in %s", chat.Trigger, some(served))
}
