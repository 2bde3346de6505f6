package main

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

// A guarded installation has a job to explain, a change to review, and secrets to lose.
type guarded struct {
	site
	job, change string
	secrets     []string
}

func newGuarded(t *testing.T) guarded {
	g := guarded{site: newSite(t, gitlabsim.Options{})}
	g.web.Commit("main", g.Maintainer.GitLab, "Start", gitlabsim.Files{"a.go": "package a\n"})
	g.web.Commit("topic", g.Dev.GitLab, "Go on", gitlabsim.Files{"a.go": "package b\n"})
	g.change = g.web.OpenMergeRequest(g.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic", Title: "Go on"}).URL()
	g.job = g.web.AddPipeline("main").AddJob(gitlabsim.Job{Name: "build", Status: gitlabsim.Failed, Trace: compileTrace}).URL()
	g.env = append(g.env, "PITCREW_LOG_LEVEL=debug", "PITCREW_GITLAB_WEBHOOK_SECRET="+rand.Text())
	for _, entry := range g.env {
		if name, value, _ := strings.Cut(entry, "="); strings.HasSuffix(name, "_TOKEN") || strings.HasSuffix(name, "_SECRET") {
			g.secrets = append(g.secrets, value)
		}
	}
	g.secrets = append(g.secrets, base64.StdEncoding.EncodeToString([]byte("oauth2:"+g.Bot.GitLab.Token))) // as git sends it
	return g
}

// eachCommand runs those that use a token and then end, and returns what they have printed.
func (g guarded) eachCommand(t *testing.T) (printed string) {
	for _, args := range [][]string{{"explain", g.job}, {"review", "--publish", g.change}, {"doctor"}, {"setup", "--group", "shop", "--team", "ops"}} {
		o := g.run(t, args...)
		printed += o.stdout + o.stderr
	}
	return printed
}

func (g guarded) wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range g.secrets {
		if before, _, found := strings.Cut(text, secret); found {
			t.Errorf("a secret is in %s, after %q", where, before[max(0, len(before)-300):])
		}
	}
}

func TestNoSecretGoesWhereAServiceRedirects(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"", http.MethodPost} { // with only POST, the commands get as far as writing
		g := newGuarded(t)
		var mu sync.Mutex
		var received []byte
		elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			request, _ := httputil.DumpRequest(r, true)
			mu.Lock()
			defer mu.Unlock()
			received = append(received, request...)
			http.NotFound(w, r)
		}))
		redirect := faults.Fault{Method: method, Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL}}}
		g.GitLab.Faults.Add(redirect)
		g.Chat.Faults.Add(redirect)
		printed := g.eachCommand(t)
		elsewhere.Close()
		g.wantNoSecret(t, "a request to another host", string(received))
		if refused := strings.Contains(printed, "redirects a POST"); method == "" && len(received) == 0 || method != "" && !refused {
			t.Errorf("no redirect was met:\n%s", printed)
		}
	}
}

func TestALogIsFetchedFromStorageWithoutTheToken(t *testing.T) {
	t.Parallel()
	g := newGuarded(t)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.wantNoSecret(t, "the request to storage", fmt.Sprint(r.Header, r.URL))
		fmt.Fprint(w, stage.Trace("make", "cp: error writing 'stored.tar': No space left on device"))
	}))
	defer storage.Close()
	g.GitLab.Faults.Add(faults.Fault{Path: "**/trace", Status: http.StatusFound, Header: http.Header{"Location": {storage.URL}}})
	g.run(t, "explain", g.job).want(t, 0, "stored.tar")
}

func TestNoSecretIsRepeatedFromAServicesError(t *testing.T) {
	t.Parallel()
	g := newGuarded(t)
	// As a proxy does that quotes the request. It knows only the tokens that it is sent.
	quoting := func(path string, tokens ...string) faults.Fault {
		return faults.Fault{Path: path, Status: http.StatusBadRequest, Body: `{"message": "cannot pass on ` + strings.Join(tokens, " or ") + ` today"}`}
	}
	var log bytes.Buffer
	server := g.command(t, "serve")
	server.Stdout, server.Stderr = &log, &log
	server.Env = append(server.Env, "PITCREW_LISTEN=127.0.0.1:0")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	g.server = server
	g.Until("the server to connect", g.Bot.Connected)
	g.GitLab.Faults.Add(quoting("/api/v4/projects/**", g.Bot.GitLab.Token))
	asked := g.Dev.Post(g.Channel, g.job)
	g.Until("a job to fail", func() bool {
		return g.Count(`SELECT count(*) FROM river_job WHERE json(errors) LIKE '%cannot pass on%'`) > 0
	})
	if err := g.end(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	g.GitLab.Faults.Add(quoting("/api/v4/groups/**", g.Bot.GitLab.Token))
	g.Chat.Faults.Add(quoting("/api/v4/users/**", g.Bot.Token))
	refusal := g.run(t, "serve").want(t, 2).stderr

	files, _ := filepath.Glob(string(g.Config.Database.URL) + "*")
	var stored []byte
	for _, file := range files {
		data, _ := os.ReadFile(file)
		stored = append(stored, data...)
	}
	for where, text := range map[string]string{"the log": log.String(), "the database": string(stored), "a refusal": refusal, "the output": g.eachCommand(t)} {
		if g.wantNoSecret(t, where, text); !strings.Contains(text, "cannot pass on") {
			t.Errorf("the error has not reached %s", where)
		}
	}
	g.wantNoSecret(t, "the thread", g.Chat.Transcript(asked))
}

func TestNoSecretIsAnArgumentOrStaysInAClone(t *testing.T) {
	t.Parallel()
	g, dir := newGuarded(t), t.TempDir()
	spy := fmt.Sprintf("#!/bin/sh\necho \"$@\" >>%s/arguments\nexec %s \"$@\"\n", dir, need.Program(t, "git"))
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(spy), 0o700); err != nil {
		t.Fatal(err)
	}
	g.env = append(g.env, "PATH="+dir+":"+os.Getenv("PATH"), "PITCREW_CACHE_DIR="+filepath.Join(dir, "cache"))
	g.run(t, "review", g.change)
	g.run(t, "doctor")
	if arguments, _ := os.ReadFile(filepath.Join(dir, "arguments")); !bytes.Contains(arguments, []byte("fetch")) || !bytes.Contains(arguments, []byte("ls-remote")) {
		t.Fatalf("git has not talked to GitLab:\n%s", arguments)
	}
	if err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		g.wantNoSecret(t, path, string(data))
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestAPasswordThatBreaksItsURLIsRefusedUnquoted(t *testing.T) {
	t.Parallel()
	piece := rand.Text()
	for _, mark := range []string{"/", "#", "?", "%z"} {
		address := "postgres://pitcrew:" + piece + mark + piece + "@/pitcrew?host=" + t.TempDir()
		if o := (shell{env: []string{"PITCREW_DATABASE_URL=" + address}}).run(t, "stats").want(t, 2, "Percent-encode"); strings.Contains(o.stderr, piece) {
			t.Error(o.stderr)
		}
	}
}
