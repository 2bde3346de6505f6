package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
)

// A site is an installation with two projects and a team that has no slash command yet.
type site struct {
	*installation
	web, api *gitlabsim.Project
}

func newSite(t *testing.T, opts gitlabsim.Options) site {
	in := install(t, stage.Options{GitLab: opts})
	admin := in.Chat.AddUser("admin").MakeAdmin()
	in.Chat.AddChannel("ops", "town-square", in.Bot.User, admin)
	in.Channel.Add(admin)
	in.env = append(in.env, "PITCREW_LISTEN="+in.Config.Listen, "PITCREW_PUBLIC_URL="+string(in.Config.PublicURL), "PITCREW_FIX_ENABLED=false",
		"PITCREW_SETUP_GITLAB_TOKEN="+in.Maintainer.GitLab.Token, "PITCREW_SETUP_MATTERMOST_TOKEN="+admin.Token)
	return site{in, in.GitLab.AddProject("shop/web", gitlabsim.Private), in.GitLab.AddProject("shop/back/api", gitlabsim.Private)}
}

func (s site) with(env ...string) shell {
	return shell{dir: s.dir, env: slices.Concat(s.env, env)}
}

func TestFromSetupToAHealthyServer(t *testing.T) {
	t.Parallel()
	for version, signs := range map[string]bool{"19.3.0": true, "18.4.0": false} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, gitlabsim.Options{Version: version})
			old := s.GitLab.AddProject("shop/old", gitlabsim.Private)
			old.Configure(func(settings *gitlabsim.Settings) { settings.Archived = true })
			args := []string{"setup", "--group", "Shop/", "--group", "shop/web", "--team", "ops,Eng"}

			s.run(t, append(args, "--dry-run")...).want(t, 0, "shop/back/api: webhook would be added", "ops: /pitcrew would be added", "nothing has changed")
			if left, _ := os.ReadDir(s.dir); len(left)+len(s.web.Hooks())+s.Chat.Faults.Calls(http.MethodPost, "") > 0 {
				t.Fatalf("the dry run has changed something: %v", left)
			}

			first := s.run(t, args...).want(t, 0, "2 changed, 0 in place", "ops: /pitcrew added", "eng: /pitcrew is in place")
			_, advice, _ := strings.Cut(first.stdout, "`pitcrew doctor`:\n")
			s.run(t, args...).want(t, 0, "0 changed, 2 in place", "ops: /pitcrew is in place", advice)
			if err := os.WriteFile(filepath.Join(s.dir, "pitcrew.yml"), []byte(advice), 0o600); err != nil {
				t.Fatal(err)
			}
			if again := s.run(t, "setup").want(t, 0, "0 changed, 2 in place"); strings.Contains(again.stdout, "Merge this") {
				t.Errorf("the settings are complete:\n%s", again.stdout)
			}

			advised, err := config.Load(filepath.Join(s.dir, "pitcrew.yml"), s.env)
			if err != nil {
				t.Fatal(err)
			}
			for _, secret := range advised.Secrets() {
				if strings.Contains(first.stdout+first.stderr, secret) {
					t.Errorf("a secret is printed:\n%s", first.stdout)
				}
			}
			if info, err := os.Stat(filepath.Join(s.dir, "pitcrew-secrets", "webhook_secret")); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the secret's file: %v, %v", info, err)
			}
			if len(s.web.Hooks()) != 1 || len(s.api.Hooks()) != 1 || len(old.Hooks()) != 0 {
				t.Fatal("want one hook in each project that is not archived")
			}
			if sent := s.web.Hooks()[0].Header(); sent.Get("Webhook-Signature") != "" != signs || sent.Get("X-Gitlab-Token") == "" != signs {
				t.Errorf("a hook is either signed or has the token; signs = %v", signs)
			}

			s.Config.GitLab.WebhookSecret, s.Config.Mattermost.CommandTokens = advised.GitLab.WebhookSecret, advised.Mattermost.CommandTokens
			s.Start()
			s.run(t, "doctor").want(t, 0, "/pitcrew answers in eng, ops", "GitLab delivers from shop/web", "Mattermost delivers a press")
		})
	}
}

