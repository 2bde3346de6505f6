package doctor_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/doctor"
	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
)

// A patient is an installation in good health, whose server has never run.
type patient struct {
	*stage.Stage
	t          *testing.T
	web        *gitlabsim.Project
	maintainer config.Secret
}

func admit(t *testing.T, opts stage.Options) *patient {
	t.Helper()
	p := &patient{Stage: stage.New(t, opts), t: t}
	p.web = p.GitLab.AddProject("shop/web", gitlabsim.Private)
	p.web.Commit("main", p.Dev.GitLab, "Start", gitlabsim.Files{"README.md": "web\n"})
	p.Config.Fix.Enabled = false
	return p
}

// unstarted moves to a free port, since the stage keeps its own for the server.
func (p *patient) unstarted() *patient {
	listener, err := stage.Listen()
	if err != nil {
		p.t.Fatal(err)
	}
	listener.Close()
	p.Config.Listen = listener.Addr().String()
	p.Config.PublicURL = config.URL("http://" + p.Config.Listen)
	p.Config.Mattermost.CommandTokens = []config.Secret{config.Secret(p.Chat.AddCommand("eng", "pitcrew", string(p.Config.PublicURL)+"/mattermost/command"))}
	return p
}

// deaf leaves out all calls to Pitcrew.
func (p *patient) deaf() *patient {
	p.Config.Listen = ""
	return p
}

func (p *patient) hook(secret config.Secret, events ...gitlabsim.Event) {
	p.web.AddHook(p.WebhookURL(), string(secret), events...)
	p.maintainer = config.Secret(p.Maintainer.GitLab.Token)
}

func (p *patient) gitLabAccount(user gitlabsim.User, role gitlabsim.Role) config.Secret {
	user.Username = "robot"
	account := p.GitLab.AddUser(user)
	p.GitLab.Grant("shop", account, role)
	return config.Secret(account.Token)
}

func serve(t *testing.T, handler http.Handler) config.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return config.URL(server.URL)
}

func proxyTo(address string) http.Handler {
	target, _ := url.Parse(address)
	return httputil.NewSingleHostReverseProxy(target)
}

// A chart has a line for each finding.
type chart []string

// examine also checks what holds for every run.
func (p *patient) examine() (lines chart) {
	p.t.Helper()
	err := doctor.Run(p.t.Context(), doctor.Options{Config: p.Config, Maintainer: p.maintainer, Report: func(f doctor.Finding) {
		lines = append(lines, fmt.Sprintf("%s %s: %s → %s: %s", f.Status, f.Check, f.Detail, f.Setting, f.Remedy))
		if wrong := f.Status == doctor.Failed || f.Status == doctor.Warning; wrong != (f.Remedy != "" && f.Setting != "") {
			p.t.Errorf("a remedy and its setting go with what is wrong, and only with that: %+v", f)
		}
	}})
	if err != nil {
		p.t.Fatal(err)
	}
	all := strings.Join(lines, "\n")
	for _, secret := range append(p.Config.Secrets(), string(p.maintainer)) {
		if secret != "" && strings.Contains(all, secret) {
			p.t.Errorf("a secret is shown in:\n%s", all)
		}
	}
	if strings.Contains(all, "REDACTED") {
		p.t.Errorf("doctor's own words are taken for a secret:\n%s", all)
	}
	if left := p.Chat.Posts(p.Bot.DirectWith(p.Bot.User)); len(left) > 0 {
		p.t.Errorf("left in chat: %v", left)
	}
	return lines
}

// has wants a line that starts with the first text and holds the others.
func (c chart) has(t *testing.T, start string, texts ...string) chart {
	t.Helper()
	if !slices.ContainsFunc(c, func(line string) bool {
		return strings.HasPrefix(line, start) && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) })
	}) {
		t.Errorf("want %q with %q in:\n%s", start, texts, strings.Join(c, "\n"))
	}
	return c
}

func (c chart) healthy(t *testing.T) chart {
	t.Helper()
	for _, line := range c {
		if strings.HasPrefix(line, "failed") || strings.HasPrefix(line, "warning") {
			t.Error(line)
		}
	}
	return c
}

