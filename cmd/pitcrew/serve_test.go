package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
)

// An installation is `pitcrew serve` with the few settings that the README names.
type installation struct {
	*stage.Stage
	shell
	t      *testing.T
	server *exec.Cmd
}

func install(t *testing.T, opts stage.Options) *installation {
	s := stage.New(t, opts)
	return &installation{Stage: s, t: t, shell: shell{dir: t.TempDir(), env: []string{
		"PITCREW_GITLAB_URL=" + s.GitLab.URL, "PITCREW_GITLAB_TOKEN=" + s.Bot.GitLab.Token,
		"PITCREW_MATTERMOST_URL=" + s.Chat.URL, "PITCREW_MATTERMOST_TOKEN=" + s.Bot.Token,
		"PITCREW_CHANNELS={eng/ci: shop}", "PITCREW_DATABASE_URL=" + string(s.Config.Database.URL),
	}}}
}

func (in *installation) serve() {
	in.t.Helper()
	server := in.command(in.t, "serve")
	server.Stderr = in.t.Output()
	if err := server.Start(); err != nil {
		in.t.Fatal(err)
	}
	in.t.Cleanup(func() { server.Wait() }) //nolint:errcheck // the test's end has killed it
	in.server = server
	in.Until("the server to connect", in.Bot.Connected)
}

func (in *installation) end(signal syscall.Signal) error {
	if err := in.server.Process.Signal(signal); err != nil {
		return err
	}
	err := in.server.Wait()
	in.Until("the server to hang up", func() bool { return !in.Bot.Connected() })
	return err
}

func (in *installation) failedJob() string {
	job := gitlabsim.Job{Name: "build", Status: gitlabsim.Failed, Trace: compileTrace}
	return in.GitLab.AddProject("shop/web", gitlabsim.Private).AddPipeline("main").AddJob(job).URL()
}

func TestTheManualsSettingsGiveAFirstAnswer(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"README.md", "docs/install.md"} {
		text, err := os.ReadFile(filepath.Join("..", "..", page))
		_, settings, _ := strings.Cut(string(text), "```yaml\n")
		settings, _, _ = strings.Cut(settings, "```")
		s := stage.New(t, stage.Options{})
		in := &installation{Stage: s, t: t, shell: shell{dir: t.TempDir()}}
		channel := s.Chat.AddChannel("engineering", "ci", s.Bot.User, s.Dev.User)
		for name, content := range map[string]string{
			"pitcrew.yml":  strings.NewReplacer("https://gitlab.example.com", s.GitLab.URL, "https://chat.example.com", s.Chat.URL).Replace(settings),
			"gitlab-token": s.Bot.GitLab.Token + "\n", "mattermost-token": s.Bot.Token + "\n",
		} {
			err = errors.Join(err, os.WriteFile(filepath.Join(in.dir, name), []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
		link := in.failedJob()
		in.run(t, "doctor").want(t, 0, "engineering/ci")
		in.serve()
		in.Reply(in.Dev.Post(channel, link), compileError)
	}
}

func TestServeOverTLSWithOneCAFile(t *testing.T) {
	t.Parallel()
	in := install(t, stage.Options{GitLab: gitlabsim.Options{TLS: true, SubPath: "/gitlab"}, Chat: chatsim.Options{TLS: true, SubPath: "/chat"}})
	in.run(t, "serve").want(t, 2, "certificate", "ca_file")

	in.env = append(in.env, "PITCREW_CA_FILE="+tempFile(t, "ca.pem", string(in.GitLab.CertificatePEM())+string(in.Chat.CACert)))
	in.serve()
	in.Reply(in.Dev.Post(in.Channel, in.failedJob()), compileError)
	in.run(t, "serve").want(t, 2, "another Pitcrew serves from")
	if err := in.end(syscall.SIGTERM); err != nil {
		t.Errorf("a graceful stop: %v", err)
	}
}

func TestAKillLosesNothingAndDoublesNothing(t *testing.T) {
	t.Parallel()
	moments := map[string]struct {
		inGitLab bool
		fault    faults.Fault
	}{
		"before the request is read": {fault: faults.Fault{Method: http.MethodGet, Path: "/api/v4/posts/*"}},
		"while the log is read":      {inGitLab: true, fault: faults.Fault{Path: "**/trace"}},
		"before the send":            {fault: faults.Fault{Method: http.MethodPost, Path: "/api/v4/posts"}},
		"before the record":          {fault: faults.Fault{Method: http.MethodPost, Path: "/api/v4/posts", After: true}},
		"after the send":             {inGitLab: true, fault: faults.Fault{Path: "/api/v4/projects/*/pipelines/*/jobs"}},
	}
	for name, moment := range moments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test := func(t *testing.T, database string) {
				in := install(t, stage.Options{Database: database})
				in.serve()
				reached, injector := make(chan struct{}), in.Chat.Faults
				if moment.inGitLab {
					injector = in.GitLab.Faults
				}
				fault := moment.fault
				fault.Times, fault.Hang, fault.Hook = 1, true, sync.OnceFunc(func() { close(reached) })
				injector.Add(fault)

				link := in.failedJob()
				asked := in.Dev.Post(in.Channel, link)
				<-reached
				if err := in.end(syscall.SIGKILL); !strings.Contains(fmt.Sprint(err), "killed") {
					t.Fatalf("the server ended with: %v", err)
				}
				in.Chat.Restart() // which forgets the ids that would hide a second send
				missed := in.Maintainer.Post(in.Channel, link)
				in.serve()
				in.Reply(asked, compileError)
				in.Reply(missed, compileError)
				in.Settle()
				for _, post := range []chatsim.Post{asked, missed} {
					if len(in.Chat.Thread(post)) != 2 {
						t.Errorf("want one answer:\n%s", in.Chat.Transcript(post))
					}
				}
			}
			if moment.fault.After {
				storetest.Each(t, test)
			} else {
				test(t, storetest.SQLite(t))
			}
		})
	}
}