func TestSetupHarmsNoOtherInstallation(t *testing.T) {
	t.Parallel()
	s := newSite(t, gitlabsim.Options{})
	s.run(t, "setup", "--group", "shop/web").want(t, 0)
	puts := s.GitLab.Faults.Calls(http.MethodPut, "")
	s.run(t, "setup", "--group", "shop", "--secrets", "elsewhere").want(t, 1, "would lock them out", "gitlab.webhook_secret")
	if s.GitLab.Faults.Calls(http.MethodPut, "") != puts || len(s.api.Hooks()) > 0 {
		t.Error("hooks were changed without their secret")
	}

	second := s.with("PITCREW_PUBLIC_URL=" + string(s.Config.PublicURL) + "/second")
	args := []string{"setup", "--group", "shop/web", "--team", "eng"}
	second.run(t, append(args, "--dry-run")...).want(t, 1, "beside another Pitcrew's", "eng: /pitcrew leads to", "--replace")
	second.run(t, append(args, "--replace")...).want(t, 0, "webhook moved from "+s.WebhookURL(), "eng: /pitcrew corrected")
	second.run(t, args...).want(t, 0, "1 in place", "is in place")
	if len(s.web.Hooks()) != 1 {
		t.Error("the hook was doubled")
	}
}

func TestSetupGoesOnAndRepairs(t *testing.T) {
	t.Parallel()
	s := newSite(t, gitlabsim.Options{})
	secret := rand.Text()
	s.env = append(s.env, "PITCREW_GITLAB_WEBHOOK_SECRET="+secret, "PITCREW_ENROLLED=shop")
	s.web.AddHook(s.WebhookURL(), rand.Text(), gitlabsim.JobEvents, gitlabsim.PipelineEvents, gitlabsim.NoteEvents)
	for i := range 120 { // more than a page
		s.GitLab.AddProject(fmt.Sprint("shop/lib", i), gitlabsim.Private)
	}
	s.GitLab.Faults.Add(faults.Fault{Method: http.MethodPost, Path: fmt.Sprint("**/", s.api.ID, "/hooks"), After: true, Status: http.StatusBadGateway, Times: 1})

	s.run(t, "setup", "--group", "shop,shoop", "--team", "opz,ops").want(t, 1, "shoop: the token sees no such group", "shop/back/api: POST",
		"more events: deployment, emoji, merge request, release", "121 changed, 0 in place, 1 failed", "Unsigned: 121", "opz: there is no such team", "ops: /pitcrew added")
	s.run(t, "setup", "--group", "shop").want(t, 0, "0 changed, 122 in place")
	if len(s.api.Hooks()) != 1 || s.web.Hooks()[0].Header().Get("X-Gitlab-Token") != secret {
		t.Error("want no hook doubled, and the old one's secret replaced")
	}
}

func TestSetupSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	s := newSite(t, gitlabsim.Options{NoLocalHooks: true})
	hooks := []string{"setup", "--group", "shop"}
	shell{}.run(t, "setup").want(t, 2, "PITCREW_SETUP_GITLAB_TOKEN", "--mattermost-token-file")
	s.with("PITCREW_PUBLIC_URL=").run(t, hooks...).want(t, 2, "public_url")
	s.run(t, hooks...).want(t, 1, "Outbound requests")
	s.with("PITCREW_SETUP_GITLAB_TOKEN="+rand.Text()).run(t, hooks...).want(t, 1, "does not accept the token")

	asSaved := tempFile(t, "token", "\ufeff"+s.Dev.GitLab.Token+"\r\n\r\n")
	s.run(t, append(hooks, "--gitlab-token-file", asSaved)...).want(t, 1, "shop/web: it takes a token with the api scope, of a Maintainer")
	s.run(t, "setup", "--team", "eng", "--mattermost-token-file", tempFile(t, "token", s.Dev.Token)).want(t, 1, "an admin of the team")
	s.run(t, append(hooks, "--gitlab-token-file", tempFile(t, "token", "g\x00l\x00"))...).want(t, 2, "in UTF-8")
	for _, pasted := range [][]string{{"setup", s.Dev.Token}, {"setup", "--mattermost-token-file", s.Dev.Token}} {
		if refusal := s.run(t, pasted...).want(t, 2); strings.Contains(refusal.stderr, s.Dev.Token) {
			t.Errorf("a pasted token is repeated: %s", refusal.stderr)
		}
	}
}