func TestAHealthyInstallation(t *testing.T) {
	t.Parallel()
	opts := stage.Options{GitLab: gitlabsim.Options{TLS: true, SubPath: "/code"}, Chat: chatsim.Options{TLS: true, SubPath: "/talk"}}
	for _, running := range []bool{false, true} {
		t.Run(fmt.Sprint("running ", running), func(t *testing.T) {
			t.Parallel()
			p := admit(t, opts)
			p.Config.CAFile = config.File(filepath.Join(t.TempDir(), "ca.pem"))
			if err := os.WriteFile(string(p.Config.CAFile), append(p.GitLab.CertificatePEM(), p.Chat.CACert...), 0o600); err != nil {
				t.Fatal(err)
			}
			p.Config.CacheDir += "/not/yet"
			listening := "stands in"
			if running {
				listening = "Pitcrew serves"
				p.Start()
			} else {
				p.unstarted()
			}
			p.hook(p.Config.GitLab.WebhookSecret)
			p.examine().healthy(t).has(t, "ok Listening", listening).has(t, "ok GitLab certificate").has(t, "ok GitLab repositories").
				has(t, "ok Mattermost WebSocket").has(t, "ok Buttons").has(t, "ok Slash command", "eng").
				has(t, "ok Webhook delivery").has(t, "ok People:", "all 2")
			if posts := p.BotPosts(p.Channel); len(posts) > 0 {
				t.Errorf("posted: %v", posts)
			}
			for _, path := range []string{string(p.Config.Database.URL), string(p.Config.CacheDir)} {
				if _, err := os.Stat(path); err == nil && !running {
					t.Errorf("doctor has made %s", path)
				}
			}
		})
	}
}

// A mistake is made on a healthy patient, and returns the start of the line that must
// tell of it, and texts in that line.
type mistake struct {
	opts stage.Options
	make func(*patient) []string
}

func tryMistakes(t *testing.T, prepare func(*patient) *patient, mistakes map[string]mistake) {
	for name, m := range mistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := prepare(admit(t, m.opts))
			want := m.make(p)
			p.examine().has(t, want[0], want[1:]...).has(t, "skipped Model") // the last check: it has gone on
		})
	}
}

func line(texts ...string) []string { return texts }

func TestWrongAddresses(t *testing.T) {
	t.Parallel()
	overTLS := stage.Options{GitLab: gitlabsim.Options{TLS: true}}
	tryMistakes(t, (*patient).deaf, map[string]mistake{
		"an authority of one's own": {overTLS, func(*patient) []string { return line("failed GitLab address", "→ ca_file") }},
		"a ca_file that is missing": {overTLS, func(p *patient) []string {
			p.Config.CAFile = p.Config.CacheDir + "/ca.pem"
			return line("failed Authorities", "no such file", "→ ca_file")
		}},
		"http to a TLS port": {overTLS, func(p *patient) []string {
			p.Config.GitLab.URL = "http" + p.Config.GitLab.URL[5:]
			return line("failed GitLab address", "with https://")
		}},
		"https to a plain port": {make: func(p *patient) []string {
			p.Config.Mattermost.URL = "https" + p.Config.Mattermost.URL[4:]
			return line("failed Mattermost address", "does not speak TLS")
		}},
		"no sub-path": {stage.Options{GitLab: gitlabsim.Options{SubPath: "/gitlab"}}, func(p *patient) []string {
			p.Config.GitLab.URL = config.URL(strings.TrimSuffix(p.GitLab.URL, "/gitlab"))
			return line("failed GitLab address", "→ gitlab.url: Set it to "+p.GitLab.URL+",")
		}},
		"a sub-path that only the home page tells": {stage.Options{Chat: chatsim.Options{SubPath: "/tools/talk"}}, func(p *patient) []string {
			site := http.NewServeMux()
			site.Handle("/{$}", http.RedirectHandler("/tools/talk/login?to=home", http.StatusFound))
			site.Handle("/", proxyTo(strings.TrimSuffix(p.Chat.URL, "/tools/talk")))
			p.Config.Mattermost.URL = serve(p.t, site)
			return line("failed Mattermost address", "Set it to "+string(p.Config.Mattermost.URL)+"/tools/talk,")
		}},
		"the API's address": {make: func(p *patient) []string {
			p.Config.GitLab.URL += "/api/v4"
			return line("failed GitLab address", "Set it to "+p.GitLab.URL+",")
		}},
		"a channel's address": {make: func(p *patient) []string {
			p.Config.Mattermost.URL += "/eng/channels/ci"
			return line("failed Mattermost address", "Set it to "+p.Chat.URL+",")
		}},
		"swapped": {make: func(p *patient) []string {
			p.Config.GitLab.URL, p.Config.Mattermost.URL = p.Config.Mattermost.URL, p.Config.GitLab.URL
			return line("failed GitLab address", "belongs in mattermost.url")
		}},
		"a redirect": {make: func(p *patient) []string {
			p.Config.GitLab.URL = serve(p.t, http.RedirectHandler(p.GitLab.URL+"/api/v4/version", http.StatusMovedPermanently))
			return line("failed GitLab address", "redirects", "Set it to "+p.GitLab.URL)
		}},
		"a sign-in gateway": {make: func(p *patient) []string {
			p.Chat.Faults.Add(faults.Fault{Status: http.StatusFound, Header: http.Header{"Location": {"/sso?state=1"}}})
			return line("failed Mattermost address", "let /api/v4 pass")
		}},
		"a gateway that passes tokens": {make: func(p *patient) []string {
			p.GitLab.Faults.Add(faults.Fault{Path: "/api/v4/version", Status: http.StatusForbidden})
			return line("ok GitLab address")
		}},
		"still starting": {make: func(p *patient) []string {
			p.Chat.Faults.Add(faults.Fault{Status: http.StatusBadGateway, Body: "<html>\n</html>"})
			return line("failed Mattermost address", "still starting")
		}},
		"hanging up": {make: func(p *patient) []string {
			p.Chat.Faults.Add(faults.Fault{Drop: true})
			return line("failed Mattermost address", "cannot be reached", "the container itself")
		}},
		"an inner address": {make: func(p *patient) []string {
			p.Config.GitLab.URL = serve(p.t, proxyTo(p.GitLab.URL))
			return line("warning GitLab links", "Set it to "+p.GitLab.URL)
		}},
		"clocks apart": {make: func(p *patient) []string {
			p.GitLab.Faults.Add(faults.Fault{Path: "/api/v4/version", Status: http.StatusUnauthorized, Body: `{"message": "401 Unauthorized"}`,
				Header: http.Header{"Date": {time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)}}})
			return line("warning GitLab clock", "NTP")
		}},
		"a proxy without WebSockets": {make: func(p *patient) []string {
			p.Chat.Faults.Add(faults.Fault{Path: "/api/v4/websocket", Status: http.StatusBadRequest})
			return line("failed Mattermost WebSocket", "Upgrade")
		}},
		"no git over HTTP": {make: func(p *patient) []string {
			p.GitLab.Faults.Add(faults.Fault{Path: "**/info/refs", Status: http.StatusForbidden})
			return line("failed GitLab repositories", "git over HTTP")
		}},
	})
}

func TestWrongAccounts(t *testing.T) {
	t.Parallel()
	inDays := func(n int) time.Time { return time.Now().AddDate(0, 0, n) }
	account := func(user gitlabsim.User, role gitlabsim.Role, want ...string) mistake {
		return mistake{make: func(p *patient) []string {
			p.Config.GitLab.Token = p.gitLabAccount(user, role)
			return want
		}}
	}
	tryMistakes(t, (*patient).deaf, map[string]mistake{
		"read_api":      account(gitlabsim.User{Scopes: []string{"read_api"}}, gitlabsim.Developer, "failed GitLab token", "read_api", "→ gitlab.token"),
		"only for git":  account(gitlabsim.User{Scopes: []string{"write_repository"}}, gitlabsim.Developer, "failed GitLab token", "with the api scope"),
		"expired":       account(gitlabsim.User{Expires: inDays(-1)}, gitlabsim.Developer, "failed GitLab token", "Token is expired"),
		"expiring":      account(gitlabsim.User{Expires: inDays(5)}, gitlabsim.Developer, "warning GitLab token", inDays(5).UTC().Format(time.DateOnly)),
		"good for long": account(gitlabsim.User{Expires: inDays(20)}, gitlabsim.Developer, "ok GitLab token", inDays(20).UTC().Format(time.DateOnly)),
		"an admin":      account(gitlabsim.User{Admin: true}, gitlabsim.NoAccess, "warning GitLab token", "administrator"),
		"not invited":   account(gitlabsim.User{}, gitlabsim.NoAccess, "failed GitLab role in shop", "sees no such", "→ enrolled"),
		"a Guest":       account(gitlabsim.User{}, gitlabsim.Guest, "failed GitLab role in shop", "Make @robot a Developer"),
		"a Reporter":    account(gitlabsim.User{}, gitlabsim.Reporter, "warning GitLab role in shop", "cannot retry"),
		"an Owner":      account(gitlabsim.User{}, gitlabsim.Owner, "warning GitLab role in shop", "Lower its role"),
		"a pusher without a role": {make: func(p *patient) []string {
			p.Config.Fix.Pushers = map[config.Path]config.Pusher{"shop/web": {Token: p.gitLabAccount(gitlabsim.User{}, gitlabsim.Guest)}}
			return line("failed GitLab pusher for shop/web", "→ fix.pushers.shop/web.token")
		}},
		"swapped tokens": {make: func(p *patient) []string {
			p.Config.GitLab.Token, p.Config.Mattermost.Token = p.Config.Mattermost.Token, p.Config.GitLab.Token
			return line("failed GitLab token", "swapped")
		}},
		"the Token ID": {make: func(p *patient) []string {
			p.Config.Mattermost.Token = config.Secret(strings.ToLower(rand.Text()))
			return line("failed Mattermost token", "Token ID", "→ mattermost.token")
		}},
		"a person's token": {make: func(p *patient) []string {
			p.Config.Mattermost.Token = config.Secret(p.Dev.Token)
			return line("warning Mattermost token", "@dev is a person")
		}},
		"a bot's token that ends": {make: func(p *patient) []string {
			p.Bot.SetTokenExpiry(inDays(3))
			return line("warning Mattermost token", inDays(3).UTC().Format(time.DateOnly))
		}},
		"a bot that is admin": {make: func(p *patient) []string {
			p.Bot.MakeAdmin()
			return line("warning Mattermost token", "role Member")
		}},
		"a bot in no team": {make: func(p *patient) []string {
			p.Config.Mattermost.Token = config.Secret(p.Chat.AddBot("newcomer").Token)
			return line("failed Mattermost teams", "/invite @newcomer")
		}},
		"a channel not joined": {make: func(p *patient) []string {
			p.Chat.AddChannel("eng", "on-call")
			p.Config.Explain.OnCallChannel = "eng/on-call"
			return line("failed Mattermost channel eng/on-call", "→ explain.on_call_channel")
		}},
		"a member unknown in chat": {make: func(p *patient) []string {
			p.gitLabAccount(gitlabsim.User{}, gitlabsim.Developer)
			return line("warning People:", "robot (2 found)", "link GITLAB-USERNAME")
		}},
		"a map the wrong way round": {make: func(p *patient) []string {
			p.Chat.AddUser("tester")
			p.gitLabAccount(gitlabsim.User{}, gitlabsim.Developer)
			p.Config.People.Map["robot"] = "tester"
			return line("warning People in the map", "robot in Mattermost, tester in GitLab")
		}},
	})
}

func TestCallsThatDoNotArrive(t *testing.T) {
	t.Parallel()
	tryMistakes(t, (*patient).unstarted, map[string]mistake{
		"a private address that is not listed": {make: func(p *patient) []string {
			p.Config.PublicURL = config.URL(strings.Replace(string(p.Config.PublicURL), "127.0.0.1", "localhost", 1))
			return line("failed Buttons", "add localhost under", "AllowedUntrustedInternalConnections")
		}},
		"a port that is taken": {make: func(p *patient) []string {
			p.Config.Listen = strings.TrimPrefix(string(serve(p.t, http.NotFoundHandler())), "http://")
			return line("failed Listening", "another program", "→ listen")
		}},
		"a proxy that keeps its sub-path": {make: func(p *patient) []string {
			p.Config.PublicURL = serve(p.t, proxyTo(string(p.Config.PublicURL))) + "/pitcrew"
			return line("failed Public address", "status 404", "without any sub-path")
		}},
		"another command's token": {make: func(p *patient) []string {
			p.Config.Mattermost.CommandTokens = []config.Secret{config.Secret(rand.Text())}
			return line("failed Slash command", "refuses the token", "--team eng")
		}},
		"a command that leads elsewhere": {make: func(p *patient) []string {
			p.Chat.AddCommand("eng", "pitcrew", string(serve(p.t, http.NotFoundHandler())))
			return line("failed Slash command", "404", "→ public_url")
		}},
		"hooks that the bot may not see": {make: func(*patient) []string { return line("skipped Webhooks in shop", "Maintainer") }},
		"no hook": {make: func(p *patient) []string {
			p.maintainer = config.Secret(p.Maintainer.GitLab.Token)
			return line("warning Webhooks in shop", "shop/web has none", "pitcrew setup --group shop")
		}},
		"too few events": {make: func(p *patient) []string {
			p.hook(p.Config.GitLab.WebhookSecret, gitlabsim.PushEvents, gitlabsim.MergeRequestEvents)
			return line("warning Webhooks in shop", "comment, deployment, emoji, job, pipeline, release")
		}},
		"a hook with another secret": {make: func(p *patient) []string {
			p.hook(config.Secret(rand.Text()))
			return line("failed Webhook delivery", "→ gitlab.webhook_secret")
		}},
		"a GitLab that calls no private address": {stage.Options{GitLab: gitlabsim.Options{NoLocalHooks: true}}, func(p *patient) []string {
			p.hook(p.Config.GitLab.WebhookSecret)
			return line("failed Webhook delivery", "Outbound requests")
		}},
	})
}

func TestAServerWithOtherSettings(t *testing.T) {
	t.Parallel()
	p := admit(t, stage.Options{})
	p.Start()
	p.Config.GitLab.WebhookSecret = config.Secret(rand.Text())
	p.Config.Database.URL = config.Secret(filepath.Join(t.TempDir(), "pitcrew.db"))
	p.examine().has(t, "failed Webhook secret", "Restart").has(t, "warning Buttons", "working folder")
}
